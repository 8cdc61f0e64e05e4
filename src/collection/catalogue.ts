import { quote, SpinifexError } from '../errors.ts';
import type { Engine } from '../store/store.ts';
import type { Canonicaliser } from '../urlkey/canonicaliser.ts';
import { Collection } from './collection.ts';
import type { DataDirectory } from './data-directory.ts';
import type { Writer } from './write/writer.ts';

export interface CatalogueParts {
  readonly directory: DataDirectory;
  readonly engine: Engine;
  readonly writer: Writer;
  readonly canonicaliser: Canonicaliser;
}

/** The collections that one thread has open. */
export class Catalogue {
  readonly #parts: CatalogueParts;
  readonly #open = new Map<string, Promise<Collection>>();

  constructor(parts: CatalogueParts) {
    this.#parts = parts;
  }

  get(name: string): Promise<Collection> {
    let collection = this.#open.get(name);
    if (!collection) {
      collection = this.#find(name);
      this.#open.set(name, collection);
      collection.catch(() => this.#open.delete(name));
    }
    return collection;
  }

  async #find(name: string): Promise<Collection> {
    const { directory, engine, writer, canonicaliser } = this.#parts;
    // The writer opens it first, so that no reader sees it before its journal has been replayed.
    const format = await writer.open(name);
    if (!format) throw new SpinifexError('not-found', `There is no collection ${quote(name)}`);
    return new Collection(name, await engine.open(directory.folderOf(name)), format, canonicaliser);
  }

  async close(): Promise<void> {
    for (const opened of await Promise.allSettled(this.#open.values())) {
      if (opened.status === 'fulfilled') await opened.value.store.close();
    }
  }
}
