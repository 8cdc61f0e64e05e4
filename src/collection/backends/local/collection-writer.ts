import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Logger } from 'pino';
import { hasCode, messageOf, noticePassingFault, SpinifexError } from '../../../base/errors.ts';
import { SerialQueue } from '../../../base/serial-queue.ts';
import type { Erasure } from '../../../formats/rules/erasure.ts';
import { Batch, headingOnly, mayBeTakedown } from '../../../storage/journal/batch.ts';
import { sizeOf } from '../../../storage/journal/frames.ts';
import { writeHead } from '../../../storage/journal/head.ts';
import { Journal, type Retention } from '../../../storage/journal/journal.ts';
import type { Spooled } from '../../../storage/journal/spool.ts';
import type { Survey } from '../../../storage/journal/survey.ts';
import type { LocalStore, Stoppage, Write } from '../../../storage/store.ts';
import { Eraser } from '../../erasure/eraser.ts';
import { firstOutcomeWrites, readErasures, readOutcome } from '../../erasure/records.ts';
import { abandonArrivals } from '../../files/arrivals.ts';
import { checkFormerNames } from '../../files/former-names.ts';
import { checkAliases, type Scratch } from '../../ingest/alias-cycles.ts';
import { planBatches } from '../../ingest/batch-applier.ts';
import { type Change, commitUnerased } from '../../ingest/change.ts';
import { forgetSwept } from '../../ingest/sweep.ts';
import { FORMAT_VERSION, type Format, metaWrite, readMeta } from '../../meta.ts';
import { raiseVersion } from '../../upgrade.ts';
import type { Revision } from '../backend.ts';
import { Background } from '../background.ts';
import type { OpenCollection, Recovery } from '../supervisor.ts';
import { ChangeLog } from './change-log.ts';
import { Flusher } from './flusher.ts';
import { Passes } from './passes.ts';
import { SharedFrames } from './shared-frames.ts';

const UPKEEP_MS = 60_000;

export interface WriterSetup {
  readonly store: LocalStore;
  readonly format: Format;
  readonly scratch: Scratch;
  readonly retention: Retention;
  readonly log: Logger;
  /** Whether to bring an older collection to the present format, and to build its indexes, as a server does and a command does not. */
  readonly upgrades?: boolean;
  /** Told of each failure of the disk or the store. Only `recover` tries again by itself what that left undone. */
  readonly onFailure?: (error: unknown) => void;
  /** Told whether it is a partial copy, as it opens and whenever its position in a primary's history is stored. */
  readonly onSource?: (isPartial: boolean) => Promise<void>;
}

/** Gives the changes to one collection their order: each goes to the journal, and then to the store. */
export class CollectionWriter implements OpenCollection, Recovery {
  readonly recovery: Recovery = this;
  format: Format;
  readonly store: LocalStore;
  readonly changeLog: ChangeLog;
  readonly jobs: Background;
  readonly #setup: WriterSetup;
  readonly #journal: Journal;
  readonly #flusher: Flusher;
  readonly #upkeep = setInterval(() => this.#keepUp(), UPKEEP_MS).unref();
  #applied: number;
  readonly #closing = new AbortController();
  /** Whether the journal may hold a takedown of any kind that readers cannot see. */
  #hasHiddenTakedown = false;
  readonly #queue = new SerialQueue();
  readonly #sharedFrames = new SharedFrames((takeBatches) => this.#inTurn(() => this.#appendUnerased(takeBatches())));
  readonly #passes = new Passes(this);
  /** Of the erasures in force. It is absent when they must be read again. */
  #erasing: { readonly eraser: Eraser | undefined } | undefined;

  /** Opens the journal, and replays what a crash left in it. */
  static async open(folder: string, survey: Survey, setup: WriterSetup): Promise<CollectionWriter> {
    await forgetSwept(setup.store);
    await setup.onSource?.((await readMeta(setup.store, 'source'))?.isPartial === true);
    const applied = (await readMeta(setup.store, 'applied')) ?? 0;
    const journal = await Journal.open(folder, survey);
    const writer = new CollectionWriter(setup, journal, await ChangeLog.open(folder, setup.store, journal), applied);
    // Version 0.1 kept no record of its secondaries, so it may have some.
    if (setup.upgrades && setup.format.version < FORMAT_VERSION) await writer.changeLog.demand.note();
    try {
      // The replay takes a turn like any change, so that a sweep which it starts cannot replay beside it.
      await writer.tidy(abandonArrivals);
    } catch (error) {
      await writer.#stopWork();
      throw error;
    }
    writer.#startPasses();
    return writer;
  }

  private constructor(setup: WriterSetup, journal: Journal, changeLog: ChangeLog, applied: number) {
    this.format = setup.format;
    this.store = setup.store;
    this.changeLog = changeLog;
    this.jobs = new Background(setup.log, (error) => this.reportFailure(error));
    this.#setup = setup;
    this.#journal = journal;
    this.#applied = applied;
    this.#flusher = new Flusher(this, journal, setup);
    changeLog.onDamage = (damage) => this.#flusher.onDamagedHistory(damage);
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

  /** Gives how many captures and aliases erasures left out. */
  commit(change: Change): Promise<number> {
    if ('batch' in change && onlyAddsCaptures(change.batch)) return this.#sharedFrames.add(change.batch);
    this.#sharedFrames.end();
    return this.#inTurn(async () =>
      commitUnerased(change, await this.#eraser(), async (unerased) => {
        await checkFormerNames(this.store, change.formerNames);
        await checkAliases(unerased, this.store, this.#setup.scratch);
        await ('batch' in unerased ? this.#append([unerased.batch]) : this.#adopt(unerased.spooled));
      }),
    );
  }

  async #appendUnerased(batches: readonly Uint8Array[]): Promise<number[]> {
    const eraser = await this.#eraser();
    const filtered = batches.map((batch) => eraser?.filter(batch) ?? { batch, leftOut: 0 });
    await this.#append(filtered.map(({ batch }) => batch));
    return filtered.map(({ leftOut }) => leftOut);
  }

  async #eraser(): Promise<Eraser | undefined> {
    this.#erasing ??= { eraser: Eraser.inForce(await readErasures(this.store)) };
    return this.#erasing.eraser;
  }

  /** Commits a frame, or a spool of them, that a primary has checked already. */
  replicate(frames: readonly Uint8Array[] | Spooled): Promise<void> {
    return this.#inTurn(() => ('path' in frames ? this.#adopt(frames) : this.#append(frames)));
  }

  revise(revision: Revision): Promise<void> {
    this.#sharedFrames.end();
    return this.#inTurn(async () => {
      await this.#raiseVersion();
      const heading = await revision(this.store);
      if (heading) await this.#append([headingOnly(heading)]);
    });
  }

  /** Takes a turn for work that is this copy's own, and so is not journalled. A crash may undo it. */
  tidy<T>(work: (store: LocalStore) => Promise<T>): Promise<T> {
    return this.#inTurn(() => work(this.store));
  }

  /** Runs a change after those before it, once the store holds all that they committed. */
  #inTurn<T>(change: () => Promise<T>): Promise<T> {
    return this.#queue.run(async () => {
      let before: number | undefined;
      if (this.closing.aborted) throw new SpinifexError('unavailable', 'The collection was closed');
      try {
        this.store.resume();
        await this.#catchUp();
        before = this.#journal.last;
        return await change();
      } catch (error) {
        this.reportFailure(error);
        throw before === undefined || before === this.#journal.last
          ? noticePassingFault(error)
          : committedAnyway(error);
      }
    });
  }

  /** A mistake in a request is no fault of the collection's, unless it has left the store behind the journal. */
  reportFailure(error: unknown): void {
    const failure = noticePassingFault(error);
    const isSystemError = failure instanceof Error && 'syscall' in failure;
    const isFault = isSystemError || hasCode(failure, 'damaged', 'disk-full', 'unavailable');
    if (!this.closing.aborted && (isFault || this.#applied < this.#journal.last)) this.#setup.onFailure?.(failure);
  }

  async #append(batches: readonly Uint8Array[]): Promise<void> {
    const parsed = batches.map((batch) => new Batch(batch));
    await this.#raiseVersion();
    const apply = await this.#plan(parsed);
    await this.changeLog.beginEpoch();
    this.#hasHiddenTakedown = parsed.some(({ heading }) => mayBeTakedown(heading));
    await this.#journal.append(batches, { syncsHead: this.#hasHiddenTakedown });
    this.changeLog.announce();
    await apply();
    // The history before an erasure must go, and that after it should stay, so they do not share a segment.
    if (parsed[0]?.heading.erasures) await this.#journal.seal();
    if (this.#flusher.isDue) await this.#flusher.start();
  }

  /** An older server must refuse the collection before its journal holds what that server would pass over. */
  async #raiseVersion(): Promise<void> {
    if (this.format.version >= FORMAT_VERSION) return;
    await raiseVersion(this.store);
    this.format = { ...this.format, version: FORMAT_VERSION };
  }

  async #adopt(spooled: Spooled): Promise<void> {
    await this.#raiseVersion();
    await this.changeLog.beginEpoch();
    await this.#journal.adopt(spooled);
    this.changeLog.announce();
    await this.#catchUp();
    await this.#flusher.start();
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
    const at = this.#applied + 1;
    const applyWrites = await planBatches(this.store, this.format.indexVersion, batches, { frame: at });
    return async () => {
      const source = batches.at(-1)?.heading.source;
      const { withdraw, erasures } = batches[0]?.heading ?? {};
      const arrivals = erasures ? await this.#receiveErasures(erasures, at) : [];
      await applyWrites([
        ...arrivals,
        ...(source ? [metaWrite('source', { ...source, at })] : []),
        metaWrite('applied', at),
      ]);
      // What is replaced waits for the upkeep, so that one pass serves for many files.
      if (withdraw || erasures) this.#passes.sweep();
      if (batches.some(({ heading }) => heading.action === 'delete')) this.#passes.compactRemovals();
      if (this.#setup.upgrades && batches.some(({ heading }) => heading.index)) this.#passes.index();
      this.#applied++;
      this.#flusher.noteApplied(sizeOf(batches.map(({ bytes }) => bytes)));
      if (source) await this.#setup.onSource?.(source.isPartial === true);
    };
  }

  async #receiveErasures(erasures: readonly Erasure[], frame: number): Promise<Write[]> {
    this.#erasing = undefined;
    // A secondary's sweep may be behind its primary's, and must not meet what is loaded after the erasure is lifted.
    for (const { id } of erasures.filter(({ lifted }) => lifted)) {
      const isUnswept = async (): Promise<boolean> => (await readOutcome(this.store, id)).stage === 'sweeping';
      while ((await isUnswept()) && (await this.#passes.erasures.step(this.store))) await nextTurn();
    }
    return firstOutcomeWrites(this.store, erasures, frame);
  }

  #keepUp(): void {
    this.#flusher.keepUp();
    this.#startPasses();
  }

  #startPasses(): void {
    this.#passes.sweep();
    if (!this.#setup.upgrades) return;
    this.#passes.count(() => this.#raiseVersion());
    this.#passes.index();
  }

  /** Returns false if a compaction is already running. */
  compact(): boolean {
    return this.jobs.start('compaction', async () => {
      await this.#flusher.flush();
      await this.store.compact();
    });
  }

  /** Trims the journal, whatever secondaries still want of it. Gives whether all of those frames have gone. */
  forgetHistory(throughFrame = Infinity): Promise<boolean> {
    return this.#flusher.forgetHistory(throughFrame);
  }

  /** Copies the collection, between two changes, into a new folder on the same disk. */
  checkpoint(folder: string): Promise<void> {
    return this.#inTurn(async () => {
      await this.changeLog.demand.note();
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
    await this.#passes.finished();
    await this.#queue.finished();
    await this.#flusher.finished();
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
  const { action, aliases, replacing, synced } = new Batch(batch).heading;
  return action === 'add' && aliases.length === 0 && !replacing && !synced;
}

function committedAnyway(cause: unknown): SpinifexError {
  const failure = noticePassingFault(cause);
  if (hasCode(failure, 'damaged')) return failure;
  const code = failure instanceof SpinifexError ? failure.code : 'unavailable';
  const message = `${messageOf(failure)}. The change is in the journal, and will be applied in full once that is mended`;
  return new SpinifexError(code, message, { cause });
}
