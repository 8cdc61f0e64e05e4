import { viewOf } from '../codec/byte-writer.ts';
import { ROW_PADDING, type Row } from './store.ts';

const SLAB_SIZE = 64 * 1024;

/** Copies rows out of an engine's buffers, one after another, into slabs that the garbage collector frees. */
export class RowPacker {
  #bytes = Buffer.alloc(0);
  #view = viewOf(this.#bytes);
  #used = 0;

  pack(key: DataView, keyLength: number, value: DataView, valueLength: number): Row {
    const needed = keyLength + valueLength + ROW_PADDING;
    if (this.#used + needed > this.#bytes.length) {
      this.#bytes = Buffer.allocUnsafeSlow(Math.max(SLAB_SIZE, needed));
      this.#view = viewOf(this.#bytes);
      this.#used = 0;
    }
    const keyStart = this.#used;
    const valueStart = keyStart + keyLength;
    this.#used = valueStart + valueLength;
    copy(key, keyLength, this.#view, keyStart);
    copy(value, valueLength, this.#view, valueStart);
    return { bytes: this.#bytes, view: this.#view, keyStart, valueStart, end: this.#used };
  }
}

function copy(source: DataView, length: number, target: DataView, at: number): void {
  let done = 0;
  for (; done + 4 <= length; done += 4) target.setInt32(at + done, source.getInt32(done, true), true);
  for (; done < length; done++) target.setUint8(at + done, source.getUint8(done));
}
