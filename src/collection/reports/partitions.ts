import type { Pace } from '../../base/pace.ts';
import { quantilesOf } from '../../storage/quantiles.ts';
import { keyOf, type Store, slicesOf } from '../../storage/store.ts';
import type { Collection } from '../collection.ts';
import { hostOf } from '../query/key-range.ts';
import { firstCapture, type ReadContext } from '../query/listing.ts';
import { plainQuery } from '../query/query.ts';

/** From the first key, up to but without the second. Empty means no bound. */
export interface Partition {
  readonly startKey: string;
  readonly endKey: string;
}

/** Each partition is measured in this many steps, and a bound may move one to reach the start of a host. */
const STEPS = 8;
/** A collection this small is read, since estimates of it would be rough. */
const MOST_READ = 100_000;

/** There are fewer than `count` if one URL has most of the captures. */
export async function partitionsOf(collection: Collection, count: number, context: ReadContext): Promise<Partition[]> {
  const { store } = collection;
  const steps = [
    '',
    ...((await exactQuantiles(store, count * STEPS, context.pace)) ?? (await store.quantiles(count * STEPS))),
  ];
  // A bound is made from a capture that may be seen, so that it gives nothing away.
  const urlKeyAt = async (step: number): Promise<string | undefined> =>
    (await firstCapture(collection, plainQuery((steps[step] ?? '\x7f').split('\0')[0], 'range'), context))?.urlKey;
  const bounds = [''];
  for (let step = STEPS; step < count * STEPS; step += STEPS) {
    const [before, at, after] = [await urlKeyAt(step - 1), await urlKeyAt(step), await urlKeyAt(step + 1)];
    if (before === undefined || at === undefined) break;
    const nextHost = [at, after].find((urlKey) => urlKey !== undefined && hostOf(urlKey) !== hostOf(before));
    const bound = nextHost ? hostOf(nextHost) : at.slice(0, 1000);
    if (bound > bounds[bounds.length - 1] && (nextHost || at !== (await urlKeyAt(0)))) bounds.push(bound);
  }
  return bounds.map((startKey, index) => ({ startKey, endKey: bounds[index + 1] ?? '' }));
}

async function exactQuantiles(store: Store, count: number, pace: Pace): Promise<string[] | undefined> {
  if ((await store.estimateCount('captures')) > MOST_READ) return undefined;
  const keys: string[] = [];
  for await (const rows of slicesOf(store.scan('captures', { bulk: true }))) {
    if (keys.push(...rows.map(keyOf)) > 2 * MOST_READ) return undefined;
    await pace();
  }
  return quantilesOf(keys, count);
}
