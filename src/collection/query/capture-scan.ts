import { StoredCapture } from '../../storage/captures/stored-capture.ts';
import type { KeyRange, Scan, Store } from '../../storage/store.ts';

/** The captures in a range of a store's keys. */
export class CaptureScan implements Scan<StoredCapture> {
  readonly #rows: Scan;

  constructor(store: Store, range: KeyRange) {
    this.#rows = store.scan('captures', range);
  }

  get done(): boolean {
    return this.#rows.done;
  }

  async read(count: number): Promise<StoredCapture[]> {
    const rows = await this.#rows.read(count);
    return rows.map((row) => new StoredCapture(row));
  }

  close(): void {
    this.#rows.close();
  }
}
