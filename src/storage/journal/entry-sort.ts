// Sorts a batch's entries by their URL-and-time keys, with a three-way quicksort that takes three bytes of the keys
// at a time. URL keys share long beginnings, which a sort that compared whole keys would read again and again.
import { EntryHeader } from './batch.ts';

/** How many bytes of a key make one digit of the sort. */
const STEP = 3;
/** The digit past the end of a key. No key is the start of another, so keys that end together are equal. */
const ENDED = -1;

/**
 * Takes the positions at which the entries start, and gives them in the order of the entries' keys. Entries with
 * equal keys stay in the order in which they were written. It may read up to three bytes past the end of a key.
 */
export function sortEntries(view: DataView, entryStarts: readonly number[]): Int32Array {
  const order = new Int32Array(entryStarts);
  const digits = new Int32Array(order.length);

  function swap(a: number, b: number): void {
    const entryStart = order[a];
    const digit = digits[a];
    order[a] = order[b];
    digits[a] = digits[b];
    order[b] = entryStart;
    digits[b] = digit;
  }

  /** Sorts a range of entries whose keys have the same first `depth` bytes. */
  function sortFrom(depth: number, start: number, end: number): void {
    if (end - start < 2) return;
    for (let at = start; at < end; at++) digits[at] = digitOf(view, order[at], depth);
    for (let high = end; high - start > 1; ) high = partition(depth, start, high);
  }

  /** Picks a pivot and sorts the entries whose digit is at least that. Gives the end of the lower, unsorted ones. */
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
  // Near the end of the key, the bytes that are not its own are cleared.
  return left >= STEP ? digit : digit & (-1 << (8 * (STEP - left)));
}
