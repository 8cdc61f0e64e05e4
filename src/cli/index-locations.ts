// The two ends of a migration.

import { hash } from 'node:crypto';
import { SpinifexError } from '../base/errors.ts';
import { noSuchCollection } from '../collection/backends/data-directory.ts';
import { readOnlyRefusal } from '../collection/backends/in-place/in-place-backend.ts';
import { inspectCollection } from '../collection/backends/local/inspection.ts';
import { clearHalfMade, makeCollection, removeCollection } from '../collection/backends/local/placing.ts';
import { checkFormat, type Format, readMeta } from '../collection/meta.ts';
import { CaptureTable } from '../storage/captures/capture-table.ts';
import { withoutCredentials } from '../storage/mongodb/failures.ts';
import { Revisions } from '../storage/mongodb/revisions.ts';
import type { Compression } from '../storage/rocksdb/engine.ts';
import type { Store, Write } from '../storage/store.ts';
import { collectionsIn, withCollection, workspaceAt } from './offline.ts';

export interface IndexLocation {
  names(): Promise<string[]>;
  /** Its folder, if the collection is OutbackCDX's. */
  outbackCdx(name: string): string | undefined;
  /** `version` changes when the collection does, as far as that can be told. */
  read<T>(name: string, use: (store: Store, format: Format, version: string) => Promise<T>): Promise<T>;
  /** Makes the store if there is none, as `Target` describes. */
  open(name: string, firstWrites: readonly Write[]): Promise<Store>;
  remove(name: string): Promise<void>;
  close(): Promise<void>;
}

export async function locationAt(address: string, compression: Compression): Promise<IndexLocation> {
  if (/^mongodb(?:\+srv)?:/.test(address)) return clusterAt(address);
  const workspace = await workspaceAt(address, { compression });
  const { directory, engine } = workspace;
  return {
    names: async () => collectionsIn(workspace),
    outbackCdx: (name) => (directory.isOutbackCdx(name) ? directory.folderOf(name) : undefined),
    read: (name, use) =>
      withCollection(workspace, name, ({ store, format, changeLog }) =>
        use(store, format, JSON.stringify(changeLog.position)),
      ),
    async open(name, firstWrites) {
      if (directory.isOutbackCdx(name)) throw readOnlyRefusal();
      await clearHalfMade(workspace, name);
      if (directory.holds(name)) await inspectCollection(engine, directory.folderOf(name));
      else await makeCollection(workspace, name, firstWrites);
      return engine.open(directory.folderOf(name));
    },
    remove: (name) => removeCollection(directory, name),
    async close() {},
  };
}

async function clusterAt(address: string): Promise<IndexLocation> {
  const cluster = await (await import('../storage/mongodb/cluster.ts')).Cluster.connect(address, new Revisions());
  return {
    async names() {
      const names = await cluster.names();
      if (names.length > 0) return names;
      throw new SpinifexError('not-found', `${withoutCredentials(address)} holds no collection`);
    },
    outbackCdx: () => undefined,
    async read(name, use) {
      const store = cluster.store(name);
      const format = await readMeta(store, 'format');
      if (!format) throw noSuchCollection(name);
      checkFormat(format, format.fuzzyRules);
      // A cluster does not number its changes, so the count of its captures has to do.
      return use(store, format, `${hash('sha1', format.secret)} ${await new CaptureTable(store).estimateCount()}`);
    },
    open: (name) => cluster.create(name),
    remove: (name) => cluster.drop(name),
    close: () => cluster.close(),
  };
}
