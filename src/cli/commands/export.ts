import type { Command } from 'commander';
import { Client } from '../../client/client.ts';
import { EXPORT_FORMATS, type ExportFormat, exportLines } from '../../client/export.ts';
import { bytesOf } from '../../client/lines.ts';
import { reasonOf } from '../../client/remote-collection.ts';
import { writeOutput } from '../files.ts';
import { Progress } from '../progress.ts';
import { oneOf } from '../values.ts';

interface Flags {
  readonly format: ExportFormat;
  readonly url?: string;
  readonly output?: string;
}

export function defineExport(program: Command): void {
  program
    .command('export')
    .description(
      'Write a collection as an index file, sorted and keyed for pywb, or as a dump of its captures that load restores',
    )
    .argument('<collection-url>', 'may name an access point, as in http://localhost:8080/demo/ap/public')
    .option(
      '-f, --format <name>',
      'cdxj, cdx, or dump, which has the aliases but not the rules',
      oneOf(...EXPORT_FORMATS),
      'cdxj',
    )
    .option('--url <url>', 'only this URL or wildcard, such as *.example.org')
    .option('-o, --output <file>', 'instead of standard output; gzipped if it ends in .gz')
    .addHelpText(
      'after',
      '\nExamples:\n  spinifex export http://localhost:8080/demo -o index.cdxj\n  spinifex export http://localhost:8080/demo -f dump -o backup.cdxj.gz',
    )
    .action(exportCollection);
}

async function exportCollection(address: string, { format, url, output }: Flags): Promise<void> {
  const collection = new Client(address, { token: process.env.SPINIFEX_TOKEN });
  const progress = output === undefined && process.stdout.isTTY ? undefined : new Progress('Exporting', 'captures');
  try {
    await writeOutput(
      bytesOf(exportLines(collection, { format, url, onCaptures: (count) => progress?.advance(count) })),
      output,
    );
  } catch (cause) {
    throw new Error(`The export of ${collection.url} is incomplete: ${reasonOf(cause)}`, { cause });
  } finally {
    progress?.stop();
  }
  if (await hasRules(collection))
    console.error(
      `Warning: ${collection.url} has access rules. The export lacks them, and has the captures that they hide`,
    );
}

/** An access point has no such route, and its export needs no warning. */
async function hasRules(collection: Client): Promise<boolean> {
  const rules = await collection.rules({ limit: 1 }).catch(() => []);
  return Array.isArray(rules) && rules.length > 0;
}
