import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { RocksDatabase, Transaction } from '@harperfast/rocksdb-js';
import { SpinifexError } from '../../base/errors.ts';
import { quantilesBy } from '../quantiles.ts';
import {
  type Engine,
  type Key,
  type KeyRange,
  type LocalStore,
  OWN_TRAITS,
  type Scan,
  SPACES,
  type Space,
  STORE_FOLDER,
  type Stoppage,
  type Write,
} from '../store.ts';
import { loadBinding } from './binding.ts';
import { translateFailure, translateOpenFailure } from './failures.ts';
import { checkLiveFiles } from './live-files.ts';
import { ReadAhead } from './read-ahead.ts';
import type { FamilyAddress } from './reader-thread.ts';
import { releaseWithoutFlush } from './release.ts';
import { estimateIn, RAW_ENCODING, RocksScan, sizeOfFamily } from './scan.ts';

export type Compression = 'snappy' | 'zstd';

export interface RocksOptions {
  readonly compression: Compression;
  /** Bytes of table blocks kept in memory, for all collections together. */
  readonly cacheSize: number;
  /** Table files that one collection keeps open, or -1 for all. */
  readonly maxOpenFiles: number;
  /** Gives long scans a thread of their own, and says when that starts. */
  readonly readAhead?: 'at once' | 'at the first scan';
}

/** RocksDB's severity from which `resume` cannot clear an error. */
const FATAL = 3;
const MIB = 1024 * 1024;
/** Memory for writes that have not reached a table yet, for all collections together. */
const WRITE_BUFFERS = 128 * MIB;

/** Every thread makes its own engine, with the same options. The binding shares each database between them. */
export async function rocksEngine(options: RocksOptions): Promise<Engine> {
  const { RocksDatabase } = await loadBinding();
  RocksDatabase.config({
    blockCacheSize: options.cacheSize,
    writeBufferManagerSize: WRITE_BUFFERS,
    writeBufferManagerFlushPolicy: 'largestAcrossDBs',
    // There is one writer, so the locks that let commits run side by side would only take memory.
    commitThreads: 1,
    occValidation: 'serial',
  });

  const readAhead = options.readAhead ? new ReadAhead() : undefined;
  if (options.readAhead === 'at once') readAhead?.start();

  function familyOptions(space: Space): FamilyAddress['options'] {
    return {
      name: space === 'captures' ? 'default' : space,
      compression: options.compression,
      compressionForAllColumnFamilies: true,
      maxOpenFiles: options.maxOpenFiles,
      // The collection's journal is the write-ahead log.
      disableWAL: true,
      // Filters do nothing for range reads, and would double what an open table holds in memory.
      bloomFilterBitsPerKey: 0,
      writeBufferSize: 64 * MIB,
      maxWriteBufferNumber: 3,
      maxWriteBufferSizeToMaintain: 1,
      parallelismThreads: 2,
      maxLogFileSize: MIB,
    };
  }

  return {
    close: async () => readAhead?.stop(),
    async open(collectionFolder, readOnly = false) {
      if (!readOnly) mkdirSync(collectionFolder, { recursive: true });
      const path = join(collectionFolder, STORE_FOLDER);
      const opened = new Map<Space, RocksDatabase>();
      try {
        for (const space of SPACES)
          opened.set(space, RocksDatabase.open(path, { ...familyOptions(space), ...RAW_ENCODING, readOnly }));
      } catch (error) {
        for (const family of opened.values()) family.close();
        throw translateOpenFailure(error);
      }
      return new RocksStore(
        Object.fromEntries(opened) as Record<Space, RocksDatabase>,
        { path, options: { ...familyOptions('captures'), readOnly } },
        readAhead,
      );
    },
  };
}

/** One column family for each key space. */
class RocksStore implements LocalStore {
  readonly traits = OWN_TRAITS;
  readonly #families: Record<Space, RocksDatabase>;
  /** The captures' family, which also stands for the database as a whole. */
  readonly #database: RocksDatabase;
  readonly #revisions: Int32Array;
  readonly #address: FamilyAddress;
  readonly #readAhead: ReadAhead | undefined;
  #isClosed = false;

  constructor(families: Record<Space, RocksDatabase>, address: FamilyAddress, readAhead: ReadAhead | undefined) {
    this.#address = address;
    this.#readAhead = readAhead;
    this.#families = families;
    this.#database = families.captures;
    const counters = new ArrayBuffer(SPACES.length * Int32Array.BYTES_PER_ELEMENT);
    this.#revisions = new Int32Array(this.#database.getUserSharedBuffer('revisions', counters));
  }

  async get(space: Space, key: Key): Promise<Buffer | undefined> {
    this.#checkOpen();
    try {
      return this.#families[space].getBinarySync(key) as Buffer | undefined;
    } catch (error) {
      throw translateFailure(error);
    }
  }

  scan(space: Space, range: KeyRange): Scan {
    // The other thread opens the database by its path, where another may be by now.
    this.#checkOpen();
    const ahead = range.bulk && space === 'captures' ? this.#readAhead?.scan(this.#address, range) : undefined;
    return ahead ?? new RocksScan(this.#families[space], range);
  }

  #checkOpen(): void {
    if (this.#isClosed) throw new SpinifexError('unavailable', 'The collection was closed');
  }

  write(writes: readonly Write[]): Promise<void> {
    // Nothing conflicts with the one writer, but a flush during a transaction makes RocksDB ask for a retry.
    const options = { disableSnapshot: true, retryOnBusy: true };
    return this.#revising((touched) =>
      this.#database.transaction((transaction) => this.#put(writes, touched, { transaction }), options),
    );
  }

  writeEach(writes: Iterable<Write>): Promise<void> {
    return this.#revising(async (touched) => this.#put(writes, touched));
  }

  #put(writes: Iterable<Write>, touched: Set<Space>, options?: { transaction: Transaction }): void {
    let current: Space | undefined;
    let family = this.#database;
    for (const { space, key, value } of writes) {
      if (space !== current) {
        current = space;
        family = this.#families[space];
        touched.add(space);
      }
      if (value) family.putSync(key, value, options);
      else family.removeSync(key, options);
    }
  }

  async #revising(change: (touched: Set<Space>) => Promise<void>): Promise<void> {
    const touched = new Set<Space>();
    try {
      await this.#changing(() => change(touched));
    } finally {
      for (const space of touched) Atomics.add(this.#revisions, SPACES.indexOf(space), 1);
    }
  }

  flush(): Promise<void> {
    return this.#changing(() => this.#database.flush({ allowWriteStall: true }));
  }

  async compact(): Promise<void> {
    await this.flush();
    for (const space of SPACES) await this.#changing(() => this.#families[space].compact({ bottommost: true }));
  }

  checkpoint(collectionFolder: string): Promise<void> {
    return this.#changing(() => this.#database.createCheckpoint(join(collectionFolder, STORE_FOLDER)));
  }

  async #changing(change: () => Promise<void>): Promise<void> {
    this.resume();
    try {
      await change();
    } catch (error) {
      throw translateFailure(error);
    }
  }

  get stoppage(): Stoppage | undefined {
    const error = this.#isClosed ? null : this.#database.getLastError();
    if (!error?.writesDisabled) return undefined;
    return { failure: translateFailure(error), needsReopening: error.severity >= FATAL };
  }

  get isStalled(): boolean {
    return ['is-write-stopped', 'actual-delayed-write-rate'].some(
      (name) => Number(this.property(`rocksdb.${name}`)) > 0,
    );
  }

  resume(): void {
    this.#checkOpen();
    const stoppedBy = this.#database.getLastError();
    if (!stoppedBy) return;
    try {
      this.#database.resume();
      this.#database.setLastError(null);
    } catch {
      // While RocksDB is itself waiting for room, it says only that it is busy.
      const failure = translateFailure(stoppedBy);
      if (failure instanceof SpinifexError) throw failure;
      throw new SpinifexError('unavailable', 'RocksDB has stopped taking writes', { cause: stoppedBy });
    }
  }

  checkFiles(): void {
    for (const space of SPACES) checkLiveFiles(this.#address.path, this.#families[space]);
  }

  revision(space: Space): number {
    return Atomics.load(this.#revisions, SPACES.indexOf(space));
  }

  async estimateCount(space: Space): Promise<number> {
    return estimateIn(this.#families[space]);
  }

  async size(): Promise<number> {
    return SPACES.reduce((total, space) => total + sizeOfFamily(this.#families[space]), 0);
  }

  quantiles(count: number): Promise<Key[]> {
    return quantilesBy((range) => estimateIn(this.#database, range), count);
  }

  property(name: string): string | undefined {
    return this.#database.getDBProperty(name);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#readAhead?.release(this.#address.path);
    try {
      for (const space of SPACES) this.#families[space].close();
    } catch (error) {
      if (!this.#address.options.readOnly) releaseWithoutFlush(this.#database, this.#address.path);
      throw translateFailure(error);
    }
  }
}
