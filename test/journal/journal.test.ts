import { appendFileSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { encodeFrame } from '../../src/journal/frames.ts';
import { Journal } from '../../src/journal/journal.ts';
import { Spool } from '../../src/journal/spool.ts';
import { scratchFolder } from '../support/scratch.ts';

const FIRST_SEGMENT = '0000000000000001.log';

async function journalOf(...texts) {
  const folder = scratchFolder();
  const journal = await Journal.open(folder, 0);
  for (const text of texts) await journal.append([Buffer.from(text)]);
  await journal.seal();
  return { folder, journal, segment: join(folder, FIRST_SEGMENT) };
}

async function textsIn(journal, first = 1) {
  const texts = [];
  for await (const { batches } of journal.framesFrom(first)) texts.push(batches.join('+'));
  return texts;
}

test('writes the frame that docs/format.md shows', () => {
  const frame = Buffer.concat(encodeFrame({ batches: [Buffer.from('ab')], continued: false }));
  expect(frame.toString('hex')).toBe('00000006006d1c2f5f05e8f671000000026162');
});

test('gives back appended and spooled frames in order, after reopening', async () => {
  const { folder, journal } = await journalOf('a');
  const spool = await Spool.create(scratchFolder());
  await spool.add(Buffer.from('b'));
  await journal.adopt(await spool.finish(Buffer.from('c')));
  await spool.discard();
  await journal.append([Buffer.from('d'), Buffer.from('e')]);
  await journal.seal();
  const reopened = await Journal.open(folder, 0);
  expect(await textsIn(reopened)).toEqual(['a', 'b', 'c', 'd+e']);
  expect(await textsIn(reopened, 3)).toEqual(['c', 'd+e']);
});

test('drops a last frame that was cut at any byte, and goes on after the one before', async () => {
  const frameSize = 13 + 4 + 'second'.length;
  for (let lost = 1; lost <= frameSize; lost++) {
    const { folder, segment } = await journalOf('first', 'second');
    truncateSync(segment, readFileSync(segment).length - lost);
    const journal = await Journal.open(folder, 0);
    await journal.append([Buffer.from('third')]);
    await journal.seal();
    expect(await textsIn(journal)).toEqual(['first', 'third']);
  }
});

test('passes over the zeros that a power cut leaves at the end', async () => {
  const { folder, segment } = await journalOf('first');
  appendFileSync(segment, Buffer.alloc(4096));
  expect(await textsIn(await Journal.open(folder, 0))).toEqual(['first']);
});

test('refuses a journal with any byte changed before its last frame', async () => {
  const { folder, segment } = await journalOf('first', 'second');
  const whole = readFileSync(segment);
  for (let at = 0; at < 13 + 4 + 'first'.length; at++) {
    writeFileSync(segment, Buffer.from(whole).fill(whole[at] ^ 1, at, at + 1));
    await expect(Journal.open(folder, 0)).rejects.toThrow(/damaged at byte 0/);
  }
});

test('refuses a journal that lacks a segment', async () => {
  const { folder, journal, segment } = await journalOf('a');
  await journal.append([Buffer.from('b')]);
  await journal.seal();
  rmSync(segment);
  await expect(textsIn(await Journal.open(folder, 0))).rejects.toThrow(/lacks frame 1/);
});

test('trims only segments that are wholly durable, and keeps counting', async () => {
  const { folder, journal } = await journalOf('a', 'b');
  await journal.trim(1);
  expect(readdirSync(folder)).toEqual([FIRST_SEGMENT]);
  await journal.trim(2);
  expect(readdirSync(folder)).toEqual([]);
  expect((await Journal.open(folder, 2)).last).toBe(2);
});

test('a segment that a failed write left empty is not trimmed as it is written again', async () => {
  const { folder, journal } = await journalOf();
  await expect(journal.append([null])).rejects.toThrow();
  await journal.seal();
  await Promise.all([journal.trim(0), journal.append([Buffer.from('kept')])]);
  await journal.seal();
  expect(await textsIn(await Journal.open(folder, 0))).toEqual(['kept']);
});
