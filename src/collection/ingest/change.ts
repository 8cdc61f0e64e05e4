import type { Spooled } from '../../storage/journal/spool.ts';

/** A load or a deletion, parsed and encoded: one batch in memory, or any number on disk. */
export type Change = { readonly batch: Uint8Array } | { readonly spooled: Spooled; readonly addsAliases: boolean };
