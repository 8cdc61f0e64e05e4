// Runs the `console` examples of each page, in order, against a server that holds the sample.
import { cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { blocksIn } from '../support/manual.ts';
import { run } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { COMMAND, startServer } from '../support/server.ts';

function examplesIn(page) {
  return blocksIn(page, 'console').flatMap((block) =>
    [...block.matchAll(/^\$ ((?:.*\\\n)*.*(?:\n> .*)*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, output]) => ({
      command: command.replaceAll('\n> ', '\n'),
      output: output.trim(),
    })),
  );
}

/** An ellipsis in an example stands for text that differs from run to run. */
const patternOf = (output) =>
  new RegExp(`^${output.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll('…', '.*')}$`, 's');

const pages = ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith('.md') && examplesIn(page).length > 0,
);

test.each(pages)('the examples in %s work as printed', async (page) => {
  const cwd = scratchFolder();
  cpSync('sample', join(cwd, 'sample'), { recursive: true });
  symlinkSync(COMMAND, join(cwd, 'spinifex'));
  const server = await startServer();
  if (page !== 'README.md') await server.post('/demo', readFileSync('sample/herbarium.cdx'));
  for (const { command, output } of examplesIn(page)) {
    const script = command.replaceAll('localhost:8080', `localhost:${server.port}`);
    const printed = await run('bash', ['-o', 'pipefail', '-c', script], {
      cwd,
      env: { PATH: `${cwd}:${process.env.PATH}` },
    });
    expect
      .soft(printed.replaceAll(`localhost:${server.port}`, 'localhost:8080').replaceAll('\r', '').trim(), command)
      .toMatch(patternOf(output));
  }
});
