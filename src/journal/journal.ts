import { type FileHandle, open, readdir, rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { SpinifexError } from '../errors.ts';
import { makeFolder, moveFile, sync } from './durable-files.ts';
import { type Frame, readFrames, writeFrame } from './frames.ts';
import type { Spooled } from './spool.ts';

const SEGMENT_NAME = /^\d{16}\.log$/;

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

  /** The committed frames from number `first` on. */
  async *framesFrom(first: number): AsyncGenerator<Frame> {
    let next = first;
    for (const segment of this.#segments.filter((_, index, all) => (all[index + 1] ?? Infinity) > first)) {
      if (segment > next) break;
      let number = segment;
      for await (const frame of readFrames(this.#pathOf(segment))) {
        if (number++ < next || next > this.last) continue;
        yield frame;
        next++;
      }
    }
    if (next <= this.last) throw new SpinifexError('corrupt', `The journal in ${this.#folder} lacks frame ${next}`);
  }

  /** Removes the sealed segments that end at or before frame `durable`. */
  async trim(durable: number): Promise<void> {
    while (this.#segments.length > 0) {
      const [first, next = this.#tail ? Infinity : this.last + 1] = this.#segments;
      if (next > durable + 1) return;
      this.#segments.shift();
      await rm(this.#pathOf(first), { force: true });
    }
  }
}
