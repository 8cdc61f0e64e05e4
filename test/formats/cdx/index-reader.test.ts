import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainText } from '../../../src/formats/cdx/plain-text.ts';
import { DIGEST, line } from '../../support/lines.ts';
import { read } from './read.ts';

const LEAD = `- 20200101000000 http://a.test/ text/html 200 ${DIGEST}`;

test.each([
  ['7 fields', `${LEAD} 100`, { length: 100, offset: -1, filename: '' }],
  ['9 fields', `${LEAD} - 5 a.warc.gz`, { length: -1, offset: 5, filename: 'a.warc.gz' }],
  ['10 fields', `${LEAD} - - 5 a.warc.gz`, { length: -1, offset: 5 }],
  ['14 fields', `${line()} 1 2 b.warc.gz`, { length: 100, offset: 5, filename: 'a.warc.gz' }],
  ['a header with another order', ` CDX N b a m s k r M V S g\n${line()}`, { length: 5, offset: 100 }],
  [
    'NetarchiveSuite',
    `http://a.test/ 192.0.2.1 20200101000000 text/html 100 a.arc 5 ${'0f'.repeat(16)}`,
    { key: 'test,a)/', length: 100, offset: 5, digest: '0f'.repeat(16) },
  ],
  ["Heritrix's empty referrer and null digest", line({ redirect: '', digest: 'null' }), { digest: '', offset: 5 }],
  ['a space in the URL', line({ url: 'http://a.test/a b' }), { url: 'http://a.test/a b', key: 'test,a)/a%20b' }],
  ['a charset', line({ mime: 'text/html; charset=utf-8' }), { mime: 'text/html; charset=utf-8', status: 200 }],
  ['Latin-1', Buffer.from(line({ url: 'http://a.test/caf\xe9' }), 'latin1'), { url: 'http://a.test/caf%E9' }],
  [
    'CDXJ, keeping extra fields as written',
    '- 2020 {"url": "http://a.test/", "status": "-", "n": 12345678901234567890, "o": {"b": 1, "a": [","]}}',
    { timestamp: 20200101000000, status: 0, extra: '"n":12345678901234567890,"o":{"b": 1, "a": [","]}' },
  ],
  [
    'a POST request in CDXJ',
    '- 2020 {"url": "http://a.test/", "method": "POST", "requestBody": "q=1"}',
    { key: 'test,a)/?__wb_method=post&q=1' },
  ],
])('reads %s', async (_, file, expected) => {
  expect(await read(file)).toMatchObject([expected]);
});

test.each([
  [line({ timestamp: 'noon' }), /^1: field timestamp is "noon"/],
  [line({ status: 'OK' }), /^1: field status is "OK"/],
  [line({ offset: '1e3' }), /^1: field offset is "1e3"/],
  [`\n# note\n${line({ file: 'my crawl.warc.gz' })}`, /^3: it has 12 fields/],
  [`${line()}\n${line().replace(' a.warc.gz', '')}`, /^2: it has 10 fields, but the lines before it have 11/],
  [`${line()}\n${line({ file: 'a.wa' })}`, /^2: field filename is "a.wa"/],
  ['- 2020 {"mime": "text/html"}', /^1: field url is missing/],
  ['- 2020 {"url": ', /^1: its JSON is not valid/],
  ['@alias http://a.test/', /^1: an alias needs two URLs/],
  [' CDX N b m', /^1: the header has no column a/],
])('says where and why it refuses %j', async (file, problem) => {
  expect((await read(file)).at(-1).bad).toMatch(problem);
});

const LINES = [
  ' CDX N b a m s k r M S V g',
  line({ url: 'http://a.test/日本' }),
  '@alias a.test b.test',
  '- 2020 {"url": "http://a.test/😀"}',
];

test('reads a file alike however it was saved, and wherever its chunks end', async () => {
  const clean = await read(LINES.join('\n'));
  expect(clean.map(({ key, to }) => key ?? to)).toEqual([
    'test,a)/%e6%97%a5%e6%9c%ac',
    'test,b)/',
    'test,a)/%f0%9f%98%80',
  ]);
  const encodings = [
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text}`),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
    (text) => Buffer.from(Uint32Array.from(`\ufeff${text}`, (character) => character.codePointAt(0)).buffer),
  ];
  const wrappings = [
    (bytes) => bytes,
    (bytes) => gzipSync(gzipSync(bytes)),
    (bytes) => Buffer.concat([gzipSync(bytes.subarray(0, 51)), gzipSync(bytes.subarray(51)), Buffer.alloc(9)]),
  ];
  const lineEnd = fc.constantFrom('\n', '\r\n', '\r', ' \t\n', '\n\n', '\n# a comment\n', '\n!meta 0 {}\r\n');
  const choices = [
    lineEnd,
    fc.constantFrom(...encodings),
    fc.constantFrom(...wrappings),
    fc.integer({ min: 1, max: 99 }),
  ];
  await fc.assert(
    fc.asyncProperty(...choices, async (end, encode, wrap, chunkSize) => {
      expect(await read(wrap(encode(LINES.join(end) + end)), chunkSize)).toEqual(clean);
    }),
  );
});

test.each([
  ['cut gzip', gzipSync(LINES.join('\n')).subarray(0, -3), /gzip stream is damaged or cut short/],
  ['gzip with more after padding', Buffer.concat([gzipSync('\n'), Buffer.alloc(4), gzipSync(line())]), /more data/],
  ['a WARC', 'WARC/1.0\r\nWARC-Type: warcinfo\r\n', /is a WARC file/],
])('refuses %s', async (_, file, problem) => {
  await expect(read(file)).rejects.toThrow(problem);
});

/** The UTF-8 that some bytes turn into when they arrive in chunks of a given size. */
async function converted(bytes, chunkSize) {
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkSize) yield bytes.subarray(at, at + chunkSize);
  }
  const pieces = [];
  for await (const piece of await plainText(chunks())) pieces.push(piece);
  return Buffer.concat(pieces).toString();
}

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
const utf32 = (text) => Buffer.from(Uint32Array.from(`\ufeff${text}`, (one) => one.codePointAt(0)).buffer);

test.each([
  ['UTF-16LE', utf16],
  ['UTF-16BE', (text) => utf16(text).swap16()],
  ['UTF-32LE', utf32],
  ['UTF-32BE', (text) => utf32(text).swap32()],
])('%s keeps every character, and is refused when damaged or cut short', async (name, encode) => {
  const text = 'start 日本 😀😀 \ufffd \ufeff 😀';
  const damagedBodies = [
    encode(text).subarray(0, -1),
    encode(text).subarray(0, -2),
    encode('start \ud83d end'),
    encode('start \ude00 end'),
    encode('start \ud83d'),
  ];
  if (name.startsWith('UTF-32')) damagedBodies.push(Buffer.concat([encode(text), Buffer.alloc(4, 0x11)]));
  for (const chunkSize of [1, 2, 3, 5, 1000]) {
    expect(await converted(encode(text), chunkSize)).toBe(text);
    expect(await converted(encode(''), chunkSize)).toBe('');
    for (const body of damagedBodies) {
      await expect(converted(body, chunkSize)).rejects.toThrow(`starts as ${name.slice(0, 6)}, but is damaged`);
    }
  }
});

test('meets any damage to a line with a capture or a message, never an exception', () => {
  const edit = fc.tuple(fc.nat(120), fc.nat(3), fc.constantFrom('', ' ', '\t', '"', '{', '}', '-', '\\', '\0', '9'));
  return fc.assert(
    fc.asyncProperty(fc.constantFrom(...LINES), fc.array(edit, { maxLength: 5 }), async (whole, edits) => {
      const damaged = edits.reduce((text, [at, lost, put]) => text.slice(0, at) + put + text.slice(at + lost), whole);
      for (const { bad, key, from } of await read(damaged)) expect(bad ?? key ?? from).toMatch(/^[^\n]+$/);
    }),
    { numRuns: Number(process.env.RUNS ?? 1000) },
  );
});
