// File operations that have reached the disk by the time that they return.
import { copyFile, mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';

/** Syncs a file's content, or a folder's list of names. */
export async function sync(path: string): Promise<void> {
  const handle = await open(path);
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

export async function makeFolder(path: string): Promise<void> {
  const topmost = await mkdir(path, { recursive: true });
  if (topmost === undefined) return;
  for (let folder = path; folder.length >= topmost.length; folder = dirname(folder)) await sync(dirname(folder));
}

/** Moves a synced file so that it appears whole or not at all, even onto another disk. The caller syncs the folder. */
export async function moveFile(from: string, to: string): Promise<void> {
  try {
    await rename(from, to);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
    const copy = `${to}.part`;
    try {
      await copyFile(from, copy);
      await sync(copy);
      await rename(copy, to);
    } finally {
      await rm(copy, { force: true });
    }
  }
}
