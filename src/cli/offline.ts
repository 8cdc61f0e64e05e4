// What the commands that work on a stopped server's data share.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pino } from 'pino';
import { hasCode, noticePassingFault, SpinifexError } from '../base/errors.ts';
import { reasonOf } from '../client/remote-collection.ts';
import { DataDirectory } from '../collection/backends/data-directory.ts';
import type { CollectionWriter } from '../collection/backends/local/collection-writer.ts';
import { openCollection } from '../collection/backends/local/open-collection.ts';
import type { Workspace } from '../collection/backends/workspace.ts';
import type { Reporter } from '../operations/migration/migration.ts';
import { type RocksOptions, rocksEngine } from '../storage/rocksdb/engine.ts';
import type { Engine } from '../storage/store.ts';
import { Progress } from './progress.ts';

export const MAX_OPEN_FILES = 400;

/** Copies of one table share their place in the cache, where a sound copy's blocks would hide another's damage. */
export const NO_CACHE = { cacheSize: 1 };

export function commandEngine(options: Partial<RocksOptions> = {}): Promise<Engine> {
  const defaults = { compression: 'snappy', cacheSize: 64 * 1024 * 1024, maxOpenFiles: MAX_OPEN_FILES } as const;
  return rocksEngine({ ...defaults, readAhead: 'at once', ...options });
}

export async function workspaceAt(path: string, options?: Partial<RocksOptions>): Promise<Workspace> {
  return {
    directory: new DataDirectory(resolve(path)),
    engine: await commandEngine(options),
    retention: { seconds: Infinity, bytes: Infinity },
    log: pino({ base: undefined }, { write: (entry) => console.error(`spinifex: ${JSON.parse(entry).msg}`) }),
  };
}

export function collectionsIn({ directory }: Workspace): string[] {
  const names = existsSync(directory.path) ? directory.names() : [];
  if (names.length > 0) return names;
  throw new SpinifexError(
    'not-found',
    `${directory.path} is not a data directory, which has a folder for each collection`,
  );
}

/** The collections that `--collection` picks, or without it all of them. */
export function chosen(names: readonly string[], wanted: readonly string[] | undefined, holder: string): string[] {
  const missing = wanted?.find((name) => !names.includes(name));
  if (missing) throw new SpinifexError('not-found', `${holder} has no collection ${missing}`);
  return [...new Set(wanted ?? names)];
}

/** Opens one of our collections, with its journal replayed and its withdrawn files swept. */
export async function withCollection<T>(
  workspace: Workspace,
  name: string,
  use: (collection: CollectionWriter) => Promise<T>,
): Promise<T> {
  const collection = await openCollection(workspace, name);
  try {
    await collection.jobs.finished('sweep');
    return await use(collection);
  } finally {
    await collection.close();
  }
}

/** Does a job for each collection, prints what it gives, and goes on past one that fails. */
export async function forEachCollection(
  names: readonly string[],
  job: (name: string, reporter: Reporter) => Promise<string>,
): Promise<void> {
  for (const name of names) {
    let progress: Progress | undefined;
    const reporter: Reporter = {
      onPhase(phase, total, done, unit = 'captures') {
        progress?.stop();
        progress = new Progress(`${phase} ${name}`, unit, total);
        progress.advance(done);
      },
      onProgress: (captures) => progress?.advance(captures),
    };
    try {
      const report = await job(name, reporter).finally(() => progress?.stop());
      console.log(`${name}: ${report}`);
    } catch (error) {
      const verdict = hasCode(error, 'damaged') ? 'It is damaged. ' : '';
      console.error(`spinifex: ${name}: ${verdict}${reasonOf(noticePassingFault(error))}`);
      process.exitCode = 1;
    }
  }
}
