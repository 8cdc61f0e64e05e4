import { rm } from 'node:fs/promises';
import type { Logger } from 'pino';
import { messageOf, noticeFullDisk, SpinifexError } from '../../errors.ts';
import { makeFolder } from '../../journal/durable-files.ts';
import type { Engine, Store } from '../../store/store.ts';
import type { Amendment } from '../access/amendment.ts';
import { checkCollectionName, type DataDirectory, isCollectionName } from '../data-directory.ts';
import { checkFormat, type Format, type IndexVersion, metaWrite, newFormat, readMeta } from '../meta.ts';
import { checkAliases, type Scratch } from './alias-cycles.ts';
import { CollectionWriter } from './collection-writer.ts';
import type { Change, Writer } from './writer.ts';

export interface LocalWriterOptions {
  readonly directory: DataDirectory;
  readonly engine: Engine;
  /** For new collections. */
  readonly indexVersion: IndexVersion;
  /** The fingerprint of the fuzzy rules in use. */
  readonly fuzzyRules: string;
  readonly log: Logger;
}

/** Owns a data directory: opens, creates, changes and closes its collections. */
export class LocalWriter implements Writer {
  readonly #options: LocalWriterOptions;
  readonly #scratch: Scratch;
  readonly #writers = new Map<string, Promise<CollectionWriter>>();

  /** Opens every collection, so that one that cannot be served stops the start and not a later request. */
  static async start(options: LocalWriterOptions): Promise<LocalWriter> {
    const writer = new LocalWriter(options);
    await makeFolder(options.directory.path);
    try {
      for (const name of await writer.list()) await writer.open(name);
    } catch (error) {
      await writer.close();
      throw error;
    }
    await rm(options.directory.spool, { recursive: true, force: true });
    return writer;
  }

  private constructor(options: LocalWriterOptions) {
    this.#options = options;
    this.#scratch = { engine: options.engine, folder: options.directory.spool };
  }

  async list(): Promise<string[]> {
    return this.#options.directory.names().filter((name) => this.#exists(name));
  }

  #exists(name: string): boolean {
    const { directory, engine } = this.#options;
    if (this.#writers.has(name)) return true;
    return isCollectionName(name) && (engine.holdsStore(directory.folderOf(name)) || directory.isOutbackCdx(name));
  }

  async open(name: string): Promise<Format | undefined> {
    return this.#exists(name) ? (await this.#writerOf(name)).format : undefined;
  }

  async commit(name: string, change: Change): Promise<void> {
    checkCollectionName(name);
    // A load that is refused must not leave a collection behind.
    if (!this.#exists(name)) await checkAliases(change, undefined, this.#scratch);
    await (await this.#writerOf(name)).commit(change);
  }

  async amend(name: string, amendment: Amendment): Promise<number[]> {
    return (await this.#writerOf(name)).amend(amendment);
  }

  async compact(name: string): Promise<boolean> {
    return (await this.#writerOf(name)).compact();
  }

  #writerOf(name: string): Promise<CollectionWriter> {
    let writer = this.#writers.get(name);
    if (!writer) {
      writer = this.#openOrCreate(name).catch((cause) => {
        this.#writers.delete(name);
        const failure = noticeFullDisk(cause);
        const code = failure instanceof SpinifexError ? failure.code : 'unavailable';
        throw new SpinifexError(code, `Cannot open collection ${name}. ${messageOf(failure)}`, { cause });
      });
      this.#writers.set(name, writer);
    }
    return writer;
  }

  async #openOrCreate(name: string): Promise<CollectionWriter> {
    const { directory, engine, fuzzyRules, log } = this.#options;
    if (directory.isOutbackCdx(name)) throw new SpinifexError('incompatible', "It is in OutbackCDX's format");
    await makeFolder(directory.folderOf(name));
    const store = await engine.open(directory.folderOf(name));
    try {
      const format = (await readMeta(store, 'format')) ?? (await this.#initialise(store));
      checkFormat(format, fuzzyRules);
      const parts = { store, format, scratch: this.#scratch, log: log.child({ collection: name }) };
      return await CollectionWriter.open(directory.journalOf(name), parts);
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  async #initialise(store: Store): Promise<Format> {
    const format = newFormat(this.#options.indexVersion, this.#options.fuzzyRules);
    await store.write([metaWrite('format', format)]);
    await store.flush();
    return format;
  }

  async close(): Promise<void> {
    for (const opened of await Promise.allSettled(this.#writers.values())) {
      if (opened.status === 'fulfilled') await opened.value.close();
    }
  }
}
