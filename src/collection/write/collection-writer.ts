import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from 'pino';
import { messageOf, noticeFullDisk, SpinifexError } from '../../errors.ts';
import { Batch, headingOnly } from '../../journal/batch.ts';
import { sizeOf } from '../../journal/frames.ts';
import { Journal, type Retention } from '../../journal/journal.ts';
import type { Spooled } from '../../journal/spool.ts';
import type { Store } from '../../store/store.ts';
import { type Amendment, changesFor } from '../access/amendment.ts';
import { type Format, metaWrite, readMeta } from '../meta.ts';
import { checkAliases, type Scratch } from './alias-cycles.ts';
import { Background } from './background.ts';
import { applyBatches } from './batch-applier.ts';
import { ChangeLog } from './change-log.ts';
import { forgetSwept, sweepSome } from './sweep.ts';
import type { Change } from './writer.ts';

const MIB = 1024 * 1024;
/** Small loads that wait for their turn share a frame, and so a sync, up to this size. */
const GROUP_SIZE = 2 * MIB;
/** The store is flushed after this much of the journal, which bounds the replay after a crash. */
const FLUSH_SIZE = 32 * MIB;
const RETRY_MS = 1000;
const UPKEEP_MS = 60_000;

export interface WriterParts {
  readonly store: Store;
  readonly format: Format;
  readonly scratch: Scratch;
  readonly retention: Retention;
  readonly log: Logger;
}

/** Gives the changes to one collection their order: each goes to the journal, and then to the store. */
export class CollectionWriter {
  readonly format: Format;
  readonly store: Store;
  readonly changeLog: ChangeLog;
  readonly jobs: Background;
  readonly #parts: WriterParts;
  readonly #journal: Journal;
  readonly #upkeep = setInterval(() => this.#keepUp(), UPKEEP_MS).unref();
  #applied: number;
  /** The last frame that a crash could not undo in the store. */
  #durable: number;
  #isClosing = false;
  #unflushedSize = 0;
  #queue: Promise<unknown> = Promise.resolve();
  /** Loads that will share the frame that is last in the queue. */
  #group: { batches: Uint8Array[]; size: number; done: Promise<void> } | undefined;
  #retry: NodeJS.Timeout | undefined;

  /** Opens the journal, and replays what a crash left in it. */
  static async open(journalFolder: string, parts: WriterParts): Promise<CollectionWriter> {
    await forgetSwept(parts.store);
    const applied = (await readMeta(parts.store, 'applied')) ?? 0;
    const journal = await Journal.open(journalFolder, applied);
    const writer = new CollectionWriter(parts, journal, await ChangeLog.open(parts.store, journal), applied);
    try {
      // The replay takes a turn like any change, so that a sweep which it starts cannot replay beside it.
      await writer.settle();
    } catch (error) {
      await writer.#stopWork();
      throw error;
    }
    writer.#sweep();
    return writer;
  }

  private constructor(parts: WriterParts, journal: Journal, changeLog: ChangeLog, applied: number) {
    this.format = parts.format;
    this.store = parts.store;
    this.changeLog = changeLog;
    this.jobs = new Background(parts.log);
    this.#parts = parts;
    this.#journal = journal;
    this.#applied = this.#durable = applied;
  }

  /** The last frame that readers can see. */
  get applied(): number {
    return this.#applied;
  }

  /** Waits until the store holds every frame that has been committed, which after a failure it may not. */
  settle(): Promise<void> {
    return this.#inTurn(async () => {});
  }

  commit(change: Change): Promise<void> {
    if ('batch' in change && onlyAddsCaptures(change.batch)) return this.#joinGroup(change.batch);
    this.#group = undefined;
    return this.#inTurn(async () => {
      await checkAliases(change, this.store, this.#parts.scratch);
      await ('batch' in change ? this.#append([change.batch]) : this.#adopt(change.spooled));
    });
  }

  /** Commits a frame, or a spool of them, that a primary has checked already. */
  replicate(frames: readonly Uint8Array[] | Spooled): Promise<void> {
    return this.#inTurn(() => ('path' in frames ? this.#adopt(frames) : this.#append(frames)));
  }

  amend(amendment: Amendment): Promise<number[]> {
    return this.#inTurn(async () => {
      const access = await changesFor(this.store, amendment);
      if (access.length > 0) await this.#append([headingOnly({ access })]);
      return access.map(({ id }) => id);
    });
  }

  #joinGroup(batch: Uint8Array): Promise<void> {
    if (!this.#group || this.#group.size + batch.length > GROUP_SIZE) {
      const batches: Uint8Array[] = [];
      const leave = (): void => {
        if (this.#group?.batches === batches) this.#group = undefined;
      };
      const done = this.#inTurn(() => {
        leave();
        return this.#append(batches);
      });
      this.#group = { batches, size: 0, done: done.finally(leave) };
    }
    this.#group.batches.push(batch);
    this.#group.size += batch.length;
    return this.#group.done;
  }

  /** Runs a change after those before it, once the store holds all that they committed. */
  #inTurn<T>(change: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(async () => {
      let before: number | undefined;
      try {
        await this.#catchUp();
        before = this.#journal.last;
        return await change();
      } catch (error) {
        if (this.#applied < this.#journal.last) this.#retryLater();
        throw before === undefined || before === this.#journal.last ? noticeFullDisk(error) : committedAnyway(error);
      }
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  async #append(batches: readonly Uint8Array[]): Promise<void> {
    await this.changeLog.beginEpoch();
    await this.#journal.append(batches);
    this.changeLog.announce();
    await this.#apply(batches);
    if (this.#unflushedSize > FLUSH_SIZE) await this.#startFlush();
  }

  async #adopt(spooled: Spooled): Promise<void> {
    await this.changeLog.beginEpoch();
    await this.#journal.adopt(spooled);
    this.changeLog.announce();
    await this.#catchUp();
    await this.#startFlush();
  }

  async #catchUp(): Promise<void> {
    if (this.#applied === this.#journal.last) return;
    for await (const { batches } of this.#journal.framesFrom(this.#applied + 1)) await this.#apply(batches);
  }

  async #apply(batches: readonly Uint8Array[]): Promise<void> {
    const parsed = batches.map((batch) => new Batch(batch));
    const at = this.#applied + 1;
    const source = parsed.at(-1)?.heading.source;
    const marks = [...(source ? [metaWrite('source', { ...source, at })] : []), metaWrite('applied', at)];
    await applyBatches(this.store, this.format.indexVersion, parsed, marks);
    if (parsed[0]?.heading.withdraw) this.#sweep();
    this.#applied++;
    this.#unflushedSize += sizeOf(batches);
  }

  /** A committed load can only go forward, so it is tried again until the disk has room. */
  #retryLater(): void {
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.settle().catch(() => {}), RETRY_MS).unref();
  }

  /** Moves what has been applied from memory to tables, in the background, and then lets the journal forget it. */
  async #startFlush(): Promise<void> {
    if (this.jobs.names.includes('flush')) return;
    await this.#journal.seal();
    const applied = this.#applied;
    this.#unflushedSize = 0;
    this.jobs.start('flush', async () => {
      await this.store.flush();
      this.#durable = applied;
      await this.changeLog.trim(applied, this.#parts.retention);
    });
  }

  async #flush(): Promise<void> {
    await this.#inTurn(async () => {
      await this.jobs.finished('flush');
      await this.#startFlush();
    });
    await this.jobs.finished('flush');
  }

  #keepUp(): void {
    this.jobs.start('trim', () => this.changeLog.trim(this.#durable, this.#parts.retention));
    this.#sweep();
  }

  /** Removes the captures of withdrawn files, a slice at a time between other changes. */
  #sweep(): void {
    this.jobs.start('sweep', async () => {
      while (!this.#isClosing && (await this.#inTurn(() => sweepSome(this.store)))) await nextTurn();
    });
  }

  /** Returns false if a compaction is already running. */
  compact(): boolean {
    return this.jobs.start('compaction', async () => {
      await this.#flush();
      await this.store.compact();
    });
  }

  async forgetHistory(): Promise<void> {
    await this.#flush();
    await this.#journal.trim(this.#durable);
  }

  /** Copies the collection, between two changes, into a new folder on the same disk. */
  checkpoint(folder: string): Promise<void> {
    return this.#inTurn(async () => {
      await this.store.checkpoint(folder);
      this.changeLog.holdFor(folder);
    });
  }

  async #stopWork(): Promise<void> {
    this.#isClosing = true;
    clearInterval(this.#upkeep);
    this.changeLog.announce();
    await this.jobs.finished('sweep');
    await this.#queue;
    clearTimeout(this.#retry);
  }

  /** Does not wait for a compaction, which closing the store cancels. */
  async close(): Promise<void> {
    await this.#stopWork();
    await this.jobs.finished('flush');
    await this.#startFlush();
    await this.jobs.finished('flush');
    await this.store.close();
  }
}

function onlyAddsCaptures(batch: Uint8Array): boolean {
  const { action, aliases, withdraw } = new Batch(batch).heading;
  return action === 'add' && aliases.length === 0 && !withdraw;
}

function committedAnyway(cause: unknown): SpinifexError {
  const failure = noticeFullDisk(cause);
  const code = failure instanceof SpinifexError ? failure.code : 'unavailable';
  const message = `${messageOf(failure)}. The change is in the journal, and will be applied in full once that is mended`;
  return new SpinifexError(code, message, { cause });
}
