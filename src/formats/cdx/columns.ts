import { viewOf } from '../../base/bytes/byte-writer.ts';
import { firstBelow } from '../../base/bytes/words.ts';

const SPACE = 0x20;
const TAB = 0x09;

/** More columns than this are counted but not kept. No layout is as wide. */
export const MAX_COLUMNS = 128;

export function isBlank(byte: number): boolean {
  return byte === SPACE || byte === TAB;
}

/** Where the columns of one line start and end. The same instance is filled again for each line. */
export class Columns {
  bytes: Buffer = Buffer.alloc(0);
  view = viewOf(this.bytes);
  count = 0;
  readonly starts = new Int32Array(MAX_COLUMNS);
  readonly ends = new Int32Array(MAX_COLUMNS);

  /**
   * Splits at every single blank, because Heritrix and wget write empty fields. If the line's first blank is a tab,
   * only tabs separate its columns.
   */
  split(bytes: Buffer, start: number, end: number): void {
    if (bytes !== this.bytes) this.view = viewOf(bytes);
    this.bytes = bytes;
    const { view } = this;
    this.count = 0;
    let tabbed = false;
    let from = start;
    for (let at = firstBelow(view, SPACE + 1, start, end); at < end; at = firstBelow(view, SPACE + 1, at + 1, end)) {
      const byte = bytes[at];
      if (!isBlank(byte)) continue;
      if (this.count === 0) tabbed = byte === TAB;
      else if (tabbed && byte === SPACE) continue;
      this.#add(from, at);
      from = at + 1;
    }
    this.#add(from, end);
    if (tabbed) this.#trim();
  }

  #add(start: number, end: number): void {
    const column = this.count++;
    if (column >= MAX_COLUMNS) return;
    this.starts[column] = start;
    this.ends[column] = end;
  }

  #trim(): void {
    const { bytes, starts, ends } = this;
    for (let column = 0; column < Math.min(this.count, MAX_COLUMNS); column++) {
      while (starts[column] < ends[column] && bytes[starts[column]] === SPACE) starts[column]++;
      while (ends[column] > starts[column] && bytes[ends[column] - 1] === SPACE) ends[column]--;
    }
  }

  text(column: number): string {
    return column < 0 ? '' : this.bytes.toString('utf8', this.starts[column], this.ends[column]);
  }

  isEmpty(column: number): boolean {
    return column >= 0 && this.starts[column] === this.ends[column];
  }

  /** Drops the empty columns, as if runs of blanks had been one. Returns whether there were any. */
  dropEmpty(): boolean {
    const before = this.count;
    if (before > MAX_COLUMNS) return false;
    for (let column = before - 1; column >= 0; column--) if (this.isEmpty(column)) this.#remove(column, 1);
    return this.count < before;
  }

  /** Makes one column of those from `first` to `last`, with the blanks between them. */
  join(first: number, last: number): void {
    this.ends[first] = this.ends[last];
    this.#remove(first + 1, last - first);
  }

  #remove(first: number, count: number): void {
    this.starts.copyWithin(first, first + count);
    this.ends.copyWithin(first, first + count);
    this.count -= count;
  }
}
