import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sortLines } from '../../src/client/line-sort.ts';

test('lines come out sorted, however many runs they spill to', async () => {
  const slice = fc.array(fc.string({ unit: fc.constantFrom('a', ' ', '\xff'), minLength: 1, maxLength: 5 }));
  await fc.assert(
    fc.asyncProperty(
      fc.array(slice, { maxLength: 150, size: 'max' }),
      fc.constantFrom(1, 1000, 1e6),
      async (slices, runSize) => {
        const sorted = [];
        for await (const lines of sortLines(slices, runSize)) sorted.push(...lines);
        expect(sorted).toEqual(slices.flat().sort());
      },
    ),
    { numRuns: 20 },
  );
});
