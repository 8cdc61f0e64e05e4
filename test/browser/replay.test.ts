import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { line } from '../support/lines.ts';
import { run } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/server.ts';
import { warcOf } from '../support/warc.js';
import { openPage } from './browser.ts';

const script = `fetch('/c', { method: 'POST', body: '${line({ url: 'http://planted.test/' })}' }).finally(() => { document.title = origin; })`;
const timestamp = '20200101000000';
const { bytes, lines } = warcOf('a.warc.gz', [
  { url: 'http://a.test/', timestamp, body: '<html><body><a href="http://a.test/next">Onwards</a></body></html>' },
  { url: 'http://a.test/next', timestamp, body: '<html><body>Arrived</body></html>' },
  { url: 'http://a.test/script', timestamp, body: `<script>${script}</script>` },
]);
const folder = scratchFolder();
writeFileSync(join(folder, 'a.warc.gz'), bytes);

/** Only the built worker is wanted, so its package is unpacked rather than installed. */
async function wabac(version = '2.27.3') {
  const cwd = resolve('.cache', `wabac-${version}`);
  if (!existsSync(join(cwd, 'package/dist/sw.js'))) {
    mkdirSync(cwd, { recursive: true });
    await run(
      'tar',
      ['-xzf', (await run('npm', ['pack', '--silent', `@webrecorder/wabac@${version}`], { cwd })).trim()],
      { cwd },
    );
  }
  return join(cwd, 'package/dist/sw.js');
}

test("an archived page's script runs in an origin of its own, and cannot write", async () => {
  const server = await startServer(['--warc-base-url', folder]);
  await server.post('/c', lines);
  const { page } = await openPage();
  await page.goto(`${server.url}/c/2020id_/http://a.test/script`);
  await expect.poll(() => page.title()).toBe('null');
  expect(await server.rows('/c?url=planted.test')).toEqual([]);
});

test('wabac.js follows a link on the public listener', async () => {
  const server = await startServer([
    '--warc-base-url',
    folder,
    '--service-worker',
    await wabac(),
    '--public-port',
    '0',
    '--public-access-point',
    'public',
  ]);
  await server.post('/c', lines);
  const { page } = await openPage();
  await page.goto(`${server.public.url}/c/2020/http://a.test/`);
  await page.frameLocator('iframe').getByText('Onwards').click();
  await page.frameLocator('iframe').getByText('Arrived').waitFor();
  expect((await server.send('GET', '/sw.js')).status).toBe(404);
});
