import { Command } from 'commander';
import { messageOf } from '../errors.ts';
import { withoutCredentials } from '../store/mongodb-failures.ts';
import { VERSION } from '../version.ts';
import { defineExport } from './commands/export.ts';
import { defineIndex } from './commands/index.ts';
import { defineLoad } from './commands/load.ts';
import { defineMigrate } from './commands/migrate.ts';
import { defineRekey } from './commands/rekey.ts';
import { defineServe } from './commands/serve.ts';
import { defineVerify } from './commands/verify.ts';
import { foldTuples } from './tuple-flags.ts';

function oneLine(message: string): string {
  return `spinifex: ${withoutCredentials(message)
    .replace(/^error: /, '')
    .trim()
    .replace(/\s*\n\s*/g, ' ')}\n`;
}

const program = new Command('spinifex')
  .description('A capture index (CDX) server for web archives. With no command, it serves.')
  .version(VERSION)
  .enablePositionalOptions()
  .configureOutput({ outputError: (message, write) => write(oneLine(message)) })
  .addHelpText('after', '\nExamples:\n  spinifex -d /srv/cdx -p 8080\n  spinifex --config spinifex.yaml');
for (const define of [defineServe, defineLoad, defineIndex, defineExport, defineMigrate, defineVerify, defineRekey])
  define(program);

try {
  const args = process.argv.slice(2);
  const isServing = !program.commands.some((command) => command.name() === args[0]);
  await program.parseAsync(isServing ? foldTuples(args, program.options) : args, { from: 'user' });
} catch (error) {
  process.stderr.write(oneLine(messageOf(error)));
  process.exitCode = 1;
}
// The threads of a server never end by themselves.
process.stdout.write('', () => process.exit());
