import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { line, pages } from '../support/lines.ts';
import { mockServer } from '../support/mock.ts';
import { startServer } from '../support/server.ts';
import { openPage } from './browser.ts';

// This fails if anything that only Node has can be reached.
const { outputFiles, metafile } = await build({
  entryPoints: ['src/client/index.ts'],
  bundle: true,
  platform: 'browser',
  globalName: 'spinifex',
  write: false,
  metafile: true,
});
const origin = await mockServer((_, response) =>
  response.writeHead(200, { 'content-type': 'text/html' }).end(`<script>${outputFiles[0].text}</script>`),
);
const server = await startServer(['-r', '40', '--trusted-origin', origin]);
const { page } = await openPage();
await page.goto(origin);

test('the bundle takes in no package', () => {
  expect(Object.keys(metafile.inputs).filter((path) => !path.startsWith('src/'))).toEqual([]);
});

test("a page of another origin loads a stream, follows resume keys, and reads an error's code", async () => {
  const outcome = await page.evaluate(
    async ([url, lines]) => {
      const client = new spinifex.Client(url);
      const { records } = await client.load(new Blob([lines]).stream());
      let found = 0;
      for await (const _ of client.captures({ url: '*' })) found++;
      const { code, problems } = await client.saveRule({}).catch((error) => error);
      return [records, found, code, problems.length, await client.rule(7).catch((error) => error.code)];
    },
    [`${server.url}/c`, [...pages(100), line()].join('\n')],
  );
  expect(outcome).toEqual([101, 101, 'bad-body', 2, 'not-found']);
});
