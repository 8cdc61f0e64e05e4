// The two ends of a migration.
import { rm } from 'node:fs/promises';
import type { Format } from '../collection/meta.ts';
import { makeFolder } from '../journal/durable-files.ts';
import { readOnlyRefusal } from '../outbackcdx/in-place-store.ts';
import type { Store } from '../store/store.ts';
import { collectionsIn, homeAt, withCollection } from './offline.ts';

export interface Place {
  names(): Promise<string[]>;
  /** Its folder, if the collection is OutbackCDX's. */
  outbackCdx(name: string): string | undefined;
  /** `version` changes when the collection does, as far as that can be told. */
  read<T>(name: string, use: (store: Store, format: Format, version: string) => Promise<T>): Promise<T>;
  /** Makes the store if there is none. */
  open(name: string): Promise<Store>;
  remove(name: string): Promise<void>;
  close(): Promise<void>;
}

export async function placeAt(address: string, compression: 'snappy' | 'zstd'): Promise<Place> {
  const home = await homeAt(address, compression);
  const { directory, engine } = home;
  return {
    names: async () => collectionsIn(home),
    outbackCdx: (name) => (directory.isOutbackCdx(name) ? directory.folderOf(name) : undefined),
    read: (name, use) =>
      withCollection(home, name, ({ store, format, changeLog }) =>
        use(store, format, JSON.stringify(changeLog.position)),
      ),
    async open(name) {
      if (directory.isOutbackCdx(name)) throw readOnlyRefusal();
      await makeFolder(directory.folderOf(name));
      return engine.open(directory.folderOf(name));
    },
    remove: (name) => rm(directory.folderOf(name), { recursive: true }),
    async close() {},
  };
}
