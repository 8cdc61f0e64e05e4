import type { Logger } from 'pino';
import { Batch, headingOnly } from '../../codec/batch.ts';
import { messageOf, noticeFullDisk, SpinifexError } from '../../errors.ts';
import { sizeOf } from '../../journal/frames.ts';
import { Journal } from '../../journal/journal.ts';
import type { Store } from '../../store/store.ts';
import { type Amendment, changesFor } from '../access/amendment.ts';
import { type Format, metaWrite, readMeta } from '../meta.ts';
import { checkAliases, type Scratch } from './alias-cycles.ts';
import { applyBatches } from './batch-applier.ts';
import type { Change } from './writer.ts';

const MIB = 1024 * 1024;
/** Small loads that wait for their turn share a frame, and so a sync, up to this size. */
const GROUP_SIZE = 2 * MIB;
/** The store is flushed after this much of the journal, which bounds the replay after a crash. */
const FLUSH_SIZE = 32 * MIB;
const RETRY_MS = 1000;

export interface WriterParts {
  readonly store: Store;
  readonly format: Format;
  readonly scratch: Scratch;
  readonly log: Logger;
}

/** Gives the changes to one collection their order: each goes to the journal, and then to the store. */
export class CollectionWriter {
  readonly format: Format;
  readonly #parts: WriterParts;
  readonly #journal: Journal;
  #applied: number;
  #unflushedSize = 0;
  #queue: Promise<unknown> = Promise.resolve();
  /** Loads that will share the frame that is last in the queue. */
  #group: { batches: Uint8Array[]; size: number; done: Promise<void> } | undefined;
  #flushing: Promise<void> | undefined;
  #compacting: Promise<void> | undefined;
  #retry: NodeJS.Timeout | undefined;

  /** Opens the journal, and replays what a crash left in it. */
  static async open(journalFolder: string, parts: WriterParts): Promise<CollectionWriter> {
    const applied = (await readMeta(parts.store, 'applied')) ?? 0;
    const writer = new CollectionWriter(parts, await Journal.open(journalFolder, applied), applied);
    await writer.#catchUp();
    return writer;
  }

  private constructor(parts: WriterParts, journal: Journal, applied: number) {
    this.format = parts.format;
    this.#parts = parts;
    this.#journal = journal;
    this.#applied = applied;
  }

  commit(change: Change): Promise<void> {
    if ('batch' in change && onlyAddsCaptures(change.batch)) return this.#joinGroup(change.batch);
    this.#group = undefined;
    return this.#inTurn(async () => {
      await checkAliases(change, this.#parts.store, this.#parts.scratch);
      if ('batch' in change) return this.#append([change.batch]);
      await this.#journal.adopt(change.spooled);
      await this.#catchUp();
      await this.#startFlush();
    });
  }

  amend(amendment: Amendment): Promise<number[]> {
    return this.#inTurn(async () => {
      const access = await changesFor(this.#parts.store, amendment);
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
    await this.#journal.append(batches);
    await this.#apply(batches);
    if (this.#unflushedSize > FLUSH_SIZE) await this.#startFlush();
  }

  async #catchUp(): Promise<void> {
    if (this.#applied === this.#journal.last) return;
    for await (const { batches } of this.#journal.framesFrom(this.#applied + 1)) await this.#apply(batches);
  }

  async #apply(batches: readonly Uint8Array[]): Promise<void> {
    const parsed = batches.map((batch) => new Batch(batch));
    await applyBatches(this.#parts.store, this.format.indexVersion, parsed, [metaWrite('applied', this.#applied + 1)]);
    this.#applied++;
    this.#unflushedSize += sizeOf(batches);
  }

  /** A committed load can only go forward, so it is tried again until the disk has room. */
  #retryLater(): void {
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#inTurn(async () => {}).catch(() => {}), RETRY_MS).unref();
  }

  /** Moves what has been applied from memory to tables, in the background, and then lets the journal forget it. */
  async #startFlush(): Promise<void> {
    if (this.#flushing) return;
    await this.#journal.seal();
    const durable = this.#applied;
    this.#unflushedSize = 0;
    this.#flushing = this.#inBackground('flush', async () => {
      await this.#parts.store.flush();
      await this.#journal.trim(durable);
    }).finally(() => {
      this.#flushing = undefined;
    });
  }

  /** Returns false if a compaction is already running. */
  compact(): boolean {
    if (this.#compacting) return false;
    this.#compacting = this.#inBackground('compaction', async () => {
      await this.#flushing;
      await this.#inTurn(() => this.#startFlush());
      await this.#parts.store.compact();
    }).finally(() => {
      this.#compacting = undefined;
    });
    return true;
  }

  #inBackground(job: string, work: () => Promise<void>): Promise<void> {
    return work().catch((error) => this.#parts.log.error(`A ${job} failed: ${messageOf(error)}`));
  }

  /** Does not wait for a compaction, which closing the store cancels. */
  async close(): Promise<void> {
    await this.#queue;
    clearTimeout(this.#retry);
    await this.#flushing;
    await this.#startFlush();
    await this.#flushing;
    await this.#parts.store.close();
  }
}

function onlyAddsCaptures(batch: Uint8Array): boolean {
  const { action, aliases } = new Batch(batch).heading;
  return action === 'add' && aliases.length === 0;
}

function committedAnyway(cause: unknown): SpinifexError {
  const failure = noticeFullDisk(cause);
  const code = failure instanceof SpinifexError ? failure.code : 'unavailable';
  const message = `${messageOf(failure)}. The change is in the journal, and will be applied in full once that is mended`;
  return new SpinifexError(code, message, { cause });
}
