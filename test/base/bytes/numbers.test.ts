import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteWriter } from '../../../src/base/bytes/byte-writer.ts';
import { readNatural, writeInteger } from '../../../src/base/bytes/digits.ts';
import { readVarint, varintEnd, writeVarint } from '../../../src/base/bytes/varint.ts';
import { parseUrlTimeKey, urlTimeKeyOf, writeUrlTimeKey } from '../../../src/storage/captures/capture-key.ts';

const natural = fc.oneof(fc.nat(20_000), fc.nat(), fc.maxSafeNat());
const timestamp = fc.integer({ min: 0, max: 99_999_999_999_999 });

function written(write) {
  const out = new ByteWriter(1);
  write(out);
  return out.take();
}

test('a varint gives back its number, and knows where it ends', () =>
  fc.assert(
    fc.property(natural, (number) => {
      const bytes = written((out) => writeVarint(out, number));
      expect([readVarint(bytes, 0), varintEnd(bytes, 0)]).toEqual([number, bytes.length]);
    }),
  ));

test('integers are written as String writes them', () =>
  fc.assert(
    fc.property(natural, fc.constantFrom(1, -1), (number, sign) => {
      expect(written((out) => writeInteger(out, number * sign)).toString()).toBe(String(number * sign));
    }),
  ));

test.each(['', '-1', '1.0', '1e3', ' 1', '9007199254740993'])('%j is not a natural number', (text) => {
  expect(readNatural(Buffer.from(text), 0, text.length)).toBeNaN();
});

test('keys sort by URL key and then by time, whichever way they are made', () => {
  const keyAndTime = fc.tuple(fc.stringMatching(/^[!a~]{1,3}$/), timestamp);
  fc.assert(
    fc.property(keyAndTime, keyAndTime, ([keyA, timeA], [keyB, timeB]) => {
      expect(urlTimeKeyOf(keyA, timeA) < urlTimeKeyOf(keyB, timeB)).toBe(
        keyA < keyB || (keyA === keyB && timeA < timeB),
      );
      const key = new ByteWriter();
      key.text(keyA);
      expect(written((out) => writeUrlTimeKey(key, timeA, out)).toString('latin1')).toBe(urlTimeKeyOf(keyA, timeA));
      expect(parseUrlTimeKey(urlTimeKeyOf(keyA, timeA))).toEqual({ urlKey: keyA, timestamp: timeA });
    }),
  );
});
