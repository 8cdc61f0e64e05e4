// Each limit in the manual, from just within and just beyond, on a server that cannot take more than so much memory.
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { line } from '../support/lines.ts';
import { startServer } from '../support/server.ts';

const MIB = 1024 * 1024;
const server = await startServer(['-t', '2', '--max-load-size', '40M'], { wrap: ['prlimit', `--data=${1536 * MIB}`] });
await server.post('/c', line());

const repeated = (count, item, separator) => Array.from({ length: count }, (_, n) => item(n)).join(separator);
const get = (query) => ['GET', `/c?url=a.test&${query}`];
const pattern = (text) => get(`filter=url:${encodeURIComponent(text)}`);
const zipped = (layers) => (layers ? gzipSync(zipped(layers - 1)) : line());
const padded = (json, size) => gzipSync(json.padEnd(size), { level: 1 });
const rule = (more) => JSON.stringify([{ policyId: 0, urlPatterns: ['z.test'], ...more }]);
const blanks = (size) => Buffer.alloc(size, `${' '.repeat(1023)}\n`);

test.each([
  [
    'a line',
    32 * MIB,
    413,
    (size) => ['POST', '/long', `${line({ redirect: 'a'.repeat(size - line().length + 1) })}\n`],
  ],
  ['a load', 40 * MIB, 413, (size) => ['POST', '/c', gzipSync(blanks(size))]],
  ['layers of gzip', 2, 400, (layers) => ['POST', '/c', zipped(layers)]],
  ['columns', 127, 400, (count) => ['POST', '/c', ` CDX N b a${' e'.repeat(count - 3)}\n`]],
  [
    'a chain of aliases',
    100_000,
    400,
    (count) => ['POST', `/joined${count}`, repeated(count - 1, (n) => `@alias a.test/${n} a.test/${n + 1}`, '\n')],
  ],
  ["a collection's name", 255, 400, (length) => ['POST', `/${'n'.repeat(length)}`, line()]],
  ['filters', 100, 400, (count) => get(repeated(count, () => 'filter=status:200', '&'))],
  ['fields', 200, 400, (count) => get(`fl=${repeated(count, () => 'url', ',')}`)],
  ["a pattern's length", 32_768, 400, (length) => pattern(`[${'a'.repeat(length - 2)}]`)],
  ["a pattern's nesting", 50, 400, (depth) => pattern(`${'('.repeat(depth)}a${')'.repeat(depth)}`)],
  // The repeat and the end are an element each.
  ["a pattern's expansion", 49_998, 400, (count) => pattern(`a{${count}}`)],
  ['a body of rules', 128 * MIB, 413, (size) => ['POST', '/c/access/rules', padded(rule(), size)]],
  ['a robots.txt', MIB, 400, (size) => ['POST', '/c/access/rules', rule({ robotsTxt: '#'.repeat(size) })]],
  ['a policy', MIB, 413, (size) => ['POST', '/c/access/policies', padded('{"id":3,"name":"a"}', size)]],
  ['a bulk check', 16 * MIB, 413, (size) => ['POST', '/c/ap/public/check', padded('[]', size)]],
  ['partitions', 1024, 400, (count) => ['GET', `/c/partitions?count=${count}`]],
  ['a page of files', 100_000, 400, (count) => ['GET', `/c/files?limit=${count}`]],
  ['a list of URLs', 64 * MIB, 413, (size) => ['POST', '/c/seen', blanks(size)]],
  ['a request', 1, 431, (over) => get(`x=${'a'.repeat(MIB - 200 + 400 * (over - 1))}`)],
])('%s', async (_, limit, refusal, requestOf) => {
  const [within, beyond] = [await server.send(...requestOf(limit)), await server.send(...requestOf(limit + 1))];
  expect([within.status, beyond.status], within.text.slice(0, 200)).toEqual([200, refusal]);
});

test('all of that took less than a gibibyte', () => {
  const [, peak] = /VmHWM:\s*(\d+) kB/.exec(readFileSync(`/proc/${server.child.pid}/status`, 'utf8'));
  expect(peak * 1024).toBeLessThan(1024 * MIB);
});
