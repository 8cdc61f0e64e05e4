import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { makeFolder } from '../../base/durable-files.ts';
import { SpinifexError } from '../../base/errors.ts';
import { isAnyDatabaseInUse, tryLock } from '../../storage/rocksdb/locks.ts';
import { type DataDirectory, DRAFT_ENDING, entriesOf } from './data-directory.ts';

function refusal({ path }: DataDirectory): SpinifexError {
  return new SpinifexError('in-use', `Cannot use ${path}. Another process has it open, such as a running server`);
}

/** Keeps servers and other commands out of a data directory. Gives a way to let them in again. */
export async function lockForWriting(directory: DataDirectory): Promise<() => void> {
  const release = await tryLock(directory.lock, 'exclusive');
  if (!release) throw refusal(directory);
  return release;
}

/** OutbackCDX and version 0.1 take only RocksDB's own locks. */
export function refuseOlderServers(directory: DataDirectory): void {
  if (isAnyDatabaseInUse(directory.names().map((name) => directory.databaseOf(name)))) throw refusal(directory);
}

/** Refuses a running server's directory, and until the process ends keeps a server from starting. It makes no file. */
export async function lockForReading(directory: DataDirectory): Promise<void> {
  if (existsSync(directory.lock) && !(await tryLock(directory.lock, 'shared'))) throw refusal(directory);
  refuseOlderServers(directory);
}

/** Lets one command at a time build drafts in a directory, and clears those that a killed one has left. */
export async function lockDrafts(directory: DataDirectory): Promise<void> {
  await makeFolder(directory.incoming);
  if (!(await tryLock(join(directory.incoming, '.lock'), 'exclusive')))
    throw new SpinifexError('in-use', `Another restore or repair is writing to ${directory.path}`);
  for (const name of entriesOf(directory.incoming) ?? [])
    if (name.endsWith(DRAFT_ENDING)) await rm(join(directory.incoming, name), { recursive: true });
}
