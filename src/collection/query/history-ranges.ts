// An exact query reads strands: one for each URL that aliases join, and for closest one on each side of the date.
// Captures come in order of rank. Between equal ranks, the earlier strand goes first.
import { LAST_TIMESTAMP, secondsOf, timestampAt } from '../../base/timestamp.ts';
import { boundedUrlKey, parseUrlTimeKey, urlTimeKeyOf } from '../../storage/captures/capture-key.ts';
import type { Key, KeyRange } from '../../storage/store.ts';
import { restFrom } from './key-range.ts';
import type { Order, Query } from './query.ts';

/** One direction of travel through time. */
interface Side {
  readonly reverse: boolean;
  /** Never falls along the way. */
  rankOf(timestamp: number): number;
  /** The first timestamp along the way that has at least this rank. */
  edgeAt(rank: number): number;
}

export interface HistoryRange {
  readonly range: KeyRange;
  readonly rankOf: Side['rankOf'];
}

const FORWARD: Side = { reverse: false, rankOf: (timestamp) => timestamp, edgeAt: (rank) => rank };
const REVERSE: Side = { reverse: true, rankOf: (timestamp) => -timestamp, edgeAt: (rank) => -rank };

/** The later side comes first, and so wins a tie. The date's own second belongs to it. */
function sidesOf(order: Order): Side[] {
  if (typeof order === 'string') return [order === 'forward' ? FORWARD : REVERSE];
  const centre = secondsOf(order.closest);
  return [
    {
      reverse: false,
      rankOf: (timestamp) => secondsOf(timestamp) - centre,
      edgeAt: (rank) => timestampAt(centre + Math.max(rank, 0)),
    },
    {
      reverse: true,
      rankOf: (timestamp) => centre - secondsOf(timestamp),
      edgeAt: (rank) => timestampAt(centre - Math.max(rank, 1) + 1) - 1,
    },
  ];
}

export function historyRangesOf(query: Query, members: readonly string[]): HistoryRange[] {
  const sides = sidesOf(query.order);
  const ascending = members.map(boundedUrlKey).sort();
  const stop = query.resume && stopOf(query.resume.next, sides);
  const strands: HistoryRange[] = [];
  for (const [sideIndex, side] of sides.entries()) {
    const { reverse, rankOf } = side;
    for (const member of reverse ? ascending.toReversed() : ascending) {
      let rank = sides.length > 1 ? 0 : -LAST_TIMESTAMP;
      if (stop) {
        const ahead =
          sideIndex === stop.sideIndex
            ? reverse
              ? member > stop.urlKey
              : member < stop.urlKey
            : sideIndex < stop.sideIndex;
        // A strand that goes ahead of the one that stopped has given all of that rank.
        rank = stop.rank + (ahead ? 1 : 0);
      }
      const first = reverse ? query.from : Math.max(query.from, side.edgeAt(rank));
      const last = reverse ? Math.min(query.to, side.edgeAt(rank)) : query.to;
      if (first > last) continue;
      const range = { from: urlTimeKeyOf(member, first), below: urlTimeKeyOf(member, last + 1), reverse };
      const stopped = stop?.sideIndex === sideIndex && stop.urlKey === member;
      strands.push({ range: stopped ? restFrom(range, stop.key) : range, rankOf });
    }
  }
  return strands;
}

function stopOf(key: Key, sides: readonly Side[]): { key: Key; urlKey: Key; sideIndex: number; rank: number } {
  const { urlKey, timestamp } = parseUrlTimeKey(key);
  const sideIndex = sides.length > 1 && sides[0].rankOf(timestamp) < 0 ? 1 : 0;
  return { key, urlKey, sideIndex, rank: sides[sideIndex].rankOf(timestamp) };
}
