import type { Phrase } from './phrase.ts';

/** A key and its value, side by side in a buffer that other rows share and that never changes. */
export interface Row {
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly keyStart: number;
  readonly valueStart: number;
  readonly end: number;
  /** The name of a capture's file, from a store that has no dictionary. */
  readonly file?: Phrase;
}
