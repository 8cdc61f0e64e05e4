import { rm } from 'node:fs/promises';
import { messageOf, noticeFullDisk, SpinifexError } from '../../errors.ts';
import type { SourcePosition } from '../../journal/batch.ts';
import { makeFolder, moveFolder } from '../../journal/durable-files.ts';
import { InPlaceStore, readOnlyRefusal } from '../../outbackcdx/in-place-store.ts';
import type { Amendment } from '../access/amendment.ts';
import { checkCollectionName, isCollectionName, noSuchCollection } from '../data-directory.ts';
import { checkFinished, checkFormat, type Format, type IndexVersion, newFormat } from '../meta.ts';
import { checkAliases } from './alias-cycles.ts';
import type { Changes, ChangesRequest } from './change-log.ts';
import { CollectionWriter } from './collection-writer.ts';
import { type Home, openCollection } from './open-collection.ts';
import type { Change, CollectionStatus, Writer } from './writer.ts';

export interface WriterOptions extends Home {
  /** For new collections. */
  readonly indexVersion: IndexVersion;
  /** The fingerprint of the fuzzy rules in use. */
  readonly fuzzyRules: string;
  /** Has every thread let go of a collection. */
  forget(name: string): Promise<void>;
}

export interface LocalWriterOptions extends WriterOptions {
  readonly maxOpenFiles: number;
  /** The collections that follow a primary. */
  readonly followed: readonly string[];
  readonly acceptWrites: boolean;
}

interface InPlace {
  readonly format: Format;
  readonly store: InPlaceStore;
  close(): Promise<void>;
}

/** Owns a data directory: opens, creates, changes and closes its collections. */
export class LocalWriter implements Writer {
  readonly options: LocalWriterOptions;
  readonly #open = new Map<string, Promise<CollectionWriter | InPlace>>();
  /** The collections that are being dropped or replaced. */
  readonly #leaving = new Set<string>();
  #isStopping = false;

  /** Opens every collection, so that one that cannot be served stops the start and not a later request. */
  static async start(options: LocalWriterOptions): Promise<LocalWriter> {
    const writer = new LocalWriter(options);
    await makeFolder(options.directory.path);
    try {
      for (const name of await writer.list()) await writer.open(name);
      for (const name of options.followed) if (writer.#isOutbackCdx(name)) throw readOnlyRefusal();
    } catch (error) {
      await writer.close();
      throw error;
    }
    await rm(options.directory.spool, { recursive: true, force: true });
    return writer;
  }

  private constructor(options: LocalWriterOptions) {
    this.options = options;
  }

  async list(): Promise<string[]> {
    return this.options.directory.names().filter((name) => this.exists(name));
  }

  exists(name: string): boolean {
    const { directory, engine } = this.options;
    if (this.#open.has(name)) return true;
    return isCollectionName(name) && (engine.holdsStore(directory.folderOf(name)) || directory.isOutbackCdx(name));
  }

  /** A new collection must not appear in a directory that is all OutbackCDX's. */
  #isOutbackCdx(name: string): boolean {
    const { directory } = this.options;
    const others = this.exists(name) ? [name] : [...this.#open.keys()];
    return others.length > 0 && others.every((other) => directory.isOutbackCdx(other));
  }

  async status(): Promise<CollectionStatus[]> {
    const statuses: CollectionStatus[] = [];
    for (const name of await this.list()) {
      const collection = await this.#collection(name).catch(() => undefined);
      if (!collection) continue;
      const { store } = collection;
      const property = (suffix: string): number => Number(store.property(`rocksdb.${suffix}`) ?? 0);
      const bytes = property('live-sst-files-size') + property('cur-size-all-mem-tables');
      const isStalled = property('is-write-stopped') + property('actual-delayed-write-rate') > 0;
      const jobs = collection instanceof CollectionWriter ? collection.jobs.names : [];
      statuses.push({
        name,
        isInPlace: store instanceof InPlaceStore,
        captures: await store.estimateCount('captures'),
        bytes,
        isStalled,
        jobs,
      });
    }
    return statuses;
  }

  async open(name: string): Promise<Format | undefined> {
    if (this.exists(name)) return (await this.#collection(name)).format;
    if (!this.options.followed.includes(name)) return undefined;
    throw new SpinifexError('unavailable', `Collection ${name} has not been copied from its primary yet`);
  }

  async checkWritable(name: string): Promise<void> {
    checkCollectionName(name);
    if (this.options.followed.length > 0 && !this.options.acceptWrites) {
      throw new SpinifexError(
        'forbidden',
        'This server is a secondary. Write to its primary, or start it with --accept-writes',
      );
    }
    if (this.#isOutbackCdx(name)) throw readOnlyRefusal();
  }

  async commit(name: string, change: Change): Promise<void> {
    const { engine, directory } = this.options;
    // A load that is refused must not leave a collection behind.
    if (!(await this.open(name))) await checkAliases(change, undefined, { engine, folder: directory.spool });
    await (await this.writerOf(name, this.options.indexVersion)).commit(change);
  }

  async amend(name: string, amendment: Amendment): Promise<number[]> {
    return (await this.writerOf(name)).amend(amendment);
  }

  async compact(name: string): Promise<boolean> {
    return (await this.writerOf(name)).compact();
  }

  async checkpoint(name: string): Promise<string> {
    const folder = this.options.directory.temporary();
    try {
      await (await this.writerOf(name)).checkpoint(folder);
    } catch (error) {
      await rm(folder, { recursive: true, force: true });
      throw error;
    }
    return folder;
  }

  async position(name: string): Promise<SourcePosition> {
    const { changeLog, applied } = await this.writerOf(name);
    return changeLog.positionAt(applied);
  }

  async changes(name: string, request: ChangesRequest): Promise<Changes> {
    return (await this.writerOf(name)).changeLog.changes(this.#isStopping ? { ...request, waitSeconds: 0 } : request);
  }

  async forgetHistory(name: string): Promise<void> {
    await (await this.writerOf(name)).forgetHistory();
  }

  async drop(name: string): Promise<void> {
    if (this.options.followed.includes(name))
      throw new SpinifexError('forbidden', `Collection ${name} follows a primary`);
    await this.writerOf(name);
    const old = this.options.directory.temporary();
    await this.replace(name, undefined, old);
    await rm(old, { recursive: true, force: true });
  }

  /** Puts another folder, or nothing, in a collection's place. Any that is there moves to `old`. */
  async replace(name: string, replacement: string | undefined, old: string): Promise<void> {
    const { directory, forget } = this.options;
    const collection = this.exists(name) ? await this.writerOf(name) : undefined;
    if (this.#leaving.has(name)) throw noSuchCollection(name);
    this.#leaving.add(name);
    try {
      // A store that fails to close, as on a full disk, cannot be opened again. This fails first, and leaves it open.
      await collection?.settle();
      await collection?.store.flush();
      await forget(name);
      this.#open.delete(name);
      await collection?.close();
      if (collection) await moveFolder(directory.folderOf(name), old);
      if (replacement) await moveFolder(replacement, directory.folderOf(name));
    } finally {
      this.#leaving.delete(name);
    }
  }

  /** Given an index version, it makes the collection if there is none. */
  async writerOf(name: string, indexVersion?: IndexVersion): Promise<CollectionWriter> {
    if (!indexVersion && !this.exists(name)) throw noSuchCollection(name);
    const collection = await this.#collection(name, indexVersion);
    if (collection instanceof CollectionWriter) return collection;
    throw readOnlyRefusal();
  }

  #collection(name: string, indexVersion = this.options.indexVersion): Promise<CollectionWriter | InPlace> {
    if (this.#leaving.has(name))
      return Promise.reject(new SpinifexError('unavailable', `Collection ${name} is being dropped or replaced`));
    let collection = this.#open.get(name);
    if (!collection) {
      collection = this.#openOrCreate(name, indexVersion).catch((cause) => {
        this.#open.delete(name);
        const failure = noticeFullDisk(cause);
        const code = failure instanceof SpinifexError ? failure.code : 'unavailable';
        throw new SpinifexError(code, `Cannot open collection ${name}. ${messageOf(failure)}`, { cause });
      });
      this.#open.set(name, collection);
    }
    return collection;
  }

  async #openOrCreate(name: string, indexVersion: IndexVersion): Promise<CollectionWriter | InPlace> {
    const { directory, fuzzyRules, maxOpenFiles } = this.options;
    const fresh = newFormat(indexVersion, fuzzyRules);
    if (directory.isOutbackCdx(name)) {
      const store = await InPlaceStore.open(directory.folderOf(name), maxOpenFiles);
      return { store, format: { ...fresh, isInPlace: true }, close: () => store.close() };
    }
    return openCollection(this.options, name, fresh, async (store, format) => {
      await checkFinished(store);
      checkFormat(format, fuzzyRules);
    });
  }

  async #opened(): Promise<(CollectionWriter | InPlace)[]> {
    const settled = await Promise.allSettled(this.#open.values());
    return settled.flatMap((one) => (one.status === 'fulfilled' ? [one.value] : []));
  }

  /** Ends the long polls, which would otherwise hold up a stop. */
  async stopWaiting(): Promise<void> {
    this.#isStopping = true;
    for (const collection of await this.#opened())
      if (collection instanceof CollectionWriter) collection.changeLog.announce();
  }

  async close(): Promise<void> {
    const failures: unknown[] = [];
    for (const collection of await this.#opened()) await collection.close().catch((error) => failures.push(error));
    if (failures.length > 0) throw failures[0];
  }
}
