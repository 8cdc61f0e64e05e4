import type { ByteWriter } from './byte-writer.ts';

const WORD = 8;

/** Text that is written or looked for again and again, encoded once. */
export class Phrase {
  readonly text: string;
  /** In bytes. */
  readonly length: number;
  /** Whether it can go into a column, JSON or XML as it is. */
  readonly plain: boolean;
  /** The UTF-8 bytes, one to a character. */
  readonly #bytes: string;
  /** The same eight at a time, padded with zeros. Empty if any would make a NaN, whose bits may change. */
  readonly #words: number[] = [];

  constructor(text: string) {
    this.text = text;
    this.plain = !/[^!-~]|["&<>\\]/.test(text);
    this.length = Buffer.byteLength(text);
    const padded = Buffer.from(text + '\0'.repeat(WORD));
    this.#bytes = padded.toString('latin1', 0, this.length);
    if (padded.includes(0x7f)) return;
    for (let at = 0; at < this.length; at += WORD) this.#words.push(padded.readDoubleLE(at));
  }

  writeTo(out: ByteWriter): void {
    const words = this.#words;
    out.reserve(this.length + WORD);
    const { view, length: start } = out;
    if (words.length * WORD < this.length) out.bytes.write(this.#bytes, start, 'latin1');
    for (let index = 0; index < words.length; index++) view.setFloat64(start + index * WORD, words[index], true);
    out.length = start + this.length;
  }

  /** Whether the phrase stands in `bytes` at `start`. */
  isAt(bytes: Uint8Array, start: number): boolean {
    for (let at = 0; at < this.length; at++) if (bytes[start + at] !== this.#bytes.charCodeAt(at)) return false;
    return true;
  }
}
