// A database that has stopped taking writes cannot be closed, because closing flushes. The binding then holds its
// path until `destroy()` is called, which deletes whatever is there. So the files are parked beside it meanwhile.
// What was not flushed is lost to the database, and comes back from the journal.
import { existsSync, mkdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RocksDatabase } from '@harperfast/rocksdb-js';

export function parkedPathOf(path: string): string {
  return `${path}.parked`;
}

/** Runs a step while nothing is at a database's path. Whatever was there comes back. */
export function whileParked(path: string, step: () => void): void {
  if (existsSync(path)) renameSync(path, parkedPathOf(path));
  try {
    step();
  } finally {
    unpark(path);
  }
}

/** Makes the binding let go of a database that failed to close, and keeps its files. No other handle may be open. */
export function releaseWithoutFlush(database: RocksDatabase, path: string): void {
  whileParked(path, () => {
    try {
      // With no folder, its last try at a flush can add no table to the manifest. It shuts down, and then fails.
      database.destroy();
    } catch {
      const made = mkdirSync(path, { recursive: true });
      database.destroy();
      if (made && made !== path) rmdirSync(dirname(path));
    }
  });
}

/** Puts parked files back, as is needed after a kill. */
export function unpark(path: string): void {
  if (!existsSync(parkedPathOf(path))) return;
  // Only the empty stand-in may give way. Anything else makes the rename fail.
  rmSync(join(path, 'LOCK'), { force: true });
  renameSync(parkedPathOf(path), path);
}
