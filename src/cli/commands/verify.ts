import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command } from 'commander';
import { checkFinished, checkFormat, readMeta } from '../../collection/meta.ts';
import type { Home } from '../../collection/write/open-collection.ts';
import { SpinifexError } from '../../errors.ts';
import { readFrames } from '../../journal/frames.ts';
import { InPlaceStore } from '../../outbackcdx/in-place-store.ts';
import type { Reporter } from '../../upkeep/migration.ts';
import { verifyStore } from '../../upkeep/verify.ts';
import { collectionsIn, forEachCollection, homeAt, MAX_OPEN_FILES } from '../offline.ts';
import { count } from '../progress.ts';

const MOST_LISTED = 100;

export function defineVerify(program: Command): void {
  program
    .command('verify')
    .description(
      "Check every record of a checkpoint or a stopped server's data, ours or OutbackCDX's, changing nothing",
    )
    .argument('<data-dir>')
    .addHelpText('after', '\nExample:\n  spinifex verify /srv/checkpoints/nightly')
    .action(async (path: string) => {
      const home = await homeAt(path);
      await forEachCollection(collectionsIn(home), (name, reporter) => verify(home, name, reporter));
    });
}

async function verify({ directory, engine }: Home, name: string, reporter: Reporter): Promise<string> {
  const isInPlace = directory.isOutbackCdx(name);
  const folder = directory.folderOf(name);
  const store = await (isInPlace ? InPlaceStore.open(folder, MAX_OPEN_FILES) : engine.open(folder, true));
  try {
    const format = await readMeta(store, 'format');
    if (format) checkFormat(format, format.fuzzyRules);
    else if (!isInPlace) throw new SpinifexError('corrupt', 'It has no record of its format');
    await checkFinished(store);
    let problems = 0;
    const { captures, aliases, rules } = await verifyStore(store, isInPlace, reporter, (problem) => {
      if (problems++ < MOST_LISTED) console.error(`${name}: ${problem}`);
    });
    const pending = (await lastFrameIn(directory.journalOf(name))) - ((await readMeta(store, 'applied')) ?? 0);
    if (problems > 0) throw new SpinifexError('corrupt', `It has ${count(problems, 'bad record')}`);
    const more =
      pending > 0 ? `, as is the journal, which has ${count(pending, 'change')} to apply at the next start` : '';
    return `${count(captures, 'capture')}, ${count(aliases, 'alias')} and ${count(rules, 'rule')} are sound${more}`;
  } finally {
    await store.close();
  }
}

/** Reading a frame checks it. */
async function lastFrameIn(journal: string): Promise<number> {
  let last = 0;
  for (const name of (await readdir(journal).catch(() => [])).filter((one) => one.endsWith('.log')).sort()) {
    last = Number.parseInt(name, 10) - 1;
    for await (const _ of readFrames(join(journal, name))) last++;
  }
  return last;
}
