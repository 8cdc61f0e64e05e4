import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { pages } from '../support/lines.ts';
import { run } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/server.ts';
import { digestOf, warcOf } from '../support/warc.js';
import { java } from './java.ts';
import { pythonWith } from './python.ts';

const first = { url: 'http://a.test/', timestamp: '20180101000000', body: 'first'.repeat(100) };
const second = { ...first, timestamp: '20200101000000', body: 'second'.repeat(100) };
const { lines } = warcOf('a.warc.gz', [first, second, { ...first, timestamp: '20220101000000', revisits: first }]);
const server = await startServer();
await server.post('/c', [...lines, ...pages(32_000, 'many.test')]);
await server.postJson('/c/access/rules', { policyId: 2, urlPatterns: ['many.test/some/folder/of/the/site/page-31*'] });
const base = `${server.url}/c/ap/public`;
const python = join(await pythonWith('cdx-clients.txt'), 'python');
const ask = async (client, ...more) =>
  JSON.parse(await run(python, ['test/clients/cdx_clients.py', client, base, ...more]));
await java(['-version']);

test.each(['wayback', 'waybackpy', 'cdx_toolkit'])('%s lists a site over several pages', async (client) => {
  const expected = await server.rows('/c/ap/public?url=many.test/*&fl=url');
  expect(expected).toHaveLength(30_889);
  expect((await ask(client)).join()).toBe(expected.join());
});

test('warcprox finds the latest original, and only by its digest', async () => {
  const found = await ask('warcprox', `sha1:${digestOf(second.body)}`, `sha1:${digestOf(first.body)}`);
  expect(found).toEqual([{ url: 'http://a.test/', date: '2020-01-01T00:00:00Z' }, null, null, null]);
});

test('OpenWayback finds captures, lists URLs, and knows a miss', async () => {
  const printed = await java([
    'test/clients/OpenWaybackClient.java',
    base,
    'http://a.test/',
    'http://many.test/*',
    'http://new.test/',
  ]);
  const places = lines.map((line) => line.split(' ')).map((fields) => `${fields[1]} a.warc.gz ${fields[9]}`);
  expect(printed.trim().split('\n')).toEqual([...places, '100 URLs', 'not in archive']);
});

test("Heritrix takes a URL's last digest", async () => {
  expect(await java(['test/clients/HeritrixClient.java', base, 'http://a.test/', 'http://new.test/'])).toBe(
    `sha1:${digestOf(first.body)}\nunseen\n`,
  );
});

test('jwarc turns a capture that is known into a revisit', async () => {
  const folder = scratchFolder();
  const again = [
    { ...second, timestamp: '20240101000000' },
    { ...second, url: 'http://new.test/' },
  ];
  writeFileSync(join(folder, 'new.warc.gz'), warcOf('new.warc.gz', again).bytes);
  await java(['org.netpreserve.jwarc.tools.WarcTool', 'dedupe', '--cdx-server', base, join(folder, 'new.warc.gz')]);
  const deduplicated = String(gunzipSync(readFileSync(join(folder, 'new-dedup.warc.gz'))));
  expect(deduplicated.match(/(?<=WARC-Type: |WARC-Refers-To-Date: )\S+/g).sort()).toEqual([
    '2020-01-01T00:00:00Z',
    'response',
    'revisit',
  ]);
});

// It is not on Maven Central, so these are its requests, as its source makes them.
test("ukwa-heritrix's own requests write and read back", async () => {
  const write = (body) => server.post('/ukwa', body, { 'content-type': 'application/x-www-form-urlencoded' });
  await write(`- 20200101000000 http://a.test/ text/html 200 ${digestOf('a')}  - 10 0 a.warc.gz`);
  await write('- 20210101000000 http://a.test/ failure-status-code/-6 599 null http://via.test/ - 0 0 -');
  const read =
    '/ukwa?limit=100&matchType=exact&filter=!mimetype:failure-status-code.*&sort=reverse&url=http%3A%2F%2Fa.test%2F';
  expect(await server.rows(read)).toEqual([
    `test,a)/ 20200101000000 http://a.test/ text/html 200 ${digestOf('a')} - - 10 0 a.warc.gz`,
  ]);
});
