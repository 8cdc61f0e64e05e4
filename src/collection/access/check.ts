import type { Pace } from '../../base/pace.ts';
import { secondsOf } from '../../base/timestamp.ts';
import { formsOf } from '../../formats/rules/patterns.ts';
import type { Decision } from '../../formats/rules/rule-book.ts';
import type { Collection } from '../collection.ts';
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
  const rules = book.rulesFor(formsOf(url));
  let robotflags = '';
  if ([...rules.specific.flat(), ...rules.universal].some(({ rule }) => rule.robotflags)) {
    const query = {
      ...plainQuery(collection.canonicaliser.keyOf(url), 'exact'),
      from: timestamp,
      to: timestamp,
      limit: 100,
    };
    for await (const captures of list(collection, query, { scanCap: Infinity, accessPoint: undefined, pace }).slices) {
      for (const capture of captures) robotflags += capture.robotflags;
    }
  }
  return book.decide(
    rules,
    { url, capturedAt: secondsOf(timestamp) * 1000, accessedAt: Date.now(), robotflags },
    accessPoint,
  );
}
