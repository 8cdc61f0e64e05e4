// Installs the package outside the checkout, in the ways that its users do.

import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { freePort } from '../support/ports.js';
import { eventually, launch, run } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { clientOf } from '../support/server.ts';
import { install, packTarball } from './tarball.ts';

vi.setConfig({ testTimeout: 300_000 });
const tarball = await packTarball();

test.each([
  ['locally', [], 'node_modules/.bin', 'node_modules'],
  ['globally', ['--global'], 'bin', 'lib/node_modules'],
])('the tarball, installed %s, indexes the sample and serves it and the dashboard', async (_, flags, bin, modules) => {
  const cwd = scratchFolder();
  await install(tarball, cwd, flags);
  const [command, port] = [join(cwd, bin, 'spinifex'), await freePort()];
  launch(command, ['-p', String(port)], { cwd });
  const server = clientOf(`http://127.0.0.1:${port}`);
  await eventually(() => server.get('/api/ready'));
  const warc = join(cwd, modules, 'spinifex-cdx/sample/herbarium.warc.gz');
  await run(command, ['load', `${server.url}/demo`, warc], { cwd });
  expect(await server.dump('demo')).toHaveLength(288);
  const [, script] = /<script[^>]* src="([^"]+)"/.exec(await server.get('/', { accept: 'text/html' }));
  expect((await server.send('GET', new URL(script, `${server.url}/`).pathname)).status).toBe(200);
  expect(existsSync(join(cwd, 'data/demo'))).toBe(true);
  // A link to where it was packed would be hidden from the service.
  expect(realpathSync(command).startsWith(realpathSync(cwd))).toBe(true);
});

test('npm start, in a fresh clone, installs, builds and serves', async () => {
  const [cwd, port] = [scratchFolder(), await freePort()];
  await run('cp', ['-r', 'bin', 'scripts', 'src', '.npmrc', 'package.json', 'package-lock.json', 'tsconfig.json', cwd]);
  // npm passes SIGTERM on to the server, which SIGKILL would leave running.
  launch('npm', ['start', '--', '-p', String(port)], { cwd, killSignal: 'SIGTERM' });
  const server = clientOf(`http://127.0.0.1:${port}`);
  await eventually(() => server.get('/api/ready'), 240);
  expect(await server.post('/demo', readFileSync('sample/herbarium.cdx'))).toBe('Added 288 records\n');
});
