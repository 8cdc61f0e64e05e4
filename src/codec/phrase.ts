import type { ByteWriter } from './byte-writer.ts';

/** Text that is written or looked for again and again, encoded once. */
export class Phrase {
  readonly text: string;
  /** In bytes. */
  readonly length: number;
  /** Whether it can go into a column, JSON or XML as it is. */
  readonly plain: boolean;
  /** The UTF-8 bytes as little-endian words, the last padded with zeros. */
  readonly #words: number[] = [];

  constructor(text: string) {
    const padded = Buffer.from(`${text}\0\0\0`);
    this.text = text;
    this.plain = !/[^!-~]|["&<>\\]/.test(text);
    this.length = padded.length - 3;
    for (let at = 0; at < this.length; at += 4) this.#words.push(padded.readInt32LE(at));
  }

  writeTo(out: ByteWriter): void {
    const words = this.#words;
    out.reserve(this.length + 3);
    const { view, length: start } = out;
    for (let index = 0; index < words.length; index++) view.setInt32(start + index * 4, words[index], true);
    out.length = start + this.length;
  }

  /** Whether the phrase stands in `bytes` at `start`. */
  isAt(bytes: Uint8Array, start: number): boolean {
    const words = this.#words;
    for (let at = 0; at < this.length; at++) {
      if (bytes[start + at] !== ((words[at >> 2] >> (8 * (at & 3))) & 0xff)) return false;
    }
    return true;
  }
}
