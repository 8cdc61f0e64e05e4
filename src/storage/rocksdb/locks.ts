// Locks that the system releases when their process ends, however it ends.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { loadBinding } from './binding.ts';

const LOCK_LIST = '/proc/locks';

/** Gives a way to release the lock, or nothing if another process holds it. */
export async function tryLock(path: string, mode: 'shared' | 'exclusive'): Promise<(() => void) | undefined> {
  const { tryFileLock, fileLockRelease } = await loadBinding();
  const token = tryFileLock(path, mode === 'shared');
  return token ? () => fileLockRelease(token) : undefined;
}

/**
 * Whether another process is seen to have one of some RocksDB databases open for writing. Asking RocksDB would change
 * its files, so this reads Linux's list of locks. Elsewhere, and of another container, it sees nothing.
 */
export function isAnyDatabaseInUse(databaseFolders: readonly string[]): boolean {
  const listing = existsSync(LOCK_LIST) ? readFileSync(LOCK_LIST, 'latin1') : '';
  const locks = [...listing.matchAll(/WRITE +(-?\d+) (\S+)/g)];
  const lockedByOthers = new Set(locks.filter(([, pid]) => Number(pid) !== process.pid).map(([, , file]) => file));
  const lockFiles = databaseFolders.map((folder) => join(folder, 'LOCK')).filter((path) => existsSync(path));
  return lockFiles.some((path) => lockedByOthers.has(asListed(path)));
}

/** The list names a file by its device's major and minor numbers, in hexadecimal, and its inode. */
function asListed(path: string): string {
  const { dev, ino } = statSync(path, { bigint: true });
  const device = [(dev >> 8n) & 0xfffn, (dev & 0xffn) | ((dev >> 12n) & ~0xffn)];
  return `${device.map((part) => part.toString(16).padStart(2, '0')).join(':')}:${ino}`;
}
