import { makeFolder } from '../../journal/durable-files.ts';
import type { Engine, Store } from '../../store/store.ts';
import type { DataDirectory } from '../data-directory.ts';
import { type Format, metaWrite, readMeta } from '../meta.ts';
import { freshHistory } from './change-log.ts';
import { CollectionWriter, type WriterParts } from './collection-writer.ts';

export interface Home extends Pick<WriterParts, 'retention' | 'log'> {
  readonly directory: DataDirectory;
  readonly engine: Engine;
}

/** Opens a collection, or makes one of the format `fresh`. `check` may refuse it before its journal is replayed. */
export async function openCollection(
  { directory, engine, retention, log }: Home,
  name: string,
  fresh: Format,
  check: (store: Store, format: Format) => Promise<void>,
): Promise<CollectionWriter> {
  await makeFolder(directory.folderOf(name));
  const store = await engine.open(directory.folderOf(name));
  try {
    const stored = await readMeta(store, 'format');
    if (stored) await check(store, stored);
    else {
      await store.write([metaWrite('format', fresh), freshHistory(0)]);
      await store.flush();
    }
    const scratch = { engine, folder: directory.spool };
    const parts = { store, format: stored ?? fresh, scratch, retention, log: log.child({ collection: name }) };
    return await CollectionWriter.open(directory.journalOf(name), parts);
  } catch (error) {
    await store.close();
    throw error;
  }
}
