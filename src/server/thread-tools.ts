import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import { DataDirectory } from '../collection/backends/data-directory.ts';
import { Canonicaliser } from '../formats/urlkey/canonicaliser.ts';
import { FuzzyRules } from '../formats/urlkey/fuzzy-rules.ts';
import { rocksEngine } from '../storage/rocksdb/engine.ts';
import type { Engine } from '../storage/store.ts';
import type { Settings } from './settings.ts';

/** What every thread makes for itself from the settings. */
export interface ThreadTools {
  readonly directory: DataDirectory;
  readonly engine: Engine;
  readonly canonicaliser: Canonicaliser;
  readonly log: Logger;
}

export async function toolsFor(settings: Settings): Promise<ThreadTools> {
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
