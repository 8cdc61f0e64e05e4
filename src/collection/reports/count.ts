import type { Pace } from '../../base/pace.ts';
import { slicesOf } from '../../storage/store.ts';
import type { Collection } from '../collection.ts';

/** A collection is counted up to this size. Beyond it, a capture that was loaded twice may count twice. */
const MOST_COUNTED = 250_000;

export async function estimateCaptures({ captures }: Collection, pace: Pace): Promise<number> {
  const estimate = await captures.estimateCount();
  if (estimate > 4 * MOST_COUNTED) return estimate;
  let count = 0;
  for await (const slice of slicesOf(captures.scanAll())) {
    count += slice.length;
    if (count > MOST_COUNTED) return Math.max(count, estimate);
    await pace();
  }
  return count;
}
