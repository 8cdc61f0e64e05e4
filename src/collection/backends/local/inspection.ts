// Opening a store for writing deletes the files that its manifest does not list, and opening a journal cuts off its
// torn end. Damage could lead either to destroy data, so a collection is first looked at without changing a byte.
import { constants, existsSync } from 'node:fs';
import { access } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode, SpinifexError, systemCodeOf } from '../../../base/errors.ts';
import { type Survey, surveyJournal } from '../../../storage/journal/survey.ts';
import { inUse, notPermitted } from '../../../storage/rocksdb/failures.ts';
import { isAnyDatabaseInUse } from '../../../storage/rocksdb/locks.ts';
import { parkedPathOf } from '../../../storage/rocksdb/release.ts';
import { type Engine, type LocalStore, STORE_FOLDER, type Store } from '../../../storage/store.ts';
import { recordsOf } from '../../access/records.ts';
import { checkVersion, type Format, readMeta } from '../../meta.ts';

export interface Inspection {
  readonly format: Format;
  /** The last frame that the store holds. */
  readonly applied: number;
  readonly survey: Survey;
}

/** May refuse a collection, as one that this run must not open. */
export type Check = (store: Store, format: Format) => Promise<void>;

/** Throws unless the collection in a folder has its format, its rules and every change that was acknowledged. */
export async function inspectCollection(engine: Engine, folder: string, check?: Check): Promise<Inspection> {
  const database = join(folder, STORE_FOLDER);
  if (existsSync(parkedPathOf(database)))
    throw new SpinifexError('in-use', 'A server was killed while closing it. Start the server once to finish that');
  try {
    // RocksDB would say that a folder which it may not read holds no database.
    await access(database, constants.R_OK | constants.X_OK).catch((error) => {
      if (systemCodeOf(error) === 'EACCES') throw error;
    });
    const store = await engine.open(folder, true);
    return await inspectOpened(store, folder, check).finally(() => store.close());
  } catch (error) {
    if (systemCodeOf(error) === 'EACCES') throw notPermitted(error);
    // Files that change while they are read look damaged.
    throw hasCode(error, 'damaged') && isAnyDatabaseInUse([database]) ? inUse(error) : error;
  }
}

async function inspectOpened(store: LocalStore, folder: string, check: Check | undefined): Promise<Inspection> {
  const format = await readMeta(store, 'format');
  if (!format) throw new SpinifexError('damaged', 'It has no record of its format');
  checkVersion(format);
  store.checkFiles();
  const applied = (await readMeta(store, 'applied')) ?? 0;
  const survey = await surveyJournal(folder, applied);
  await check?.(store, format);
  for (const kind of ['p', 'r'] as const) for await (const _ of recordsOf(store, kind));
  return { format, applied, survey };
}
