import { rm } from 'node:fs/promises';
import { makeFolder } from '../../../base/durable-files.ts';
import { noticePassingFault, SpinifexError } from '../../../base/errors.ts';
import { InPlaceStore, readOnlyRefusal } from '../../../storage/in-place/in-place-store.ts';
import type { SourcePosition } from '../../../storage/journal/batch.ts';
import type { Amendment } from '../../access/amendment.ts';
import { checkAliases } from '../../ingest/alias-cycles.ts';
import { checkFinished, checkFormat, type Format, type IndexVersion, metaWrite, newFormat } from '../../meta.ts';
import { checkCollectionName, noSuchCollection } from '../data-directory.ts';
import { lockForWriting } from '../directory-lock.ts';
import { type CollectionHealth, REMEDIES } from '../state.ts';
import { type OpenCollection, Supervisor } from '../supervisor.ts';
import type { Change, CollectionStatus, Writer } from '../writer.ts';
import { type Changes, type ChangesRequest, freshHistory } from './change-log.ts';
import { CollectionWriter } from './collection-writer.ts';
import type { Check } from './inspection.ts';
import { noteBackup, readLastBackup } from './last-backup.ts';
import { openCollection, type Workspace } from './open-collection.ts';
import { clearHalfMade, finishMoves, makeCollection, removeCollection, replaceCollection } from './placing.ts';

export interface WriterOptions extends Workspace {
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
  /** Has every thread refuse, or again allow, to show a collection at an access point. */
  doubtRules(name: string, inDoubt: boolean): Promise<void>;
}

/** Owns a data directory: opens, creates, changes and closes its collections. */
export class LocalWriter implements Writer {
  readonly options: LocalWriterOptions;
  readonly #supervisors = new Map<string, Promise<Supervisor>>();
  /** The collections that are being dropped or replaced. */
  readonly #leaving = new Set<string>();
  #isStopping = false;
  #unlock: (() => void) | undefined;

  /** Opens every collection, so that an operator's mistake stops the start and not a later request. */
  static async start(options: LocalWriterOptions): Promise<LocalWriter> {
    const writer = new LocalWriter(options);
    try {
      await writer.#start();
    } catch (error) {
      await writer.close();
      throw error;
    }
    return writer;
  }

  private constructor(options: LocalWriterOptions) {
    this.options = options;
  }

  async #start(): Promise<void> {
    const { directory, followed, log } = this.options;
    await makeFolder(directory.path);
    const found = directory.names();
    // Nothing is written to a directory that is all OutbackCDX's, so it may be read-only, or shared.
    if (found.length === 0 || !found.every((name) => directory.isOutbackCdx(name))) {
      this.#unlock = await lockForWriting(directory);
      await finishMoves(this.options);
    }
    for (const name of directory.strayFolders().filter((one) => one !== 'lost+found'))
      log.warn(`The folder ${directory.folderOf(name)} holds no collection, and is not served`);
    for (const name of directory.names()) {
      await clearHalfMade(this.options, name);
      if (this.exists(name)) await this.#supervisorOf(name);
    }
    for (const name of followed) if (this.#isOutbackCdx(name)) throw readOnlyRefusal();
    await rm(directory.spool, { recursive: true, force: true });
  }

  async list(): Promise<string[]> {
    const held = this.options.directory.names(this.#supervisors);
    // A damaged collection whose folder has been moved away is still set aside.
    const damaged = (await this.#started()).map(({ health }) => health).filter(({ state }) => state === 'damaged');
    return [...new Set([...held, ...damaged.map(({ name }) => name)])].sort();
  }

  exists(name: string): boolean {
    return this.#supervisors.has(name) || this.options.directory.holds(name);
  }

  async isDamaged(name: string): Promise<boolean> {
    return this.exists(name) && (await this.#supervisorOf(name)).health.state === 'damaged';
  }

  /** A new collection must not appear in a directory that is all OutbackCDX's. */
  #isOutbackCdx(name: string): boolean {
    const { directory } = this.options;
    const others = this.exists(name) ? [name] : [...this.#supervisors.keys()];
    return others.length > 0 && others.every((other) => directory.isOutbackCdx(other));
  }

  /** It also opens the collections that have been put in the directory since the start. */
  async #all(): Promise<Supervisor[]> {
    const all: Supervisor[] = [];
    for (const name of await this.list()) {
      const supervisor = this.exists(name) && (await this.#supervisorOf(name).catch(() => undefined));
      if (supervisor) all.push(supervisor);
    }
    return all;
  }

  async faults(): Promise<CollectionHealth[]> {
    return (await this.#all()).map(({ health }) => health).filter(({ state }) => state !== 'serving');
  }

  async status(): Promise<CollectionStatus[]> {
    const { directory } = this.options;
    const statuses: CollectionStatus[] = [];
    for (const supervisor of await this.#all()) {
      const { name } = supervisor.health;
      const lastBackup = await readLastBackup(directory.folderOf(name));
      const isInPlace = directory.isOutbackCdx(name);
      statuses.push({ ...supervisor.health, isInPlace, ...(await figuresOf(supervisor.current)), lastBackup });
    }
    return statuses;
  }

  async reportDamage(name: string, cause: string, requestBegan: number): Promise<string> {
    const supervisor = await this.#supervisors.get(name);
    return supervisor?.onDamage(new SpinifexError('damaged', cause), requestBegan).message ?? cause;
  }

  async open(name: string): Promise<Format | undefined> {
    if (this.exists(name)) return (await this.#supervisorOf(name)).collection.format;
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

  async checkCheckpointable(name: string): Promise<void> {
    if (!this.exists(name)) throw noSuchCollection(name);
    if (this.#isOutbackCdx(name)) throw readOnlyRefusal();
  }

  async noteBackup(name: string, time: string): Promise<void> {
    await this.writerOf(name);
    await noteBackup(this.options.directory.folderOf(name), time);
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

  /** A secondary may drop its copy only if that is damaged. */
  async checkDroppable(name: string): Promise<void> {
    if (!this.#isOutbackCdx(name) && (await this.isDamaged(name))) return;
    await this.checkWritable(name);
    if (this.options.followed.includes(name))
      throw new SpinifexError('forbidden', `Collection ${name} follows a primary`);
    if (!this.exists(name)) throw noSuchCollection(name);
  }

  async drop(name: string): Promise<void> {
    const { directory } = this.options;
    await this.checkDroppable(name);
    // On a full disk this fails first, and leaves the collection open.
    await makeFolder(directory.spool);
    await this.#whileClosed(name, () => removeCollection(directory, name));
  }

  /** Puts a copy in a collection's place, and gives where the old one went, if there was one. */
  replace(name: string, copy: string): Promise<string | undefined> {
    return this.#whileClosed(name, () => replaceCollection(this.options.directory, name, copy));
  }

  /** Whatever has the name afterwards is opened when it is next wanted. */
  async #whileClosed<T>(name: string, work: () => Promise<T>): Promise<T> {
    if (this.#leaving.has(name)) throw noSuchCollection(name);
    this.#leaving.add(name);
    try {
      await (await this.#supervisors.get(name)?.catch(() => undefined))?.close();
      this.#supervisors.delete(name);
      return await work();
    } finally {
      this.#leaving.delete(name);
    }
  }

  /** Given an index version, it makes the collection if there is none. */
  async writerOf(name: string, indexVersion?: IndexVersion): Promise<CollectionWriter> {
    if (!indexVersion && !this.exists(name)) throw noSuchCollection(name);
    const { collection } = await this.#supervisorOf(name, indexVersion);
    if (collection instanceof CollectionWriter) return collection;
    throw readOnlyRefusal();
  }

  async #supervisorOf(name: string, indexVersion?: IndexVersion): Promise<Supervisor> {
    if (this.#leaving.has(name))
      throw new SpinifexError('unavailable', `Collection ${name} is being dropped or replaced`);
    let supervisor = this.#supervisors.get(name);
    if (!supervisor) {
      supervisor = this.#supervise(name, indexVersion).catch((error) => {
        this.#supervisors.delete(name);
        throw noticePassingFault(error);
      });
      this.#supervisors.set(name, supervisor);
    }
    return supervisor;
  }

  async #supervise(name: string, indexVersion: IndexVersion | undefined): Promise<Supervisor> {
    const { directory, followed, fuzzyRules, log, forget, doubtRules } = this.options;
    if (indexVersion && !directory.holds(name))
      await makeCollection(this.options, name, [
        metaWrite('format', newFormat(indexVersion, fuzzyRules)),
        freshHistory(0),
      ]);
    const isFollowed = followed.includes(name);
    return Supervisor.start({
      name,
      folder: directory.databaseOf(name),
      isFollowed,
      remedy: REMEDIES[directory.isOutbackCdx(name) ? 'inPlace' : isFollowed ? 'secondary' : 'primary'],
      log,
      open: (onFailure) => this.#open(name, onFailure),
      forget: () => forget(name),
      doubtRules: (inDoubt) => doubtRules(name, inDoubt),
    });
  }

  async #open(name: string, onFailure: (error: unknown) => void): Promise<OpenCollection> {
    const { directory, fuzzyRules, indexVersion, maxOpenFiles } = this.options;
    if (directory.isOutbackCdx(name)) {
      const store = await InPlaceStore.open(directory.folderOf(name), maxOpenFiles);
      const format: Format = { ...newFormat(indexVersion, fuzzyRules), isInPlace: true };
      return { store, format, close: () => store.close() };
    }
    const check: Check = async (store, format) => {
      await checkFinished(store);
      checkFormat(format, fuzzyRules);
    };
    return openCollection(this.options, name, { check, onFailure });
  }

  async #started(): Promise<Supervisor[]> {
    const settled = await Promise.allSettled(this.#supervisors.values());
    return settled.flatMap((one) => (one.status === 'fulfilled' ? [one.value] : []));
  }

  /** Ends the long polls, which would otherwise hold up a stop. */
  async stopWaiting(): Promise<void> {
    this.#isStopping = true;
    for (const { current } of await this.#started())
      if (current instanceof CollectionWriter) current.changeLog.announce();
  }

  async close(): Promise<void> {
    for (const supervisor of await this.#started()) await supervisor.close();
    this.#unlock?.();
  }
}

type Figures = Pick<CollectionStatus, 'captures' | 'bytes' | 'isStalled' | 'jobs'>;

async function figuresOf(collection: OpenCollection | undefined): Promise<Figures> {
  if (!collection) return { captures: 0, bytes: 0, isStalled: false, jobs: [] };
  const { store } = collection;
  const isStalled = ['is-write-stopped', 'actual-delayed-write-rate'].some(
    (name) => Number(store.property(`rocksdb.${name}`)) > 0,
  );
  const jobs = collection instanceof CollectionWriter ? collection.jobs.names : [];
  const [captures, bytes] = await Promise.all([store.estimateCount('captures'), store.size()]);
  return { captures, bytes, isStalled, jobs };
}
