import type { StoredCapture } from '../../storage/captures/stored-capture.ts';
import { URL_KEY } from '../fields.ts';
import type { Collapse } from './query.ts';

/** Keeps the first or the last capture of each run, across slices. */
export class Collapser {
  /** The latest capture of the current run. When the last is to be kept, it has not been passed on yet. */
  anchor: StoredCapture | undefined;
  readonly #keep: Collapse['keep'];
  /** Is asked about each capture in turn, with the one before it. */
  readonly #continuesRun: (previous: StoredCapture, capture: StoredCapture) => boolean;

  constructor({ field, width, keep }: Collapse) {
    this.#keep = keep;
    const valueIn = (capture: StoredCapture): string => (field.text(capture) ?? field.absent).slice(0, width);
    let runValue: string | undefined;
    this.#continuesRun =
      field === URL_KEY && width === Infinity
        ? (previous, capture) => capture.listedUnder !== undefined || capture.hasUrlKeyOf(previous)
        : (previous, capture) => {
            const before = runValue ?? valueIn(previous);
            runValue = valueIn(capture);
            return runValue === before;
          };
  }

  take(captures: readonly StoredCapture[]): StoredCapture[] {
    const kept: StoredCapture[] = [];
    for (const capture of captures) {
      const previous = this.anchor;
      this.anchor = capture;
      if (previous && this.#continuesRun(previous, capture)) continue;
      if (this.#keep === 'first') kept.push(capture);
      else if (previous) kept.push(previous);
    }
    return kept;
  }

  /** What the end of the captures releases. */
  finish(): StoredCapture[] {
    return this.#keep === 'last' && this.anchor ? [this.anchor] : [];
  }
}
