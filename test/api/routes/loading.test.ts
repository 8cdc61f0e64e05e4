import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { line, pages } from '../../support/lines.ts';
import { eventually } from '../../support/processes.ts';
import { startServer } from '../../support/server.ts';

const server = await startServer(['-t', '2', '--max-load-size', '48M']);
const spooled = () => readdirSync(join(server.dir, '.spool'));

test('a large load with a bad last line stores nothing, and makes no collection', async () => {
  const { status, text: message } = await server.send('POST', '/refused', [...pages(40_000), 'junk\n'].join('\n'));
  expect([status, message]).toEqual([
    400,
    'Bad line 40001: it has 1 field ("junk"), but the lines before it have 11\n',
  ]);
  expect(await server.json('/api/collections')).not.toContain('refused');
  expect(spooled()).toEqual([]);
});

test('a client that is still sending learns of a bad first line', async () => {
  const request = server.open('POST', '/early');
  request.write(`${line({ status: 'OK' })}\n`);
  const [response] = await once(request, 'response');
  request.end(pages(60_000).join('\n'));
  expect([response.statusCode, await text(response)]).toEqual([
    400,
    expect.stringMatching(/^Bad line 1: field status/),
  ]);
});

test('an upload that is cut stores nothing', async () => {
  await server.post('/cut', [line()]);
  const socket = await server.socket('POST /cut HTTP/1.1\r\nHost: x\r\nContent-Length: 40000000\r\n\r\n');
  socket.write(`${pages(40_000).join('\n')}\n`);
  await eventually(() => spooled().length === 1);
  socket.end();
  await eventually(() => spooled().length === 0);
  expect(await server.dump('cut')).toHaveLength(1);
});

test('a large load and a large deletion apply whole, the later of two lines winning', async () => {
  const [first, ...others] = pages(40_000);
  await server.post('/large', [first, ...others, first.replace(' 200 ', ' 404 ')]);
  expect(await server.post('/large/delete', others)).toBe('Deleted 39999 records\n');
  expect(await server.dump('large', '&fl=status')).toEqual(['404']);
});

test('a cycle between the ends of a large load refuses all of it', async () => {
  await server.post('/cycle', [line()]);
  const body = ['@alias a.test b.test', ...pages(40_000), '@alias b.test a.test'].join('\n');
  expect(await server.send('POST', '/cycle', body)).toMatchObject({
    status: 400,
    text: expect.stringMatching(/cycle/),
  });
  expect([await server.dump('cycle'), await server.json('/cycle/aliases')]).toEqual([[expect.any(String)], []]);
});

test('badLines=skip counts every skipped line, and lists the first hundred', async () => {
  const report = await server.post('/skip?badLines=skip', [line(), ...Array(150).fill('junk')]);
  expect(report).toMatch(/^Added 1 records\nSkipped 150 bad lines, the first 100 being:\n {2}line 2: /);
  expect(report.trim().split('\n')).toHaveLength(102);
});

test('a line of a megabyte and a request URL of 256 KiB work', async () => {
  const [long, longer] = [256 << 10, 1 << 20].map((size) => `http://a.test/${'x'.repeat(size)}`);
  await server.post('/long', [line({ url: long }), line({ url: longer }), line({ url: `${long}y` })]);
  expect(await server.rows(`/long?fl=url&url=${long}`)).toEqual([long]);
  expect((await server.rows(`/long?fl=url&url=${long}x*`)).map((url) => url === longer)).toEqual([true]);
});

test.each([
  ['a line over 32 MiB', `${line()}\n${'x'.repeat(33 << 20)}`, /^Bad line 2: it is longer than the limit of 32 MiB/],
  ['a gzip bomb', gzipSync(Buffer.alloc(49 << 20, `#${' '.repeat(999)}\n`)), /raise --max-load-size/],
])('%s gets 413', async (_, body, message) => {
  expect(await server.send('POST', '/huge', body)).toMatchObject({ status: 413, text: expect.stringMatching(message) });
});

test('concurrent one-line loads are each visible as soon as they are acknowledged', async () => {
  const seen = await Promise.all(
    pages(200).map(async (one) => {
      await server.post('/crawl', one, { 'content-type': 'application/x-www-form-urlencoded' });
      return (await server.rows(`/crawl?url=${one.split(' ')[2]}`)).length;
    }),
  );
  expect(seen).toEqual(Array(200).fill(1));
});

test.each(['/api', '/a.b', '/..', '/%2e%2e%2fx'])('%s is refused as a collection', async (path) => {
  expect((await server.send('POST', path, line())).status).toBe(400);
});

test.each(['3', '5'])("an aliased query's row deletes its own capture at index version %s", async (version) => {
  const aliased = await startServer(['--index-version', version]);
  await aliased.post('/c', [line(), line({ url: 'http://b.test/', file: 'b.warc.gz' }), '@alias a.test b.test']);
  await aliased.post('/c/delete?recanonicalize=0', await aliased.get('/c?url=a.test&filter=url:http://a.test/'));
  expect(await aliased.dump('c', '&fl=url')).toEqual(['http://b.test/']);
});
