import { escapeInvalidUtf8 } from '../../base/bytes/utf8.ts';
import { SpinifexError } from '../../base/errors.ts';

const MAX_LINE_LENGTH = 32 * 1024 * 1024;

const LF = 0x0a;
const CR = 0x0d;

export interface LineConsumer {
  /** Takes a line of valid UTF-8, without its line end. `unterminated` marks a last line that had none. */
  line(bytes: Buffer, start: number, end: number, unterminated: boolean): void;
}

/** Cuts chunks of text into lines, which end with LF, CRLF or CR. */
export class LineSplitter {
  /** The number of the line that the consumer was last given, from 1. */
  lineNumber = 0;
  readonly #consumer: LineConsumer;
  #unfinished: Buffer[] = [];
  #unfinishedLength = 0;
  /** Whether the last chunk ended with CR, so that an LF now belongs to that line end. */
  #afterCr = false;

  constructor(consumer: LineConsumer) {
    this.#consumer = consumer;
  }

  write(chunk: Buffer): void {
    if (chunk.length === 0) return;
    let start = this.#afterCr && chunk[0] === LF ? 1 : 0;
    this.#afterCr = chunk[chunk.length - 1] === CR;
    let linesEnd = chunk.length;
    while (linesEnd > start && chunk[linesEnd - 1] !== LF && chunk[linesEnd - 1] !== CR) linesEnd--;
    // Only the line that began in an earlier chunk is copied.
    const firstEnd = this.#unfinishedLength > 0 ? chunk.indexOf(LF, start) + 1 : 0;
    if (firstEnd > 0) {
      this.#split(this.#complete(chunk.subarray(start, firstEnd)));
      start = firstEnd;
    }
    if (linesEnd > start) this.#split(this.#complete(chunk.subarray(start, linesEnd)));
    if (linesEnd === chunk.length) return;
    this.#unfinished.push(chunk.subarray(linesEnd));
    this.#unfinishedLength += chunk.length - linesEnd;
    this.#checkLength(this.#unfinishedLength);
  }

  end(): void {
    if (this.#unfinishedLength === 0) return;
    const last = this.#complete(Buffer.alloc(0));
    this.lineNumber++;
    this.#consumer.line(last, 0, last.length, true);
  }

  /** Puts what earlier chunks left unfinished before `rest`, and escapes any bytes that are not UTF-8. */
  #complete(rest: Buffer): Buffer {
    const whole = this.#unfinishedLength ? Buffer.concat([...this.#unfinished, rest]) : rest;
    this.#unfinished = [];
    this.#unfinishedLength = 0;
    return escapeInvalidUtf8(whole);
  }

  #split(lines: Buffer): void {
    const find = (byte: number, from: number): number => {
      const found = lines.indexOf(byte, from);
      return found < 0 ? lines.length : found;
    };
    let lf = -1;
    let cr = -1;
    for (let start = 0; start < lines.length; ) {
      if (lf < start) lf = find(LF, start);
      if (cr < start) cr = find(CR, start);
      const end = Math.min(lf, cr);
      this.#checkLength(end - start);
      this.lineNumber++;
      this.#consumer.line(lines, start, end, false);
      const isCrLf = cr + 1 === lf;
      start = end + (isCrLf ? 2 : 1);
    }
  }

  #checkLength(length: number): void {
    if (length <= MAX_LINE_LENGTH) return;
    const limit = `${MAX_LINE_LENGTH / 2 ** 20} MiB`;
    throw new SpinifexError('too-large', `Bad line ${this.lineNumber + 1}: it is longer than the limit of ${limit}`);
  }
}
