// The head is a file beside the journal that holds the number of the last frame. A journal that has lost its end
// looks sound by itself, and only the head shows that acknowledged writes have gone.
//
//   | frame number (16 digits) | space | CRC-32 of the digits (8 hexadecimal digits) | newline |
import { constants, writeSync } from 'node:fs';
import { type FileHandle, open, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { sync } from '../../base/durable-files.ts';
import { systemCodeOf } from '../../base/errors.ts';

export const HEAD_FILE = 'head';
const DIGITS = 16;

function headText(frame: number): string {
  const digits = String(frame).padStart(DIGITS, '0');
  return `${digits} ${crc32(digits).toString(16).padStart(8, '0')}\n`;
}

/** A collection that no server has opened since version 0.1 wrote it has no head. */
export async function readHead(collectionFolder: string): Promise<number | 'absent' | 'unreadable'> {
  try {
    const text = await readFile(join(collectionFolder, HEAD_FILE), 'latin1');
    const frame = Number(text.slice(0, DIGITS));
    return text === headText(frame) ? frame : 'unreadable';
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return 'absent';
    throw error;
  }
}

/** Makes or replaces a collection's head, durably. */
export async function writeHead(collectionFolder: string, frame: number): Promise<void> {
  const head = await Head.open(collectionFolder);
  try {
    head.moveTo(frame);
    await head.trim();
    await head.sync();
  } finally {
    await head.close();
  }
  await sync(collectionFolder);
}

/** A head that is open for writing. It must never pass the frames that are on the disk. */
export class Head {
  readonly #file: FileHandle;

  static async open(collectionFolder: string): Promise<Head> {
    return new Head(await open(join(collectionFolder, HEAD_FILE), constants.O_WRONLY | constants.O_CREAT));
  }

  private constructor(file: FileHandle) {
    this.#file = file;
  }

  /** This survives a kill. It is not synced, which would double the cost of a small load. */
  moveTo(frame: number): void {
    writeSync(this.#file.fd, headText(frame), 0);
  }

  /** Removes anything that damage has left after the line. */
  trim(): Promise<void> {
    return this.#file.truncate(headText(0).length);
  }

  sync(): Promise<void> {
    return this.#file.datasync();
  }

  close(): Promise<void> {
    return this.#file.close();
  }
}
