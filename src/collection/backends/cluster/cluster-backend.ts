import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SpinifexError } from '../../../base/errors.ts';
import { CaptureTable } from '../../../storage/captures/capture-table.ts';
import { Batch } from '../../../storage/journal/batch.ts';
import { readFrames } from '../../../storage/journal/frames.ts';
import type { Cluster } from '../../../storage/mongodb/cluster.ts';
import { LARGEST_VALUE, type MongoStore } from '../../../storage/mongodb/mongo-store.ts';
import type { Store } from '../../../storage/store.ts';
import { type Amendment, changesFor } from '../../access/amendment.ts';
import { readFileId } from '../../file-names.ts';
import { checkAliases } from '../../ingest/alias-cycles.ts';
import { applyBatches, applyHeading } from '../../ingest/batch-applier.ts';
import type { Change } from '../../ingest/change.ts';
import { sweepSome } from '../../ingest/sweep.ts';
import { checkFinished, checkFormat, type Format, metaWrite, newFormat, readMeta } from '../../meta.ts';
import type { Backend, BackendOptions, Capability, CollectionFigures, Writes } from '../backend.ts';
import { Background } from '../background.ts';
import { isCollectionName, noSuchCollection } from '../data-directory.ts';
import type { CollectionHealth } from '../state.ts';

const POLL_MS = 200;
const DAY_MS = 86_400_000;
/** A load with more aliases than this stores them in several transactions, which have a limit of time. */
const MOST_ALIASES = 500;

const LEFT_TO_MONGODB: Partial<Record<Capability, [job: string, way: string]>> = {
  compaction: ['compaction', 'its compact command'],
  checkpoints: ['backing up', 'mongodump, or snapshots of the shards'],
  changeFeed: ['replication and backing up', 'its replica sets, change streams and mongodump'],
};

/**
 * Writes to a cluster that other servers write to as well. Captures need no order among servers.
 * What does, which is file ids, aliases and rules, is changed in exclusive transactions.
 */
export class ClusterBackend implements Backend, Writes {
  readonly kind = 'cluster';
  readonly capabilities: Backend['capabilities'] = { writes: this };
  readonly #cluster: Cluster;
  readonly #options: BackendOptions;
  readonly #formats = new Map<string, Format>();
  readonly #jobs: Background;
  readonly #polling: Promise<void>;
  #isClosing = false;

  static async start(cluster: Cluster, options: BackendOptions): Promise<ClusterBackend> {
    const backend = new ClusterBackend(cluster, options);
    try {
      for (const name of await backend.names()) backend.#sweep(name);
    } catch (error) {
      await backend.close();
      throw error;
    }
    // Other servers on this machine may be spooling in the same folder.
    const { spool } = options.directory;
    for (const name of await readdir(spool).catch(() => [])) {
      const { mtimeMs } = await stat(join(spool, name)).catch(() => ({ mtimeMs: Infinity }));
      if (Date.now() - mtimeMs > DAY_MS) await rm(join(spool, name), { recursive: true, force: true });
    }
    return backend;
  }

  private constructor(cluster: Cluster, options: BackendOptions) {
    this.#cluster = cluster;
    this.#options = options;
    this.#jobs = new Background(options.log);
    this.#polling = this.#poll();
  }

  async #poll(): Promise<void> {
    for (let wasReached = true; !this.#isClosing; await sleep(POLL_MS)) {
      const failure = await this.#cluster.poll((name) => this.#forget(name)).catch((error: Error) => error);
      if (failure && wasReached && !this.#isClosing)
        this.#options.log.error(`Cannot reach the cluster: ${messageOf(failure.cause)}`);
      wasReached = !failure;
    }
  }

  #forget(name: string): Promise<void> {
    this.#formats.delete(name);
    return this.#options.forget(name);
  }

  async names(): Promise<string[]> {
    const names = await this.#cluster.names();
    const formats = await Promise.all(
      names.map((name) => this.#formats.get(name) ?? readMeta(this.#cluster.store(name), 'format')),
    );
    return names.filter((_, index) => formats[index]);
  }

  explainLack(capability: Capability): SpinifexError {
    const [job, way] = LEFT_TO_MONGODB[capability] ?? [];
    return new SpinifexError('unsupported', `With --store, ${job} is MongoDB's job. Use ${way}`);
  }

  claims(): boolean {
    return true;
  }

  async has(name: string): Promise<boolean> {
    return (await this.open(name)) !== undefined;
  }

  /** MongoDB looks after its own files, so the only fault is that it cannot be reached, which throws. */
  async health(): Promise<CollectionHealth[]> {
    return (await this.names()).map((name) => ({ name, state: 'serving', problem: null }));
  }

  async figures(): Promise<CollectionFigures[]> {
    const figuresOf = async (health: CollectionHealth): Promise<CollectionFigures> => {
      const store = this.#cluster.store(health.name);
      const jobs = this.#jobs.names.includes(`sweep of ${health.name}`) ? ['sweep'] : [];
      const [captures, bytes] = [await new CaptureTable(store).estimateCount(), await store.size()];
      return { ...health, captures, bytes, isStalled: false, jobs, lastBackup: null };
    };
    return Promise.all((await this.health()).map(figuresOf));
  }

  async reportDamage(_name: string, cause: string): Promise<string> {
    return cause;
  }

  async open(name: string): Promise<Format | undefined> {
    if (this.#formats.has(name) || !isCollectionName(name)) return this.#formats.get(name);
    const store = this.#cluster.store(name);
    const format = await readMeta(store, 'format');
    if (!format) return undefined;
    await checkFinished(store);
    checkFormat(format, this.#options.fuzzyRules);
    this.#formats.set(name, format);
    return format;
  }

  /** Any client may write through any server. */
  async checkWritable(): Promise<void> {}

  async commit(name: string, change: Change): Promise<void> {
    const { engine, directory, indexVersion, fuzzyRules } = this.#options;
    const scratch = { engine, folder: directory.spool };
    const store = this.#cluster.store(name);
    for await (const batch of batchesOf(change)) checkSizes(batch);
    await checkAliases(change, store, scratch);
    if (!(await this.open(name))) {
      await (await this.#cluster.create(name)).exclusively(async (locked) => {
        if (!(await readMeta(locked, 'format')))
          await locked.write([metaWrite('format', newFormat(indexVersion, fuzzyRules))]);
      });
    }
    const format = (await this.open(name)) as Format;
    for await (const batch of batchesOf(change)) {
      const { aliases, withdraw } = batch.heading;
      if ('batch' in change && aliases.length <= MOST_ALIASES && (withdraw || aliases.length > 0) && batch.isSmall) {
        await store.exclusively(async (locked) => {
          await checkAliases(change, locked, scratch);
          await applyBatches(locked, format.indexVersion, [batch], []);
        });
      } else await applyInParts(store, format, batch);
      if (withdraw) this.#sweep(name);
    }
    if ((await readMeta(store, 'format'))?.secret !== format.secret)
      throw new SpinifexError('not-found', `Collection ${name} was dropped during the load`);
  }

  amend(name: string, amendment: Amendment): Promise<number[]> {
    return this.#cluster.store(name).exclusively(async (locked) => {
      const access = await changesFor(locked, amendment);
      await applyHeading(locked, { access });
      return access.map(({ id }) => id);
    });
  }

  async checkDroppable(name: string): Promise<void> {
    if (!(await this.has(name))) throw noSuchCollection(name);
  }

  async drop(name: string): Promise<void> {
    await this.#cluster.drop(name);
    await this.#forget(name);
  }

  /** Another server may still be loading under a withdrawn id, so its mark is kept for good. */
  #sweep(name: string): void {
    this.#jobs.start(`sweep of ${name}`, async () => {
      // At index version 3, a load may replace a row between its being read and its being deleted.
      while (!this.#isClosing && (await this.#cluster.store(name).atomically(sweepSome)));
    });
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    await Promise.all(this.#jobs.names.map((name) => this.#jobs.finished(name)));
    await this.#cluster.close();
    await this.#polling;
  }
}

async function* batchesOf(change: Change): AsyncGenerator<Batch> {
  if ('batch' in change) yield new Batch(change.batch);
  else
    for await (const { batches } of readFrames(change.spooled.path))
      for (const bytes of batches) yield new Batch(bytes);
}

function checkSizes(batch: Batch): void {
  const { files, fields, aliases } = batch.heading;
  let largest = [...files, ...fields, ...aliases.map(({ from, to }) => from + to)].reduce(
    (most, text) => Math.max(most, 3 * text.length),
    0,
  );
  for (const entry = batch.entries(); entry.next(); ) largest = Math.max(largest, entry.end - entry.keyStart);
  if (largest > LARGEST_VALUE)
    throw new SpinifexError('too-large', 'A line is too long for MongoDB, which holds up to 15 MiB of one');
}

/** Gives out file ids, then stores the captures, and then the aliases. */
async function applyInParts(store: MongoStore, { indexVersion }: Format, batch: Batch): Promise<void> {
  const { action, files, aliases } = batch.heading;
  const idsIn = (where: Store): Promise<(number | undefined)[]> =>
    Promise.all(files.map((file) => readFileId(where, file)));
  let ids = action === 'add' ? await idsIn(store) : undefined;
  if (ids?.includes(undefined)) {
    ids = await store.exclusively((locked) => applyHeading(locked, { files }).then(() => idsIn(locked)));
  }
  await applyBatches(store, indexVersion, [batch], [], { fileIds: ids as number[] | undefined });
  for (let at = 0; at < aliases.length; at += MOST_ALIASES) {
    await store.exclusively((locked) => applyHeading(locked, { aliases: aliases.slice(at, at + MOST_ALIASES) }));
  }
}
