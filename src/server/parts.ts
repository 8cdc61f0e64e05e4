import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { DataDirectory } from '../collection/data-directory.ts';
import { rocksEngine } from '../store/rocksdb.ts';
import type { Engine } from '../store/store.ts';
import { Canonicaliser } from '../urlkey/canonicaliser.ts';
import { FuzzyRules } from '../urlkey/fuzzy-rules.ts';
import type { Settings } from './settings.ts';

/** What every thread makes for itself from the settings. */
export interface Parts {
  readonly directory: DataDirectory;
  readonly engine: Engine;
  readonly canonicaliser: Canonicaliser;
  readonly log: Logger;
}

export async function partsOf(settings: Settings): Promise<Parts> {
  const stderr = destination({ fd: 2, sync: true, maxLength: 1024 * 1024 });
  // A log that cannot be written, as on a full disk, must not stop the server.
  stderr.on('error', () => {});
  const formatters = { level: (level: string) => ({ level }) };
  return {
    directory: new DataDirectory(settings.dataDir),
    engine: await rocksEngine({ ...settings, readAhead: 'at the first scan' }),
    canonicaliser: new Canonicaliser(FuzzyRules.parse(settings.fuzzyRules)),
    log: pino({ base: undefined, timestamp: stdTimeFunctions.isoTime, formatters }, stderr),
  };
}
