import { viewOf } from '../base/bytes/byte-writer.ts';
import { copyBytes } from '../base/bytes/words.ts';
import type { Row } from './store.ts';

const SLAB_SIZE = 64 * 1024;

/** Copies rows out of an engine's buffers, one after another, into slabs that the garbage collector frees. */
export class RowPacker {
  #bytes = Buffer.alloc(0);
  #view = viewOf(this.#bytes);
  #used = 0;

  pack(key: DataView, keyLength: number, value: DataView, valueLength: number): Row {
    const needed = keyLength + valueLength;
    if (this.#used + needed > this.#bytes.length) {
      this.#bytes = Buffer.allocUnsafeSlow(Math.max(SLAB_SIZE, needed));
      this.#view = viewOf(this.#bytes);
      this.#used = 0;
    }
    const keyStart = this.#used;
    const valueStart = keyStart + keyLength;
    this.#used = valueStart + valueLength;
    copyBytes(key, 0, keyLength, this.#view, keyStart);
    copyBytes(value, 0, valueLength, this.#view, valueStart);
    return { bytes: this.#bytes, view: this.#view, keyStart, valueStart, end: this.#used };
  }
}
