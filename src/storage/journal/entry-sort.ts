// Sorts a batch's entries by stem, with a three-way quicksort on three bytes of the stems at a time.
// URL keys share long beginnings, which a sort by whole comparisons would read again and again.
import { EntryHeader } from './batch.ts';

const STEP = 3;
/** Stands for the bytes past the end of a stem. No stem starts another, so stems that end together are equal. */
const ENDED = -1;

/** Gives the places of the entries in order. Equal stems keep theirs. Reads up to three bytes past a stem. */
export function sortEntries(view: DataView, places: readonly number[]): Int32Array {
  const order = new Int32Array(places);
  const digits = new Int32Array(order.length);

  function swap(a: number, b: number): void {
    const place = order[a];
    const digit = digits[a];
    order[a] = order[b];
    digits[a] = digits[b];
    order[b] = place;
    digits[b] = digit;
  }

  /** Sorts entries that agree before `depth`. */
  function sortFrom(depth: number, start: number, end: number): void {
    if (end - start < 2) return;
    for (let at = start; at < end; at++) digits[at] = digitOf(view, order[at], depth);
    for (let high = end; high - start > 1; ) high = partition(depth, start, high);
  }

  /** Sorts those from a pivot's digit upwards, and returns where the rest end. */
  function partition(depth: number, low: number, high: number): number {
    const pivot = digits[low + Math.floor(Math.random() * (high - low))];
    let below = low;
    let above = high;
    for (let at = low; at < above; ) {
      if (digits[at] < pivot) swap(below++, at++);
      else if (digits[at] > pivot) swap(at, --above);
      else at++;
    }
    for (let end = high; end - above > 1; ) end = partition(depth, above, end);
    if (pivot === ENDED) order.subarray(below, above).sort();
    else sortFrom(depth + STEP, below, above);
    return below;
  }

  sortFrom(0, 0, order.length);
  return order;
}

function digitOf(view: DataView, entry: number, depth: number): number {
  const left = view.getUint16(entry + EntryHeader.urlTimeKeyLength) - depth;
  if (left <= 0) return ENDED;
  const digit = view.getInt32(entry + EntryHeader.size + depth) >>> 8;
  return left >= STEP ? digit : digit & (-1 << (8 * (STEP - left)));
}
