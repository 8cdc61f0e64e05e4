// The Wayback Machine's counting columns. Each depends on a capture's neighbours.

import { badParameter } from '../../base/errors.ts';
import { formatTimestamp } from '../../base/timestamp.ts';
import type { QueryOf } from '../../client/contract/index.ts';
import type { Field } from '../../collection/fields.ts';
import { type Listing, list, pastScanCap } from '../../collection/query/listing.ts';
import type { Collapse, Query } from '../../collection/query/query.ts';
import type { StoredCapture } from '../../storage/captures/stored-capture.ts';
import type { Column } from '../output/list-formats.ts';
import type { Search } from './search.ts';

export type WaybackSearch = Search<QueryOf<'findCapturesAsWayback'>>;

const MOST_DIGESTS = 200_000;

/** How many of a URL's rows so far have had the same digest. */
export function dupeCountColumn(): Column {
  const counts = new Map<string, number>();
  let previous: StoredCapture | undefined;
  const text = (capture: StoredCapture): string => {
    const isNextUrl = previous && !capture.listedUnder && !capture.hasUrlKeyOf(previous);
    if (isNextUrl || counts.size > MOST_DIGESTS) counts.clear();
    previous = capture;
    const count = counts.get(capture.digest) ?? 0;
    counts.set(capture.digest, count + 1);
    return String(count);
  };
  return { name: 'dupecount', field: { text, absent: '' } };
}

interface Run {
  readonly first: StoredCapture;
  last: StoredCapture;
  size: number;
}

/** Collapses while noting each run's size and end, which the pipeline's own collapsing does not keep. */
export class CountedRuns {
  readonly #runs = new WeakMap<StoredCapture, Run>();
  readonly columns: Column[];

  constructor({ parameters }: WaybackSearch) {
    const column = (name: string, read: (run: Run) => number | string): Column => {
      const field: Field = { absent: '', text: (capture) => String(read(this.#runs.get(capture) as Run)) };
      return { name, field };
    };
    const counts = [
      ...(parameters.showSkipCount ? [column('skipcount', ({ size }) => size - 1)] : []),
      ...(parameters.showGroupCount ? [column('groupcount', ({ size }) => size)] : []),
    ];
    const withEnd = counts.length > 0 && parameters.lastSkipTimestamp;
    this.columns = withEnd
      ? [...counts, column('endtimestamp', ({ last }) => formatTimestamp(last.timestamp))]
      : counts;
  }

  list({ collection, context, parameters }: WaybackSearch, query: Query): Listing {
    if (query.limit < 0 || query.findNext || query.thenCollapse?.length || parameters.has('page')) {
      throw badParameter(
        this.columns[0].name,
        'counts cannot be had with pages, resume keys, several collapses or a negative limit',
      );
    }
    const listing = list(collection, { ...query, collapse: undefined, limit: Infinity }, context);
    return { slices: this.#collapse(listing, query.collapse, query.limit), ending: { cut: false } };
  }

  async *#collapse({ slices, ending }: Listing, collapse: Collapse | undefined, limit: number): Listing['slices'] {
    const valueIn = (capture: StoredCapture): unknown =>
      collapse ? (collapse.field.text(capture) ?? '').slice(0, collapse.width) : capture;
    let run: Run | undefined;
    let room = limit;
    for await (const captures of slices) {
      const ended: StoredCapture[] = [];
      for (const capture of captures) {
        if (!run || valueIn(capture) !== valueIn(run.first)) {
          if (run) ended.push(run.first);
          run = { first: capture, last: capture, size: 0 };
          this.#runs.set(capture, run);
        }
        run.last = capture;
        run.size++;
      }
      yield ended.slice(0, room);
      room -= ended.length;
      if (room <= 0) return;
    }
    if (ending.cut) throw pastScanCap('Counting rows', 'Narrow the query, or give a limit');
    if (run) yield [run.first];
  }
}
