import { ByteWriter } from '../../base/bytes/byte-writer.ts';
import { hashBytes, sameBytes } from '../../base/bytes/words.ts';

interface KnownFile {
  readonly number: number;
  /** Where its name starts in the buffer of names. */
  readonly start: number;
  readonly length: number;
  /** The next file whose name has the same hash. */
  readonly next: KnownFile | undefined;
}

/** Numbers the files of one batch from 1, without making a string of each line's name. */
export class FileNumbers {
  readonly names: string[] = [];
  readonly #bytes = new ByteWriter();
  readonly #byHash = new Map<number, KnownFile>();
  /** In a crawl's own order, a line mostly names the same file as the line before. */
  #last: KnownFile | undefined;

  /** The bytes that the names take. */
  get size(): number {
    return this.#bytes.length;
  }

  numberOf(view: DataView, start: number, end: number): number {
    if (!this.#last || !this.#isNamed(this.#last, view, start, end)) this.#last = this.#findOrAdd(view, start, end);
    return this.#last.number;
  }

  #isNamed(known: KnownFile, view: DataView, start: number, end: number): boolean {
    return known.length === end - start && sameBytes(this.#bytes.view, known.start, view, start, known.length);
  }

  #findOrAdd(view: DataView, start: number, end: number): KnownFile {
    // Thirty bits make a small integer, which a Map finds fastest.
    const hash = hashBytes(view, start, end, 0) >> 2;
    const next = this.#byHash.get(hash);
    for (let known = next; known; known = known.next) if (this.#isNamed(known, view, start, end)) return known;
    const added = { number: this.names.length + 1, start: this.size, length: end - start, next };
    this.#bytes.copyFrom(view, start, end);
    this.names.push(this.#bytes.toString(added.start));
    this.#byHash.set(hash, added);
    return added;
  }
}
