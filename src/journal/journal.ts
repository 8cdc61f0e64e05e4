import { type FileHandle, open, readdir, rm, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { SpinifexError } from '../errors.ts';
import { makeFolder, moveFile, sync } from './durable-files.ts';
import { type Frame, readFrames, writeFrame } from './frames.ts';
import type { Spooled } from './spool.ts';

const SEGMENT_NAME = /^\d{16}\.log$/;

const MOST_BOOKMARKS = 4096;

/** How much history to keep for secondaries, beyond what a crash would need. */
export interface Retention {
  readonly seconds: number;
  readonly bytes: number;
}

/**
 * A collection's write-ahead log. Frames are numbered from 1, and a write is committed once its frames are here.
 * Each file, a segment, is named for its first frame. Calls that add to a journal must not overlap.
 */
export class Journal {
  /** The number of the last committed frame. */
  last: number;
  readonly #folder: string;
  /** The first frame of each segment, in order. */
  readonly #segments: number[];
  /** Where in their segments some frames start, so that a secondary's next poll need not read up to its place. */
  readonly #bookmarks = new Map<number, number>();
  /** The last segment, while frames may still be appended to it. */
  #tail: { file: FileHandle; size: number; dirty: boolean } | undefined;

  /** Opens the journal of a store that holds every frame up to `applied`. */
  static async open(folder: string, applied: number): Promise<Journal> {
    await makeFolder(folder);
    const names = await readdir(folder);
    for (const name of names.filter((one) => one.endsWith('.part'))) await rm(join(folder, name));
    const segments = names.filter((name) => SEGMENT_NAME.test(name)).map((name) => Number.parseInt(name, 10));
    const journal = new Journal(
      folder,
      segments.sort((a, b) => a - b),
      applied,
    );
    await journal.#findEnd();
    return journal;
  }

  private constructor(folder: string, segments: number[], applied: number) {
    this.#folder = folder;
    this.#segments = segments;
    this.last = applied;
  }

  async #findEnd(): Promise<void> {
    const first = this.#segments.at(-1);
    if (first === undefined) return;
    let frames = 0;
    let end = 0;
    for await (const frame of readFrames(this.#pathOf(first))) [frames, end] = [frames + 1, frame.end];
    this.last = Math.max(this.last, first + frames - 1);
    if (frames === 0) {
      await rm(this.#pathOf(first));
      this.#segments.pop();
    } else {
      await truncate(this.#pathOf(first), end);
      // A process that was killed may have written a frame and not synced it.
      await sync(this.#pathOf(first));
    }
  }

  #pathOf(segment: number): string {
    return join(this.#folder, `${String(segment).padStart(16, '0')}.log`);
  }

  /** Commits batches as one frame. */
  async append(batches: readonly Uint8Array[]): Promise<void> {
    await this.#dropFailedFrame();
    const tail = this.#tail ?? (await this.#startSegment());
    try {
      tail.dirty = true;
      const end = await writeFrame(tail.file, tail.size, { batches, continued: false });
      await tail.file.datasync();
      tail.size = end;
      tail.dirty = false;
      this.last++;
    } finally {
      await this.#dropFailedFrame();
    }
  }

  async #startSegment(): Promise<{ file: FileHandle; size: number; dirty: boolean }> {
    const file = await open(this.#pathOf(this.last + 1), 'w');
    try {
      await sync(this.#folder);
    } catch (error) {
      await file.close();
      throw error;
    }
    this.#noteSegment();
    this.#tail = { file, size: 0, dirty: false };
    return this.#tail;
  }

  /** The name may be that of a segment that stayed empty. */
  #noteSegment(): void {
    if (this.#segments.at(-1) !== this.last + 1) this.#segments.push(this.last + 1);
  }

  async #dropFailedFrame(): Promise<void> {
    if (!this.#tail?.dirty) return;
    await this.#tail.file.truncate(this.#tail.size);
    this.#tail.dirty = false;
  }

  /** Commits a whole spooled load with one rename. */
  async adopt({ path, frames }: Spooled): Promise<void> {
    await this.seal();
    await moveFile(path, this.#pathOf(this.last + 1));
    this.#noteSegment();
    this.last += frames;
    await sync(this.#folder);
  }

  /** Ends the last segment, so that it can be trimmed. */
  async seal(): Promise<void> {
    await this.#dropFailedFrame();
    const tail = this.#tail;
    this.#tail = undefined;
    await tail?.file.close();
  }

  /** The number of the earliest frame that is still held. */
  get first(): number {
    return this.#segments[0] ?? this.last + 1;
  }

  /** The committed frames from number `first` on. Frames may be added meanwhile. */
  async *framesFrom(first: number): AsyncGenerator<Frame> {
    const { last } = this;
    let next = first;
    for (const segment of this.#segments.filter((_, index, all) => (all[index + 1] ?? Infinity) > first)) {
      if (segment > next || next > last) break;
      const offset = next > segment ? this.#bookmarks.get(next) : undefined;
      let number = offset === undefined ? segment : next;
      for await (const frame of readFrames(this.#pathOf(segment), offset)) {
        if (number++ < next) continue;
        this.#bookmark(++next, frame.end);
        yield frame;
        if (next > last) return;
      }
    }
    if (next <= last) throw new SpinifexError('corrupt', `The journal in ${this.#folder} lacks frame ${next}`);
  }

  #bookmark(frame: number, offset: number): void {
    this.#bookmarks.set(frame, offset);
    if (this.#bookmarks.size > MOST_BOOKMARKS) this.#bookmarks.delete(this.#bookmarks.keys().next().value as number);
  }

  /** Removes sealed segments that end at or before frame `durable`, oldest first, until it comes to one to keep. */
  async trim(durable: number, keep: Retention = { seconds: 0, bytes: 0 }): Promise<void> {
    const files = await Promise.all(
      this.#segments.map(async (first) => ({
        first,
        ...(await stat(this.#pathOf(first)).catch(() => ({ size: 0, mtimeMs: 0 }))),
      })),
    );
    let bytes = files.reduce((total, { size }) => total + size, 0);
    for (const { first, size, mtimeMs } of files) {
      const [oldest, next = this.#tail ? Infinity : this.last + 1] = this.#segments;
      const isKept = bytes <= keep.bytes && Date.now() - mtimeMs < keep.seconds * 1000;
      // A segment without frames is about to be written again.
      if (oldest !== first || first > this.last || next > durable + 1 || isKept) return;
      this.#segments.shift();
      bytes -= size;
      await rm(this.#pathOf(first), { force: true });
    }
  }
}
