import { once } from 'node:events';
import { createReadStream, openAsBlob, readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { Client, ClientError } from '../../src/client/index.ts';
import { readCdx } from '../../src/formats/read-cdx.ts';
import { startIdentity } from '../support/identity.ts';
import { DIGEST, line, pages } from '../support/lines.ts';
import { mockServer } from '../support/mock.ts';
import { startServer } from '../support/server.ts';

const SAMPLE = 'sample/herbarium.cdx';
const server = await startServer(['-r', '40']);
const clientOf = (name) => new Client(`${server.url}/${name}`);
const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

const site = clientOf('site');
await site.load(pages(100).join('\n'));
const offsets = async (query) => (await all(site.captures({ url: 'a.test/*', ...query }))).map(({ offset }) => offset);
const IN_ORDER = Array.from({ length: 100 }, (_, page) => page).sort();

test('a capture comes just as readCdx gives it', async () => {
  const client = clientOf('fields');
  const lines = [
    line({ url: 'http://a.test/é', length: '-', redirect: 'http://b.test/', robotflags: 'A' }),
    '- 20210101000000 {"url":"http://b.test/","n":1.5,"originalOffset":"7","originalFilename":"a b.warc"}',
  ].join('\n');
  await client.load(lines);
  const captures = await all(client.captures({ url: '*' }));
  expect(captures).toStrictEqual(await all(readCdx(lines)));
  expect(captures).toMatchObject([
    { urlKey: 'test,a)/%c3%a9', timestamp: '20200101000000', status: 200, digest: DIGEST, length: undefined },
    { status: undefined, originalOffset: 7, extraFields: { n: 1.5 } },
  ]);
});

test.each([
  [{}, IN_ORDER],
  [{ limit: 0 }, []],
  [{ limit: 7 }, IN_ORDER.slice(0, 7)],
  [{ limit: 90 }, IN_ORDER.slice(0, 90)],
  [{ limit: -90 }, IN_ORDER.slice(-90)],
  [{ sort: 'reverse' }, IN_ORDER.toReversed()],
  [{ filter: ['offset:9.', '!=offset:90'], limit: 2 }, [91, 92]],
])('the captures for %j are followed past the scan cap', async (query, expected) => {
  expect(await offsets(query)).toEqual(expected);
});

test('lines and resume keys survive being cut into single bytes', async () => {
  const url = await mockServer(async (request, response) => {
    const isFirst = !request.url.includes('resumeKey=');
    for (const byte of Buffer.from(isFirst ? 'k 1 {"url":"é"}\n\nKEY\n' : `k 2 {"url":"${request.url.slice(-3)}"}`)) {
      response.write(Buffer.of(byte));
      await sleep(1);
    }
    response.end();
  });
  expect(await all(new Client(`${url}/c`).captures({ url: '*' }))).toMatchObject([{ url: 'é' }, { url: 'KEY' }]);
});

test.each([
  ['string', () => readFileSync(SAMPLE, 'utf8')],
  ['bytes', () => readFileSync(SAMPLE)],
  ['blob', () => openAsBlob(SAMPLE)],
  ['node-stream', () => createReadStream(SAMPLE)],
  ['web-stream', () => Readable.toWeb(createReadStream(SAMPLE))],
])('lines can be loaded and deleted from %s', async (name, make) => {
  const client = clientOf(name);
  const onProgress = vi.fn();
  const loaded = await client.load(await make(), { onProgress });
  expect(loaded).toEqual({ records: 288, skippedLines: 0, message: 'Added 288 records' });
  expect(onProgress).toHaveBeenLastCalledWith(readFileSync(SAMPLE).length);
  expect(await all(client.captures({ url: '*' }))).toHaveLength(288);
  expect(await client.delete(await make())).toMatchObject({ records: 288 });
  expect(await all(client.captures({ url: '*' }))).toEqual([]);
});

test('a stream is read no faster than the server takes it, and an abort ends it', async () => {
  const url = await mockServer(() => {});
  let megabytes = 0;
  async function* endless() {
    for (; ; megabytes++) yield new Uint8Array(2 ** 20);
  }
  const error = await failureOf(new Client(`${url}/c`).load(endless(), { signal: AbortSignal.timeout(1000) }));
  expect(error.name).toBe('TimeoutError');
  expect(megabytes).toBeLessThan(64);
});

test('a bad line refuses a load while it is still being sent, unless it may be skipped', async () => {
  async function* endless() {
    yield Buffer.from(`${line()}\njunk\n`);
    for (const more = Buffer.from(`${pages(1000).join('\n')}\n`); ; ) yield more;
  }
  const error = await failureOf(clientOf('bad').load(endless()));
  expect(error).toBeInstanceOf(ClientError);
  expect(error).toMatchObject({ status: 400, code: 'bad-line', message: expect.stringMatching(/^Bad line 2/) });
  const skipping = await clientOf('bad').load(`junk\n${line()}`, { skipBadLines: true });
  expect(skipping).toMatchObject({ records: 1, skippedLines: 1 });
});

test('a stream that fails stores nothing, and its own error comes back', async () => {
  const fault = new Error('The tape broke');
  async function* breaking() {
    yield Buffer.from(`${line()}\n`);
    throw fault;
  }
  expect(await failureOf(clientOf('broken').load(breaking()))).toBe(fault);
  expect(await failureOf(clientOf('broken').policies())).toMatchObject({ status: 404, code: 'not-found' });
});

test('aliases are listed past the end of a page, each once', async () => {
  const client = clientOf('aliases');
  await client.load(Array.from({ length: 10_001 }, (_, n) => `@alias a.test/${n} b.test/${n}\n`).join(''));
  const aliases = await all(client.aliases());
  expect([aliases.length, aliases[0]]).toEqual([10_001, { alias: 'test,a)/0', target: 'test,b)/0' }]);
});

test('rules and policies are made, changed and deleted, and take effect', async () => {
  const client = clientOf('ruled');
  await client.load(line());
  const seenAt = async (point) => (await all(clientOf(`ruled/ap/${point}`).captures({ url: 'a.test' }))).length;
  const policyId = await client.savePolicy({ name: 'On site', accessPoints: ['onsite'] });
  const id = await client.saveRule({ policyId, urlPatterns: ['*.a.test'] });
  expect([await seenAt('public'), await seenAt('onsite')]).toEqual([0, 1]);
  expect(await all(client.captures({ url: 'a.test', accesspoint: 'public' }))).toEqual([]);
  expect(await client.saveRule({ ...(await client.rule(id)), reason: 'Asked' })).toBe(id);
  expect(await client.rules({ search: 'asked' })).toMatchObject([{ id, policyId }]);
  expect(await client.savePolicy({ id: policyId, name: 'Here' })).toBe(policyId);
  expect(await client.policies()).toContainEqual({ id: policyId, name: 'Here', accessPoints: [] });
  await client.deleteRule(id);
  expect(await seenAt('public')).toBe(1);
  expect(await failureOf(client.rule(id))).toMatchObject({ status: 404, code: 'not-found' });
  expect(await failureOf(client.saveRule({ policyId }))).toMatchObject({
    status: 400,
    code: 'bad-body',
    message: 'Rule 1: it needs at least one URL pattern',
    problems: [{ patternIndex: -1 }],
  });
});

test('a token is sent', async () => {
  const identity = await startIdentity();
  const url = `${(await startServer(identity.flags)).url}/c`;
  const { authorization } = await identity.sign({ roles: ['index_edit'] });
  expect(await failureOf(new Client(url).load(line()))).toMatchObject({ status: 403, code: 'forbidden' });
  expect(await new Client(url, { token: authorization.split(' ')[1] }).load(line())).toMatchObject({ records: 1 });
});

test.each([
  ['sends no code', (response) => response.writeHead(502).end('Bad gateway\n'), 502, undefined],
  ['hangs up', (response) => response.destroy(), 0, 'unreachable'],
  ['stops half way', (response) => response.write('k 1 {}\n', () => response.destroy()), 0, 'unreachable'],
  ['is no CDX server', (response) => response.end('<p>It works</p>\n'), 200, 'incompatible'],
])('a server that %s gives a ClientError', async (_, answer, status, code) => {
  const url = await mockServer((_request, response) => answer(response));
  const error = await failureOf(all(new Client(`${url}/c`).captures({ url: '*' })));
  expect(error).toBeInstanceOf(ClientError);
  expect(error).toMatchObject({ status, code });
});

test('leaving the captures early hangs up, so that the server stops its scan', async () => {
  const closings = [];
  const url = await mockServer((_, response) => {
    closings.push(once(response, 'close').then(() => response.writableEnded));
    response.write('k 1 {"url":"a"}\n');
  });
  for await (const _ of new Client(`${url}/c`).captures({ url: '*' })) break;
  expect(await Promise.all(closings)).toEqual([false]);
});

test('a URL must name a collection, and its password is never repeated', () => {
  expect(() => new Client('http://me:secret@localhost:8080/')).toThrow(/^"http:\/\/localhost:8080\/" is not a coll/);
  expect(new Client('http://me:secret@localhost:8080/demo/').url).toBe('http://localhost:8080/demo');
});

test.each([
  'u:SECRET@localhost:8080/demo',
  'http://u:SECRET/2@localhost:8080/demo',
  'http://u:SECRET%zz@localhost:8080/demo',
  'http://localhost:8080/demo?access_token=SECRET',
])('%s is refused without its secret', (address) => {
  expect(() => new Client(address)).toThrow(/^"(http:\/\/)?localhost:8080\/demo(\?…)?" is not a collection's URL/);
});

test('a token that cannot be sent is refused at once', () => {
  expect(() => new Client(site.url, { token: 'a\nb' })).toThrow(ClientError);
});

test('no capture is given after an abort, even one that has arrived', async () => {
  const aborter = new AbortController();
  const captures = site.captures({ url: 'a.test/*', limit: 5 }, { signal: aborter.signal });
  await captures.next();
  aborter.abort(new Error('Enough'));
  await expect(captures.next()).rejects.toThrow('Enough');
});

test('readCdx gives a digest as the server stores it', async () => {
  const text = `- 20200101000000 {"url":"http://a.test/","digest":"sha1:${DIGEST.toLowerCase()}"}`;
  await clientOf('digests').load(text);
  const stored = await all(clientOf('digests').captures({ url: '*' }));
  expect([stored[0].digest, await all(readCdx(text))]).toEqual([DIGEST, stored]);
});

test('a download that is aborted after it has all arrived does not look complete', async () => {
  let finish = () => {};
  const url = await mockServer((_, response) => {
    response.write(`${line()}\n`);
    finish = () => response.end(`${line()}\n`);
  });
  const aborter = new AbortController();
  const chunks = new Client(`${url}/c`).download({ url: '*' }, 'cdx', { signal: aborter.signal });
  await chunks.next();
  finish();
  await sleep(100);
  aborter.abort(new Error('Enough'));
  await expect(all(chunks)).rejects.toThrow('Enough');
});
