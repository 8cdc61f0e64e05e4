import type { SourcePosition } from '../../storage/journal/batch.ts';
import type { Spooled } from '../../storage/journal/spool.ts';
import type { Amendment } from '../access/amendment.ts';
import type { Format } from '../meta.ts';
import type { Changes, ChangesRequest } from './local/change-log.ts';
import type { CollectionHealth } from './state.ts';

/** A load or a deletion, parsed and encoded: one batch in memory, or any number on disk. */
export type Change = { readonly batch: Uint8Array } | { readonly spooled: Spooled; readonly addsAliases: boolean };

export interface CollectionStatus extends CollectionHealth {
  /** Whether it is served from OutbackCDX's own files. */
  readonly isInPlace: boolean;
  /** An estimate. */
  readonly captures: number;
  readonly bytes: number;
  /** Whether writes are being held back until compaction catches up. */
  readonly isStalled: boolean;
  readonly jobs: readonly string[];
  /** When the latest backup that `spinifex backup` verified was taken. */
  readonly lastBackup: string | null;
}

/** What any thread may ask of the one that writes. Arguments and results are plain data. */
export interface Writer {
  /** The names of the collections, sorted. */
  list(): Promise<string[]>;
  status(): Promise<CollectionStatus[]>;
  /** The collections that are not fully in service. */
  faults(): Promise<CollectionHealth[]>;
  /** Sets a collection aside for damage that a request met, and gives what to answer. The time is in milliseconds. */
  reportDamage(name: string, cause: string, requestBegan: number): Promise<string>;
  /** Readies a collection for reading, if there is one of that name. */
  open(name: string): Promise<Format | undefined>;
  /** Throws if clients may not change the collection. The answer holds until the server stops. */
  checkWritable(name: string): Promise<void>;
  /** Makes a change durable and visible, all or nothing. Creates the collection if need be. */
  commit(name: string, change: Change): Promise<void>;
  /** Changes rules or policies, all or nothing, and gives their ids. */
  amend(name: string, amendment: Amendment): Promise<number[]>;
  /** Throws if the collection may not be dropped. Its state is no obstacle. */
  checkDroppable(name: string): Promise<void>;
  drop(name: string): Promise<void>;
  /** Starts a compaction, unless one is running. */
  compact(name: string): Promise<boolean>;
  /** Copies a collection into a new temporary folder, which the caller must move or remove. */
  checkpoint(name: string): Promise<string>;
  noteBackup(name: string, time: string): Promise<void>;
  /** Throws unless the collection is one that checkpoints are made of. It need not be in service. */
  checkCheckpointable(name: string): Promise<void>;
  /** The last change that is in force. */
  position(name: string): Promise<SourcePosition>;
  changes(name: string, request: ChangesRequest): Promise<Changes>;
  forgetHistory(name: string): Promise<void>;
}
