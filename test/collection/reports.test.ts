import { expect, test } from 'vitest';
import { line, pages } from '../support/lines.ts';
import { eventually } from '../support/processes.ts';
import { startServer } from '../support/server.ts';
import { digestOf } from '../support/warc.js';

const server = await startServer(['-t', '2']);
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

test.each([
  ['read', 50],
  ['estimated', 1100],
])('partitions that are %s cover everything once, evenly, on host boundaries', async (name, perHost) => {
  await server.post(`/${name}`, times(100, (host) => pages(perHost, `host${host}.test`)).flat());
  await server.post(`/${name}/truncate_replication`);
  const partitions = await server.json(`/${name}/partitions?count=4`);
  const sizes = await Promise.all(
    partitions.map(async (bounds) => (await server.json(`/${name}/summary?${new URLSearchParams(bounds)}`)).captures),
  );
  expect(sizes.reduce((a, b) => a + b)).toBe(100 * perHost);
  for (const size of sizes) expect(Math.abs(size / perHost - 25)).toBeLessThan(5);
  for (const { startKey } of partitions.slice(1)) expect(startKey).toMatch(/^test,host\d+$/);
});

test('one large host is cut within itself, and one URL never', async () => {
  await server.post('/host', pages(1000));
  await server.post(
    '/url',
    times(100, (offset) => line({ offset })),
  );
  expect([
    (await server.json('/host/partitions?count=5')).length,
    await server.json('/url/partitions?count=5'),
  ]).toEqual([5, [{ startKey: '', endKey: '' }]]);
});

test('each kind of trap is found, and an ordinary site has none', async () => {
  const page = (url, body = url) => line({ url: `http://${url}`, digest: digestOf(body) });
  await server.post('/traps', [
    page('loop.test/a/b/a/b/a/b/x'),
    page(`long.test/${'x'.repeat(2000)}`),
    ...times(120, (n) => page(`dates.test/diary/${2000 + n}-01-01`)),
    ...times(120, (n) => page(`shop.test/list?colour=${n}`)),
    ...times(120, (n) => page(`soft.test/${n}`, 'not found')),
    ...times(120, (n) => page(`news.test/${1900 + n}/01/01/`)),
  ]);
  const { traps } = await server.json('/traps/traps?url=*.test');
  expect(traps.map(({ host, kind, urls, examples }) => `${host} ${kind} ${urls} ${examples.length}`).sort()).toEqual([
    'dates.test calendar 120 3',
    'long.test overlong-url 1 1',
    'loop.test repeating-path 1 1',
    'shop.test parameters 120 3',
    'soft.test same-content 120 3',
  ]);
});

test('a summary stays exact in total over more hosts than it lists', async () => {
  await server.post('/hosts', [
    ...times(12_000, (n) => line({ url: `http://h${n}.test/` })),
    ...pages(7, 'www.big.test', { timestamp: '1999', status: 404 }),
  ]);
  const { captures, bytes, year, status, host } = await server.json('/hosts/summary?url=*');
  expect([captures, bytes, year[0], status[1].captures]).toEqual([
    12_007,
    1_200_700,
    { value: '1999', captures: 7, bytes: 700 },
    7,
  ]);
  expect([host.length, host[0].value, host.reduce((total, share) => total + share.captures, 0)]).toEqual([
    1001,
    'big.test',
    12_007,
  ]);
});

test('a withdrawn file is hidden at once, stays so through a crash, and can be loaded again', async () => {
  const own = await startServer();
  const bad = pages(20_000, 'a.test', { file: 'sub/bad.warc' });
  await own.post('/c', [...bad, line({ file: 'good.warc' }), line({ file: 'other.warc' })]);
  expect([await own.json('/c/files?limit=2'), await own.json('/c/files?after=other.warc')]).toEqual([
    ['good.warc', 'other.warc'],
    ['sub/bad.warc'],
  ]);
  expect((await own.send('DELETE', '/c/files/sub/bad.warc')).status).toBe(200);
  expect([(await own.dump('c')).length, await own.json('/c/files?prefix=sub')]).toEqual([2, []]);
  expect((await own.send('DELETE', '/c/files/sub/bad.warc')).status).toBe(404);
  await own.post('/c', bad.slice(0, 5));
  await own.stop('SIGKILL');
  const again = await startServer([], { dir: own.dir });
  expect(await again.dump('c')).toHaveLength(7);
  await eventually(async () => (await again.json('/c/stats')).estimatedRecordCount === 7);
});
