import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from 'pino';
import { hasCode, messageOf, noticePassingFault, SpinifexError } from '../../../base/errors.ts';
import { Batch, headingOnly } from '../../../storage/journal/batch.ts';
import { sizeOf } from '../../../storage/journal/frames.ts';
import { writeHead } from '../../../storage/journal/head.ts';
import { Journal, type Retention } from '../../../storage/journal/journal.ts';
import type { Spooled } from '../../../storage/journal/spool.ts';
import type { Survey } from '../../../storage/journal/survey.ts';
import type { LocalStore, Stoppage } from '../../../storage/store.ts';
import { type Amendment, changesFor } from '../../access/amendment.ts';
import { checkAliases, type Scratch } from '../../ingest/alias-cycles.ts';
import { planBatches } from '../../ingest/batch-applier.ts';
import type { Change } from '../../ingest/change.ts';
import { forgetSwept, sweepSome } from '../../ingest/sweep.ts';
import { type Format, metaWrite, readMeta } from '../../meta.ts';
import { Background } from '../background.ts';
import type { OpenCollection, Recovery } from '../supervisor.ts';
import { ChangeLog } from './change-log.ts';

const MIB = 1024 * 1024;
/** Small loads that wait for their turn share a frame, and so a sync, up to this size. */
const GROUP_SIZE = 2 * MIB;
/** The store is flushed after this much of the journal, which bounds the replay after a crash. */
const FLUSH_SIZE = 32 * MIB;
const UPKEEP_MS = 60_000;

export interface WriterSetup {
  readonly store: LocalStore;
  readonly format: Format;
  readonly scratch: Scratch;
  readonly retention: Retention;
  readonly log: Logger;
  /** Told of each failure of the disk or the store. Only `recover` tries again by itself what that left undone. */
  readonly onFailure?: (error: unknown) => void;
}

/** Gives the changes to one collection their order: each goes to the journal, and then to the store. */
export class CollectionWriter implements OpenCollection, Recovery {
  readonly recovery: Recovery = this;
  readonly format: Format;
  readonly store: LocalStore;
  readonly changeLog: ChangeLog;
  readonly jobs: Background;
  readonly #setup: WriterSetup;
  readonly #journal: Journal;
  readonly #upkeep = setInterval(() => this.#keepUp(), UPKEEP_MS).unref();
  #applied: number;
  /** The last frame that a crash could not undo in the store. */
  #durable: number;
  readonly #closing = new AbortController();
  /** Whether the journal may hold a change of rules, or a withdrawal, that readers cannot see. */
  #hasHiddenTakedown = false;
  #unflushedSize = 0;
  #queue: Promise<unknown> = Promise.resolve();
  /** Loads that will share the frame that is last in the queue. */
  #group: { batches: Uint8Array[]; size: number; done: Promise<void> } | undefined;

  /** Opens the journal, and replays what a crash left in it. */
  static async open(folder: string, survey: Survey, setup: WriterSetup): Promise<CollectionWriter> {
    await forgetSwept(setup.store);
    const applied = (await readMeta(setup.store, 'applied')) ?? 0;
    const journal = await Journal.open(folder, survey);
    const writer = new CollectionWriter(setup, journal, await ChangeLog.open(setup.store, journal), applied);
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

  private constructor(setup: WriterSetup, journal: Journal, changeLog: ChangeLog, applied: number) {
    this.format = setup.format;
    this.store = setup.store;
    this.changeLog = changeLog;
    this.jobs = new Background(setup.log, (error) => this.#report(error));
    changeLog.onDamage = (damage) => this.#onDamagedHistory(damage);
    this.#setup = setup;
    this.#journal = journal;
    this.#applied = this.#durable = applied;
  }

  /** The last frame that readers can see. */
  get applied(): number {
    return this.#applied;
  }

  get stoppage(): Stoppage | undefined {
    return this.store.stoppage;
  }

  get hasMoved(): boolean {
    return this.store.hasMoved;
  }

  get hasHiddenTakedown(): boolean {
    return this.#hasHiddenTakedown && this.#applied < this.#journal.last;
  }

  /** Aborted once it begins to close. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** Applies what a failure left in the journal, and throws unless a further change could be stored. */
  recover(): Promise<void> {
    return this.#inTurn(async () => {
      await this.probeDisk();
      await this.store.flush();
    });
  }

  /** Throws unless the disk would take a change now. */
  probeDisk(): Promise<void> {
    return this.#journal.probe();
  }

  /** Waits until the store holds every frame that has been committed, which after a failure it may not. */
  settle(): Promise<void> {
    return this.#inTurn(async () => {});
  }

  commit(change: Change): Promise<void> {
    if ('batch' in change && onlyAddsCaptures(change.batch)) return this.#joinGroup(change.batch);
    this.#group = undefined;
    return this.#inTurn(async () => {
      await checkAliases(change, this.store, this.#setup.scratch);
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
      if (this.closing.aborted) throw new SpinifexError('unavailable', 'The collection was closed');
      try {
        this.store.resume();
        await this.#catchUp();
        before = this.#journal.last;
        return await change();
      } catch (error) {
        this.#report(error);
        throw before === undefined || before === this.#journal.last
          ? noticePassingFault(error)
          : committedAnyway(error);
      }
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  /** A mistake in a request is no fault of the collection's, unless it has left the store behind the journal. */
  #report(error: unknown): void {
    const failure = noticePassingFault(error);
    const isSystemError = failure instanceof Error && 'syscall' in failure;
    const isFault = isSystemError || hasCode(failure, 'damaged', 'disk-full', 'unavailable');
    if (!this.closing.aborted && (isFault || this.#applied < this.#journal.last)) this.#setup.onFailure?.(failure);
  }

  async #append(batches: readonly Uint8Array[]): Promise<void> {
    const parsed = batches.map((batch) => new Batch(batch));
    const apply = await this.#plan(parsed);
    await this.changeLog.beginEpoch();
    this.#hasHiddenTakedown = parsed.some(({ heading }) => heading.access || heading.withdraw);
    await this.#journal.append(batches, { syncsHead: this.#hasHiddenTakedown });
    this.changeLog.announce();
    await apply();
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
    for await (const { batches } of this.#journal.framesFrom(this.#applied + 1)) {
      const apply = await this.#plan(batches.map((batch) => new Batch(batch)));
      await apply();
    }
  }

  /** Reads all that the next frame depends on, and gives the step that writes it. */
  async #plan(batches: readonly Batch[]): Promise<() => Promise<void>> {
    const applyWrites = await planBatches(this.store, this.format.indexVersion, batches);
    return async () => {
      const at = this.#applied + 1;
      const source = batches.at(-1)?.heading.source;
      await applyWrites([...(source ? [metaWrite('source', { ...source, at })] : []), metaWrite('applied', at)]);
      if (batches[0]?.heading.withdraw) this.#sweep();
      this.#applied++;
      this.#unflushedSize += sizeOf(batches.map(({ bytes }) => bytes));
    };
  }

  /** Until the store is flushed, a crash would need the frames that are damaged. */
  #onDamagedHistory(damage: SpinifexError): void {
    this.#setup.log.error(`${damage.message}. Secondaries that need it will copy the collection afresh`);
    this.jobs.start('trim of damaged history', () => this.forgetHistory());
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
      await this.changeLog.trim(applied, this.#setup.retention);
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
    this.jobs.start('trim', () => this.changeLog.trim(this.#durable, this.#setup.retention));
    this.#sweep();
  }

  /** Removes the captures of withdrawn files, a slice at a time between other changes. */
  #sweep(): void {
    this.jobs.start('sweep', async () => {
      while (await this.#inTurn(() => sweepSome(this.store)).catch((error) => this.#unlessClosing(error)))
        await nextTurn();
    });
  }

  #unlessClosing(error: unknown): false {
    if (this.closing.aborted) return false;
    throw error;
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
      await writeHead(folder, this.#applied);
      this.changeLog.holdFor(folder);
    });
  }

  /** The change under way is finished, and those that wait are refused. */
  async #stopWork(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#upkeep);
    this.changeLog.announce();
    await this.jobs.finished('sweep');
    await this.#queue;
    await this.jobs.finished('flush');
    await this.jobs.finished('trim');
    await this.#journal.seal().catch(() => this.#journal.close());
  }

  /**
   * Does not wait for a compaction, which closing the store cancels. If the store cannot be flushed, it is closed
   * all the same, and the journal has what it lacks.
   */
  async close(): Promise<void> {
    await this.#stopWork();
    try {
      await this.store.flush();
      await this.changeLog.trim(this.#applied, this.#setup.retention);
    } catch (error) {
      this.#setup.log.warn(`It is closed without a flush, and its journal is kept: ${messageOf(error)}`);
    }
    await this.store.close().catch((error) => this.#setup.log.warn(`It did not close cleanly: ${messageOf(error)}`));
  }

  /** Closes it and keeps all of its journal, from which a repair may yet take what the store has lost. */
  async closeDamaged(): Promise<void> {
    await this.#stopWork();
    await this.store.close().catch(() => {});
  }
}

function onlyAddsCaptures(batch: Uint8Array): boolean {
  const { action, aliases, withdraw } = new Batch(batch).heading;
  return action === 'add' && aliases.length === 0 && !withdraw;
}

function committedAnyway(cause: unknown): SpinifexError {
  const failure = noticePassingFault(cause);
  if (hasCode(failure, 'damaged')) return failure;
  const code = failure instanceof SpinifexError ? failure.code : 'unavailable';
  const message = `${messageOf(failure)}. The change is in the journal, and will be applied in full once that is mended`;
  return new SpinifexError(code, message, { cause });
}
