import type { Binary, FindOptions } from 'mongodb';
import { viewOf } from '../../base/bytes/byte-writer.ts';
import type { Key, KeyRange, Row, Scan } from '../store.ts';

/** Keys are text, since MongoDB sorts binary values by their length first. */
export interface StoredRow {
  readonly _id: Key;
  readonly v: Binary;
}

const BULK_ROWS = 4096;

/** Each slice is a query of its own, so a scan holds nothing on the cluster and goes on through a failover. */
export class MongoScan implements Scan {
  readonly #range: KeyRange;
  readonly #find: (bounds: object, options: FindOptions) => Promise<StoredRow[]>;
  #rows: Row[] = [];
  #lastKey: Key | undefined;
  #isDry: boolean;

  constructor(range: KeyRange, find: (bounds: object, options: FindOptions) => Promise<StoredRow[]>) {
    this.#range = range;
    this.#find = find;
    this.#isDry = range.below !== undefined && (range.from ?? '') >= range.below;
  }

  get done(): boolean {
    return this.#isDry && this.#rows.length === 0;
  }

  async read(count: number): Promise<Row[]> {
    if (this.#rows.length < count && !this.#isDry) {
      const { from = '', below, reverse, bulk } = this.#range;
      const last = this.#lastKey;
      const high = reverse ? (last ?? below) : below;
      const bounds = {
        ...(last === undefined || reverse ? { $gte: from } : { $gt: last }),
        ...(high !== undefined && { $lt: high }),
      };
      // One more than is wanted tells whether that is all, and so saves a look-up a second query.
      const limit = Math.max(count + 1, bulk ? BULK_ROWS : 0);
      const found = await this.#find(bounds, { sort: { _id: reverse ? -1 : 1 }, limit, batchSize: limit + 1 });
      this.#isDry = found.length < limit;
      this.#lastKey = found.at(-1)?._id;
      this.#rows = this.#rows.concat(rowsOf(found));
    }
    return this.#rows.splice(0, count);
  }

  close(): void {
    this.#isDry = true;
    this.#rows = [];
  }
}

function rowsOf(found: readonly StoredRow[]): Row[] {
  const bytes = Buffer.allocUnsafeSlow(found.reduce((size, { _id, v }) => size + _id.length + v.length(), 0));
  const view = viewOf(bytes);
  let end = 0;
  return found.map(({ _id, v }) => {
    const keyStart = end;
    const valueStart = keyStart + bytes.write(_id, keyStart, 'latin1');
    bytes.set(v.value(), valueStart);
    end = valueStart + v.length();
    return { bytes, view, keyStart, valueStart, end };
  });
}
