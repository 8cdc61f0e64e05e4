import type { Spooled } from '../../journal/spool.ts';
import type { Amendment } from '../access/amendment.ts';
import type { Format } from '../meta.ts';

/** A load or a deletion, parsed and encoded: one batch in memory, or any number on disk. */
export type Change = { readonly batch: Uint8Array } | { readonly spooled: Spooled; readonly addsAliases: boolean };

/** What any thread may ask of the one that writes. Arguments and results are plain data. */
export interface Writer {
  /** The names of the collections, sorted. */
  list(): Promise<string[]>;
  /** Readies a collection for reading, if there is one of that name. */
  open(name: string): Promise<Format | undefined>;
  /** Makes a change durable and visible, all or nothing. Creates the collection if need be. */
  commit(name: string, change: Change): Promise<void>;
  /** Changes rules or policies, all or nothing, and gives their ids. */
  amend(name: string, amendment: Amendment): Promise<number[]>;
  /** Starts a compaction, unless one is running. */
  compact(name: string): Promise<boolean>;
}
