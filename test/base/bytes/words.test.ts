import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter, viewOf } from '../../../src/base/bytes/byte-writer.ts';
import { Phrase } from '../../../src/base/bytes/phrase.ts';
import { copyBytes, firstBelow, isPrintable, sameBytes } from '../../../src/base/bytes/words.ts';
import { EntryHeader } from '../../../src/storage/journal/batch.ts';
import { sortEntries } from '../../../src/storage/journal/entry-sort.ts';

const byte = fc.oneof(fc.nat(255), fc.constantFrom(0x7f, 0xf1, 0xff));
const bytes = fc.array(byte, { maxLength: 40, size: 'max' }).map((values) => Uint8Array.from(values));

test('firstBelow finds what a plain search finds', () => {
  fc.assert(
    fc.property(bytes, fc.integer({ min: 1, max: 0x80 }), (text, limit) => {
      const found = text.findIndex((byte) => byte < limit);
      expect(firstBelow(viewOf(text), limit, 0, text.length)).toBe(found < 0 ? text.length : found);
    }),
    { numRuns: 2000 },
  );
});

test('a copy is the same as its source, touches nothing else, and differs after any change', () => {
  fc.assert(
    fc.property(bytes, fc.nat(), (text, change) => {
      const target = new Uint8Array(text.length + 2);
      copyBytes(viewOf(text), 0, text.length, viewOf(target), 1);
      expect([...target]).toEqual([0, ...text, 0]);
      expect(sameBytes(viewOf(text), 0, viewOf(target), 1, text.length)).toBe(true);
      target[1 + (change % (text.length || 1))] ^= 0x80;
      expect(sameBytes(viewOf(text), 0, viewOf(target), 1, text.length)).toBe(text.length === 0);
    }),
  );
});

test('entries sort as their keys compare, and equal ones keep their order', () => {
  const ending = fc.string({ unit: fc.constantFrom('a', 'b', '\xff'), maxLength: 9 }).map((key) => `${key}\0`);
  fc.assert(
    fc.property(
      fc.array(ending, { maxLength: 200, size: 'max' }),
      fc.constantFrom('', 'x'.repeat(1900)),
      (ends, start) => {
        const entries = ends.map((end) => {
          const entry = Buffer.from(`${'\0'.repeat(EntryHeader.size)}${start}${end}\x7f\x7f\x7f`, 'latin1');
          entry.writeUInt16BE(start.length + end.length, EntryHeader.urlTimeKeyLength);
          return entry;
        });
        const entryStarts = entries.map((_, index) => Buffer.concat(entries.slice(0, index)).length);
        const expected = [...ends.keys()].sort((a, b) => Number(ends[a] > ends[b]) - Number(ends[a] < ends[b]));
        expect([...sortEntries(viewOf(Buffer.concat(entries)), entryStarts)]).toEqual(
          expected.map((index) => entryStarts[index]),
        );
      },
    ),
    { numRuns: 40 },
  );
});

test('any phrase is written as its UTF-8, and printable text is copied as it is', () => {
  const awkward = fc.string({ unit: fc.constantFrom('\x7f', '\0', 'a', '\u{10ffff}', '\u{f0000}'), maxLength: 20 });
  fc.assert(
    fc.property(
      fc.oneof(awkward, fc.string({ unit: 'grapheme' })),
      fc.string({ maxLength: 40, size: 'max' }),
      (text, printable) => {
        const out = new ByteWriter(4);
        new Phrase(text).writeTo(out);
        out.copyFrom(viewOf(Buffer.from(printable)), 0, printable.length);
        expect(out.toString()).toBe(text + printable);
      },
    ),
    { numRuns: 1000 },
  );
});

test('isPrintable judges every byte rightly in every position', () => {
  for (let value = 0; value < 256; value++) {
    for (const filler of [0x21, 0x7e]) {
      const verdicts = Array.from({ length: 7 }, (_, at) =>
        isPrintable(viewOf(new Uint8Array(7).fill(filler).with(at, value)), 0, 7),
      );
      expect(verdicts).toEqual(Array(7).fill(value >= 0x21 && value <= 0x7e));
    }
  }
});
