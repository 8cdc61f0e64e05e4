// What the commands that work on a stopped server's data share.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pino } from 'pino';
import { DataDirectory } from '../collection/data-directory.ts';
import { checkFormat, newFormat } from '../collection/meta.ts';
import type { CollectionWriter } from '../collection/write/collection-writer.ts';
import { type Home, openCollection } from '../collection/write/open-collection.ts';
import { messageOf, SpinifexError } from '../errors.ts';
import { type Compression, rocksEngine } from '../store/rocksdb.ts';
import type { Reporter } from '../upkeep/migration.ts';
import { Progress } from './progress.ts';

export const MAX_OPEN_FILES = 400;

export async function homeAt(path: string, compression: Compression = 'snappy'): Promise<Home> {
  return {
    directory: new DataDirectory(resolve(path)),
    engine: await rocksEngine({
      compression,
      cacheSize: 64 * 1024 * 1024,
      maxOpenFiles: MAX_OPEN_FILES,
      readAhead: 'at once',
    }),
    retention: { seconds: Infinity, bytes: Infinity },
    log: pino(process.stderr),
  };
}

export function collectionsIn({ directory, engine }: Home): string[] {
  const names = existsSync(directory.path) ? directory.names() : [];
  const found = names.filter((name) => engine.holdsStore(directory.folderOf(name)) || directory.isOutbackCdx(name));
  if (found.length > 0) return found;
  throw new SpinifexError(
    'not-found',
    `${directory.path} is not a data directory, which has a folder for each collection`,
  );
}

/** Opens one of our collections, with its journal replayed and its withdrawn files swept. */
export async function withCollection<T>(
  home: Home,
  name: string,
  use: (collection: CollectionWriter) => Promise<T>,
): Promise<T> {
  const collection = await openCollection(home, name, newFormat(5, ''), async (_, format) =>
    checkFormat(format, format.fuzzyRules),
  );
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
      onPhase(phase, total, done) {
        progress?.stop();
        progress = new Progress(`${phase} ${name}`, 'captures', total);
        progress.advance(done);
      },
      onProgress: (captures) => progress?.advance(captures),
    };
    try {
      const report = await job(name, reporter).finally(() => progress?.stop());
      console.log(`${name}: ${report}`);
    } catch (error) {
      // Only the engine's own words say which file is damaged.
      const cause = error instanceof SpinifexError && error.code === 'corrupt' && error.cause;
      console.error(`spinifex: ${name}: ${messageOf(error)}${cause ? `. ${messageOf(cause)}` : ''}`);
      process.exitCode = 1;
    }
  }
}
