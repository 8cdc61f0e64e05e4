import { createWriteStream } from 'node:fs';
import { readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { SpinifexError } from '../base/errors.ts';

export interface FoundFile {
  readonly path: string;
  readonly size: number;
}

/** The files that are named, and those in or below the folders whose names match. Hidden ones are passed over. */
export async function findFiles(paths: readonly string[], names: RegExp): Promise<FoundFile[]> {
  const found: FoundFile[] = [];
  const seen = new Set<string>();
  async function visit(path: string, isNamed: boolean): Promise<void> {
    const entry = await stat(path).catch((error) => {
      if (isNamed || names.test(path)) throw new SpinifexError('not-found', `Cannot read ${path}: ${error.code}`);
    });
    // Links may lead to one file twice, or in a circle.
    if (!entry || seen.has(`${entry.dev} ${entry.ino}`)) return;
    if (!entry.isDirectory() && !isNamed && !names.test(path)) return;
    seen.add(`${entry.dev} ${entry.ino}`);
    if (!entry.isDirectory()) found.push({ path, size: entry.size });
    else
      for (const name of (await readdir(path)).sort()) if (!name.startsWith('.')) await visit(join(path, name), false);
  }
  for (const path of paths) await visit(path, true);
  if (found.length === 0) throw new SpinifexError('not-found', `Found no file to read in ${paths.join(', ')}`);
  return found;
}

export function totalSize(files: readonly FoundFile[]): number {
  return files.reduce((total, { size }) => total + size, 0);
}

/** Writes to standard output, or to a file that appears only once it is whole. A name ending in .gz gets gzip. */
export async function writeOutput(chunks: AsyncIterable<Uint8Array>, path: string | undefined): Promise<void> {
  if (path === undefined || path === '-') {
    return pipeline(chunks, process.stdout, { end: false }).catch((error) => {
      if (error.code !== 'EPIPE') throw error;
    });
  }
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile()) return pipeline(chunks, createWriteStream(path));
  const part = `${path}.${process.pid}.part`;
  try {
    const file = createWriteStream(part, { flush: true });
    await (path.endsWith('.gz') ? pipeline(chunks, createGzip(), file) : pipeline(chunks, file));
    await rename(part, path);
  } finally {
    await rm(part, { force: true });
  }
}
