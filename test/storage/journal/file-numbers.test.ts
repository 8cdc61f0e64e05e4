import fc from 'fast-check';
import { expect, test } from 'vitest';
import { viewOf } from '../../../src/base/bytes/byte-writer.ts';
import { hashBytes } from '../../../src/base/bytes/words.ts';
import { FileNumbers } from '../../../src/storage/journal/file-numbers.ts';

function check(names) {
  const files = new FileNumbers();
  const distinct = [...new Set(names)];
  const numbers = names.map((name) => files.numberOf(viewOf(Buffer.from(` ${name} `)), 1, 1 + Buffer.byteLength(name)));
  expect([numbers, files.names]).toEqual([names.map((name) => distinct.indexOf(name) + 1), distinct]);
}

test('files are numbered in the order that they first come', () => {
  const name = fc.string({ unit: fc.constantFrom('a', 'é', 'crawl-'), minLength: 1, maxLength: 3 });
  fc.assert(fc.property(fc.array(name, { maxLength: 40 }), check));
});

test('names with one hash are told apart', () => {
  const seen = new Map();
  for (let n = 0; ; n++) {
    const name = `${n}.warc`;
    const hash = hashBytes(viewOf(Buffer.from(name)), 0, name.length, 0) >> 2;
    if (seen.has(hash)) return check([seen.get(hash), name, seen.get(hash), name]);
    seen.set(hash, name);
  }
});
