import type { ByteWriter } from './byte-writer.ts';

const WORD = 8;
/** Anything but printable ASCII, and the characters that JSON or XML would escape. */
const NEEDS_ESCAPING = /[^!-~]|["&<>\\]/;

/** Text that is written or looked for again and again, encoded once. */
export class Phrase {
  readonly text: string;
  /** In bytes. */
  readonly length: number;
  /** Whether it can go into a column, JSON or XML as it is. */
  readonly plain: boolean;
  /** The UTF-8 bytes, one to a character. */
  readonly #bytes: string;
  /**
   * The same bytes as floating-point numbers, so that they can be written eight at a time. It is left empty if a
   * number might be a NaN, because JavaScript does not preserve the bits of a NaN.
   */
  readonly #words: number[] = [];

  constructor(text: string) {
    this.text = text;
    this.plain = !NEEDS_ESCAPING.test(text);
    this.length = Buffer.byteLength(text);
    const padded = Buffer.from(text + '\0'.repeat(WORD));
    this.#bytes = padded.toString('latin1', 0, this.length);
    // The top byte of a NaN is 0x7f or 0xff, and UTF-8 never holds 0xff.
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
