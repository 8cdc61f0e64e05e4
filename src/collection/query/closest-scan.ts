import { secondsOf } from '../../base/timestamp.ts';
import type { StoredCapture } from '../../storage/captures/stored-capture.ts';
import type { Scan } from '../../storage/store.ts';

/** Most URLs have fewer captures than this. */
const FEW = 16;
const MOST_HINTS = 1000;

/** The URL keys of one collection that were found to have more than a few captures. It is only ever a hint. */
export class LongHistories {
  readonly #urlKeys = new Set<string>();

  has(urlKey: string): boolean {
    return this.#urlKeys.has(urlKey);
  }

  add(urlKey: string): void {
    if (this.#urlKeys.size === MOST_HINTS) this.#urlKeys.clear();
    this.#urlKeys.add(urlKey);
  }
}

/**
 * One URL's captures, nearest to a date first. Opening a scan costs as much as reading thirty rows, so a short
 * history is read with one and sorted. A long one is left to `bothWays`, whose order is the same.
 */
export class ClosestScan implements Scan<StoredCapture> {
  readonly #centre: number;
  #history: Scan<StoredCapture> | undefined;
  readonly #bothWays: () => Scan<StoredCapture>;
  readonly #longHistories: LongHistories;
  #merged: Scan<StoredCapture> | undefined;
  #sorted: StoredCapture[] = [];

  constructor(
    closest: number,
    history: Scan<StoredCapture>,
    bothWays: () => Scan<StoredCapture>,
    longHistories: LongHistories,
  ) {
    this.#longHistories = longHistories;
    this.#centre = secondsOf(closest);
    this.#history = history;
    this.#bothWays = bothWays;
  }

  get done(): boolean {
    return this.#merged?.done ?? (!this.#history && this.#sorted.length === 0);
  }

  async read(count: number): Promise<StoredCapture[]> {
    if (this.#history) {
      const captures = await this.#history.read(FEW);
      if (this.#history.done) this.#sorted = captures.length > 1 ? this.#sort(captures) : captures;
      else {
        if (captures.length === FEW) this.#longHistories.add(captures[0].urlKey);
        this.#merged = this.#bothWays();
      }
      this.#history.close();
      this.#history = undefined;
    }
    return this.#merged ? this.#merged.read(count) : this.#sorted.splice(0, count);
  }

  #sort(captures: readonly StoredCapture[]): StoredCapture[] {
    const ranked = captures.map((capture, index) => ({
      capture,
      index,
      ahead: secondsOf(capture.timestamp) - this.#centre,
    }));
    // The nearer comes first, then the later, and within a second each side keeps the order in which it is read.
    ranked.sort(
      (a, b) =>
        Math.abs(a.ahead) - Math.abs(b.ahead) ||
        b.ahead - a.ahead ||
        (a.ahead < 0 ? b.index - a.index : a.index - b.index),
    );
    return ranked.map(({ capture }) => capture);
  }

  close(): void {
    this.#history?.close();
    this.#merged?.close();
  }
}
