// A journal is a folder of segments: files of frames, each named for its first frame.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { SpinifexError, systemCodeOf } from '../../base/errors.ts';

export const JOURNAL_FOLDER = 'journal';
export const SEGMENT_NAME = /^\d{16}\.log$/;

export function segmentPath(collectionFolder: string, first: number): string {
  return join(collectionFolder, JOURNAL_FOLDER, `${String(first).padStart(16, '0')}.log`);
}

/** The first frame of each segment, in order. */
export async function segmentsIn(collectionFolder: string): Promise<number[]> {
  const names = await readdir(join(collectionFolder, JOURNAL_FOLDER)).catch((error) => {
    if (systemCodeOf(error) === 'ENOENT') return [];
    throw error;
  });
  return names
    .filter((name) => SEGMENT_NAME.test(name))
    .map((name) => Number.parseInt(name, 10))
    .sort((a, b) => a - b);
}

export function describeFrames(first: number, last: number): string {
  return first === last ? `change ${first}` : `changes ${first} to ${last}`;
}

export function lacking(first: number, last: number): SpinifexError {
  return new SpinifexError('damaged', `The journal lacks ${describeFrames(first, last)}`);
}
