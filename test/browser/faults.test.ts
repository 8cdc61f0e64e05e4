import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { line } from '../support/lines.ts';
import { startServer } from '../support/server.ts';
import { expectAccessible, openPage } from './browser.ts';

const { page } = await openPage();

test('a WARC that the loader was refused does not hold up a stop', async () => {
  const server = await startServer(['--stop-timeout', '3600']);
  await page.goto(server.url);
  await page.locator('input[type=file]').setInputFiles('sample/herbarium.warc.gz');
  await page.getByText('The body is a WARC file').waitFor();
  expect(await server.stop()).toMatchObject({ code: 0, stderr: '' });
});

test('a damaged collection is shown with its cause', async () => {
  const first = await startServer();
  await first.post('/demo', line());
  await first.stop();
  rmSync(join(first.dir, 'demo/rocksdb/CURRENT'));
  await page.goto((await startServer([], { dir: first.dir })).url);
  await page.getByRole('cell', { name: 'damaged' }).waitFor();
  await page.getByRole('link', { name: 'demo' }).click();
  await page.getByText(/set aside.*CURRENT/).waitFor();
  await expectAccessible(page);
});
