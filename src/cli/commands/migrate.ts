import { resolve } from 'node:path';
import type { Command } from 'commander';
import { SpinifexError } from '../../base/errors.ts';
import { FuzzyRules } from '../../formats/urlkey/fuzzy-rules.ts';
import { convertCollection } from '../../operations/migration/convert.ts';
import { copyCollection } from '../../operations/migration/copy.ts';
import type { Migration, Outcome, Target } from '../../operations/migration/migration.ts';
import type { Compression } from '../../storage/rocksdb/engine.ts';
import type { Store } from '../../storage/store.ts';
import { repeatable } from '../flags.ts';
import { type IndexLocation, locationAt } from '../index-locations.ts';
import { chosen, forEachCollection, MAX_OPEN_FILES } from '../offline.ts';
import { count, timeTaken } from '../progress.ts';
import { compressionFlag, fuzzyRulesFlag } from '../server-flags.ts';
import { nonEmpty } from '../values.ts';

interface Flags {
  readonly fuzzyRules?: string;
  readonly compression: Compression;
  readonly collection?: string[];
}

export function defineMigrate(program: Command): void {
  program
    .command('migrate')
    .description("Convert OutbackCDX's collections, or copy Spinifex's, and verify them. Run it again to resume")
    .argument('<from>', 'a data directory or a checkpoint that nothing is writing to, or a MongoDB address')
    .argument('<to>', 'a data directory, or a MongoDB address')
    .addOption(repeatable('--collection <name>', 'only this one', nonEmpty))
    .addOption(fuzzyRulesFlag())
    .addOption(compressionFlag())
    .addHelpText(
      'after',
      '\nExamples:\n  spinifex migrate /srv/outbackcdx /srv/spinifex\n  spinifex migrate /srv/spinifex mongodb://router/cdx',
    )
    .action(migrate);
}

async function migrate(from: string, to: string, { fuzzyRules, compression, collection }: Flags): Promise<void> {
  if (resolve(from) === resolve(to))
    throw new SpinifexError('bad-setting', 'Migrate into another directory. The source is left as it is');
  const [source, destination] = [await locationAt(from, compression), await locationAt(to, compression)];
  const names = chosen(await source.names(), collection, 'The source');
  const { fingerprint } = FuzzyRules.parse(fuzzyRules);
  await forEachCollection(names, async (name, reporter) => {
    const began = performance.now();
    const target = targetIn(destination, name);
    const migration: Migration = { ...reporter, target };
    const folder = source.outbackCdx(name);
    const outcome = folder
      ? convertCollection({ folder, maxOpenFiles: MAX_OPEN_FILES, fuzzyRules }, fingerprint, migration)
      : source.read(name, (store, format, version) => copyCollection(store, format, version, migration));
    return describe(await outcome.finally(target.close), began);
  });
  await Promise.all([source.close(), destination.close()]);
}

function targetIn(location: IndexLocation, name: string): Target & { close(): Promise<void> } {
  let store: Store | undefined;
  const close = async (): Promise<void> => {
    await store?.close();
    store = undefined;
  };
  return {
    close,
    discard: () => close().then(() => location.remove(name)),
    async open(firstWrites) {
      store ??= await location.open(name, firstWrites);
      return store;
    },
  };
}

function describe(outcome: Outcome, began: number): string {
  if (outcome.wasDone) return 'migrated already';
  const { captures, merged, aliases = 0, rules = 0, sequence } = outcome;
  const others =
    sequence === undefined ? '' : `, ${count(aliases, 'alias')} and ${count(rules, 'rule')} as of sequence ${sequence}`;
  const twice = merged ? `. ${count(merged, 'further record')} repeated a capture` : '';
  return `${count(captures, 'capture')}${others}, migrated and verified ${timeTaken(captures, began)}${twice}`;
}
