import { SpinifexError } from '../../base/errors.ts';
import { InPlaceStore } from '../../storage/in-place/in-place-store.ts';
import type { Cluster } from '../../storage/mongodb/cluster.ts';
import type { Revisions } from '../../storage/mongodb/revisions.ts';
import type { Engine, ReadableStore } from '../../storage/store.ts';
import type { BackendKind } from './backend.ts';
import type { DataDirectory } from './data-directory.ts';

export interface StoreOpenerOptions {
  readonly directory: DataDirectory;
  readonly engine: Engine;
  readonly maxOpenFiles: number;
  /** MongoDB's, if the index is there. */
  readonly clusterAddress: string | undefined;
  readonly revisions: Revisions;
}

/** The reading half of the backends. It gives a thread its own handle on a store that the writer has opened. */
export class StoreOpener {
  readonly #options: StoreOpenerOptions;
  #cluster: Promise<Cluster> | undefined;

  constructor(options: StoreOpenerOptions) {
    this.#options = options;
  }

  async open(name: string, kind: BackendKind): Promise<ReadableStore> {
    const { directory, engine, maxOpenFiles } = this.#options;
    switch (kind) {
      case 'local':
        return engine.share(directory.folderOf(name));
      case 'in-place':
        return InPlaceStore.open(directory.folderOf(name), maxOpenFiles);
      case 'cluster':
        this.#cluster ??= this.#connect();
        return (await this.#cluster).store(name);
    }
  }

  async #connect(): Promise<Cluster> {
    const { clusterAddress = '', revisions } = this.#options;
    try {
      const { Cluster } = await import('../../storage/mongodb/cluster.ts');
      return await Cluster.connect(clusterAddress, revisions);
    } catch (cause) {
      this.#cluster = undefined;
      throw new SpinifexError('unavailable', 'The cluster cannot be reached', { cause });
    }
  }
}
