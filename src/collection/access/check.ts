import { placesOf } from '../../access/patterns.ts';
import type { Decision } from '../../access/rule-book.ts';
import { secondsOf } from '../../cdx/timestamp.ts';
import { Rare } from '../../codec/capture-value.ts';
import type { Collection } from '../collection.ts';
import type { Pace } from '../pace.ts';
import { list } from '../query/listing.ts';
import { plainQuery } from '../query/query.ts';

/** Decides on a URL at a time, whether or not it was captured. If it was, its robot flags count. */
export async function checkAccess(
  collection: Collection,
  accessPoint: string,
  url: string,
  timestamp: number,
  pace: Pace,
): Promise<Decision> {
  const book = await collection.rules.book();
  const rules = book.rulesFor(placesOf(url));
  let robotflags = '';
  if ([...rules.specific.flat(), ...rules.universal].some(({ rule }) => rule.robotflags)) {
    const query = {
      ...plainQuery(collection.canonicaliser.keyOf(url), 'exact'),
      from: timestamp,
      to: timestamp,
      limit: 100,
    };
    for await (const captures of list(collection, query, { scanCap: Infinity, accessPoint: undefined, pace }).slices) {
      for (const capture of captures) robotflags += capture.rareText(Rare.robotflags);
    }
  }
  return book.decide(
    rules,
    { url, captured: secondsOf(timestamp) * 1000, accessed: Date.now(), robotflags },
    accessPoint,
  );
}
