import { SpinifexError } from '../base/errors.ts';
import type { Canonicaliser } from '../formats/urlkey/canonicaliser.ts';
import { noSuchCollection } from './backends/data-directory.ts';
import type { StoreOpener } from './backends/store-opener.ts';
import type { Writer } from './backends/writer.ts';
import { Collection } from './collection.ts';
import { NameBudget } from './file-names.ts';

export interface CatalogueSetup {
  readonly stores: StoreOpener;
  readonly writer: Writer;
  readonly canonicaliser: Canonicaliser;
}

const MOST_REMEMBERED = 10_000;

/** The collections that one thread has open. */
export class Catalogue {
  readonly #setup: CatalogueSetup;
  readonly #open = new Map<string, Promise<Collection>>();
  readonly #names = new NameBudget();
  readonly #writable = new Set<string>();
  /** The collections that may lack a takedown. */
  readonly #doubted = new Set<string>();

  constructor(setup: CatalogueSetup) {
    this.#setup = setup;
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

  /** As `get`, for a request that access rules bind. */
  getForAccessPoint(name: string): Promise<Collection> {
    if (!this.#doubted.has(name)) return this.get(name);
    const problem = `Collection ${name} cannot store changes to its rules, so access points show nothing until it can`;
    return Promise.reject(new SpinifexError('unavailable', problem));
  }

  setRulesInDoubt(name: string, inDoubt: boolean): void {
    if (inDoubt) this.#doubted.add(name);
    else this.#doubted.delete(name);
  }

  async #find(name: string): Promise<Collection> {
    const { stores, writer, canonicaliser } = this.#setup;
    // The writer opens it first, so that no reader sees it before its journal has been replayed.
    const opened = await writer.open(name);
    if (!opened) throw noSuchCollection(name);
    return new Collection(name, await stores.open(name, opened.kind), opened.format, canonicaliser, this.#names);
  }

  /** Asks the writer before a body is read, and remembers a yes. */
  async checkWritable(name: string): Promise<void> {
    if (this.#writable.has(name)) return;
    await this.#setup.writer.checkWritable(name);
    if (this.#writable.size > MOST_REMEMBERED) this.#writable.clear();
    this.#writable.add(name);
  }

  /** Requests that are reading the collection fail. */
  async forget(name: string): Promise<void> {
    const opening = this.#open.get(name);
    this.#open.delete(name);
    await (await opening?.catch(() => undefined))?.store.close();
  }

  async close(): Promise<void> {
    for (const name of [...this.#open.keys()]) await this.forget(name);
  }
}
