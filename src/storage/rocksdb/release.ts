// A database that has stopped taking writes cannot be closed, because closing flushes. The binding then holds its
// path until `destroy()` is called, which deletes whatever is there. So the files are parked beside it meanwhile.
// What was not flushed is lost to the database, and comes back from the journal.
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import type { RocksDatabase } from '@harperfast/rocksdb-js';

export function parkedPathOf(path: string): string {
  return `${path}.parked`;
}

/** Makes the binding let go of a database that failed to close, and keeps its files. No other handle may be open. */
export function releaseWithoutFlush(database: RocksDatabase, path: string): void {
  renameSync(path, parkedPathOf(path));
  try {
    try {
      // With no folder, its last try at a flush can add no table to the manifest. It shuts down, and then fails.
      database.destroy();
    } catch {
      mkdirSync(path);
      database.destroy();
    }
  } finally {
    unpark(path);
  }
}

/** Puts parked files back, as is needed after a kill. */
export function unpark(path: string): void {
  if (!existsSync(parkedPathOf(path))) return;
  rmSync(path, { recursive: true, force: true });
  renameSync(parkedPathOf(path), path);
}
