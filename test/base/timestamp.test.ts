import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseBound, parseCaptureTimestamp, secondsOf, timestampAt } from '../../src/base/timestamp.ts';

test.each([
  ['20200131235959', 20200131235959],
  ['20200131235959123', 20200131235959],
  ['2019', 20190101000000],
  ['202001312359', 20200131235900],
  ['2020-01-31T23:59:59.5Z', 20200131235959],
  ['2020-01-01T00:30:00+01:00', 20191231233000],
  ['20000800241623', 20000800241623],
  ['202013', undefined],
  ['-1', undefined],
  ['20', undefined],
])('a capture dated %s is stored as %s', (text, timestamp) => {
  expect(parseCaptureTimestamp(text)).toBe(timestamp);
});

test('a bound is padded to the edge of its period', () => {
  expect([parseBound('2020-02', 'start'), parseBound('202002', 'end')]).toEqual([20200200000000, 20200299999999]);
});

test('seconds agree with the calendar', () =>
  fc.assert(
    fc.property(fc.integer({ min: -62_167_219_200, max: 253_402_300_799 }), (seconds) => {
      expect(secondsOf(timestampAt(seconds))).toBe(seconds);
    }),
  ));

test('order by time never disagrees with order by timestamp, even for impossible dates', () => {
  const part = fc.constantFrom('00', '01', '02', '12', '13', '23', '24', '29', '30', '31', '59', '60', '99');
  const timestamp = fc.array(part, { minLength: 5, maxLength: 5 }).map((parts) => Number(`2020${parts.join('')}`));
  fc.assert(
    fc.property(timestamp, timestamp, (a, b) => {
      expect(secondsOf(Math.min(a, b))).toBeLessThanOrEqual(secondsOf(Math.max(a, b)));
    }),
    { numRuns: 2000 },
  );
});
