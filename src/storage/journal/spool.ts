import { randomUUID } from 'node:crypto';
import { type FileHandle, mkdir, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Frame, writeFrame } from './frames.ts';

/** A finished spool: a synced file that a journal can take over as it is. */
export interface Spooled {
  readonly path: string;
  readonly frames: number;
}

/** Holds the batches of a load that is too large for memory, until all of it has arrived. */
export class Spool {
  readonly #path: string;
  readonly #file: FileHandle;
  #size = 0;
  #frames = 0;

  static async create(folder: string): Promise<Spool> {
    await mkdir(folder, { recursive: true });
    const path = join(folder, `${randomUUID()}.log`);
    return new Spool(path, await open(path, 'wx'));
  }

  private constructor(path: string, file: FileHandle) {
    this.#path = path;
    this.#file = file;
  }

  async add(...batches: Uint8Array[]): Promise<void> {
    await this.#write({ batches, continued: true });
  }

  async finish(...batches: Uint8Array[]): Promise<Spooled> {
    await this.#write({ batches, continued: false });
    await this.#file.datasync();
    return { path: this.#path, frames: this.#frames };
  }

  async #write(frame: Frame): Promise<void> {
    this.#size = await writeFrame(this.#file, this.#size, frame);
    this.#frames++;
  }

  /** Removes the file, unless a journal has taken it. */
  async discard(): Promise<void> {
    await this.#file.close();
    await rm(this.#path, { force: true });
  }
}
