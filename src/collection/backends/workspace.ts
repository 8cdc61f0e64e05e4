import type { Logger } from 'pino';
import type { Retention } from '../../storage/journal/journal.ts';
import type { Engine } from '../../storage/store.ts';
import type { DataDirectory } from './data-directory.ts';

/** A data directory, and what it takes to work on the collections in it. */
export interface Workspace {
  readonly directory: DataDirectory;
  readonly engine: Engine;
  readonly retention: Retention;
  readonly log: Logger;
}
