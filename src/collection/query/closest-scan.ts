import { secondsOf } from '../../base/timestamp.ts';
import type { StoredCapture } from '../../storage/captures/stored-capture.ts';
import type { Scan } from '../../storage/store.ts';

/** Most URLs have fewer captures than this. */
const FEW = 16;
/** URL keys that were found to have more, for which the first scan would be wasted. Only ever a hint. */
const longHistories = new Set<string>();
const MOST_HINTS = 1000;

export function hasLongHistory(urlKey: string): boolean {
  return longHistories.has(urlKey);
}

/**
 * One URL's captures, nearest to a date first. Opening a scan costs as much as reading thirty rows, so a short
 * history is read with one and sorted. A long one is left to `bothWays`, whose order is the same.
 */
export class ClosestScan implements Scan<StoredCapture> {
  readonly #centre: number;
  #history: Scan<StoredCapture> | undefined;
  readonly #bothWays: () => Scan<StoredCapture>;
  #merged: Scan<StoredCapture> | undefined;
  #sorted: StoredCapture[] = [];

  constructor(closest: number, history: Scan<StoredCapture>, bothWays: () => Scan<StoredCapture>) {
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
        if (longHistories.size === MOST_HINTS) longHistories.clear();
        if (captures.length === FEW) longHistories.add(captures[0].urlKey);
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
