import type { LocalBackend } from '../../collection/backends/local/local-backend.ts';
import { readGroups } from '../../collection/groups/records.ts';
import { readMeta } from '../../collection/meta.ts';
import type { ReadableStore } from '../../storage/store.ts';

export interface EarlierCollection {
  readonly name: string;
  /** The groups that it has a record of. */
  readonly groups: readonly string[];
  /** Whether it was copied from a primary. */
  readonly isCopy: boolean;
}

/** Finds what a secondary's directory held before this start. */
export class EarlierCollections {
  /** What could not be opened at this start, and has not been read since. */
  readonly unopened = new Set<string>();
  readonly #local: LocalBackend;

  constructor(local: LocalBackend) {
    this.#local = local;
  }

  /** Gives those that are open. */
  async find(): Promise<EarlierCollection[]> {
    const writers = await this.#local.writers();
    for (const name of await this.#local.names()) if (!writers.has(name)) this.unopened.add(name);
    return Promise.all([...writers].map(([name, { store }]) => describe(name, store)));
  }

  /** Gives each of the others once, when it has opened. */
  async findOpenedLate(): Promise<EarlierCollection[]> {
    const found: EarlierCollection[] = [];
    for (const name of this.unopened) {
      const collection = await this.#local
        .storeOf(name)
        .then((store) => describe(name, store))
        .catch(() => undefined);
      if (!collection) continue;
      this.unopened.delete(name);
      found.push(collection);
    }
    return found;
  }
}

async function describe(name: string, store: ReadableStore): Promise<EarlierCollection> {
  const source = await readMeta(store, 'source');
  return { name, groups: await readGroups(store), isCopy: source !== undefined };
}
