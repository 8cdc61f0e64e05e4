import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { line, pages } from '../../support/lines.ts';
import { eventually } from '../../support/processes.ts';
import { startServer } from '../../support/server.ts';

const server = await startServer(['--idle-timeout', '2']);
await server.post('/c', pages(120_000));
const openScans = async () =>
  Number((await server.json('/c/stats?property=rocksdb.num-live-versions'))['rocksdb.num-live-versions']);
const DUMP = 'GET /c?url=*&output=jsondict HTTP/1.1\r\nHost: x\r\n\r\n';

test('one thread answers while clients stall in every way, and then drops them', async () => {
  const stalls = [DUMP, DUMP, 'POST /c HTTP/1.1\r\nHost: x\r\nContent-Length: 100\r\n\r\n- ', 'GET /c?url=', ''];
  const sockets = await Promise.all(stalls.map(server.socket));
  await Promise.all(sockets.slice(0, 2).map((socket) => once(socket, 'readable')));
  await server.post('/c', [line({ url: 'http://b.test/' })]);
  expect(await server.rows('/c?url=b.test&fl=url')).toEqual(['http://b.test/']);
  await Promise.all([
    expect(text(sockets[2])).rejects.toThrow('ECONNRESET'),
    ...sockets.slice(3).map((socket) => once(socket.resume(), 'close')),
  ]);
});

test('a scan lets go of the index when its client leaves', async () => {
  const socket = await server.socket(DUMP);
  await once(socket, 'readable');
  // An open scan keeps alive the version of the tables that a compaction replaces.
  await server.post('/c/compact');
  await eventually(async () => (await openScans()) > 1);
  socket.destroy();
  await eventually(async () => (await openScans()) === 1);
});

test('a write that one thread acknowledged is seen on every new connection', async () => {
  const threaded = await startServer(['-t', '4']);
  const close = { connection: 'close' };
  for (let round = 0; round < 20; round++) {
    await threaded.post(
      '/c',
      [line({ url: `http://a.test/${round}`, file: `${round}.warc` }), `@alias b.test a.test/${round}`],
      close,
    );
    const answers = await Promise.all(
      Array.from({ length: 8 }, () => threaded.get('/c?url=b.test&fl=filename', close)),
    );
    expect(answers).toEqual(Array(8).fill(`${round}.warc\n`));
  }
});

test('a client that half-closes gets a short answer whole, and only a moment for a long one', async () => {
  const own = await startServer();
  await own.post('/c', pages(10_000, 'a.test', { file: 'f'.repeat(2000) }));
  const ask = (query) => own.socket(`GET /c?url=*${query} HTTP/1.0\r\n\r\n`);
  expect(await text((await ask('&fl=offset&limit=1')).end())).toMatch(/\r\n\r\n0\n$/);
  await once((await ask('')).end(), 'readable');
  // A stop waits for the requests under way.
  expect((await own.stop()).code).toBe(0);
});

test('pipelined requests are answered in order, up to a limit, and hold up no stop if their client leaves', async () => {
  const own = await startServer();
  await own.post('/c', pages(10_000, 'a.test', { file: 'f'.repeat(2000) }));
  const ask = (limit) => `GET /c?url=*&fl=offset&limit=${limit} HTTP/1.1\r\nHost: x\r\n\r\n`;
  const answer = await text((await own.socket(ask(1) + ask(2))).end());
  expect(answer).toMatch(/\r\n\r\n0\nHTTP.*\r\n\r\n0\n1\n$/s);
  const flooding = await own.socket(DUMP + ask(1).repeat(2000));
  expect(await text(flooding).catch(String)).not.toContain('\r\n\r\n0\n');
  const leaving = await own.socket(DUMP + DUMP);
  await once(leaving, 'readable');
  leaving.destroy();
  expect((await own.stop()).code).toBe(0);
});

test('a scan that is under way leaves out a file that is withdrawn and swept meanwhile', async () => {
  const file = 'f'.repeat(2000);
  const own = await startServer();
  await own.post('/swept', [...pages(10_000, 'a.test', { file }), line({ url: 'http://z.test/', file: 'secret' })]);
  const socket = await own.socket('GET /swept?url=* HTTP/1.0\r\n\r\n');
  await once(socket, 'readable');
  await own.send('DELETE', '/swept/files/secret');
  await eventually(async () => (await own.json('/api/status')).collections.every(({ jobs }) => jobs.length === 0));
  const answer = await text(socket);
  expect([answer.split(file).length - 1, answer.includes('secret')]).toEqual([10_000, false]);
});
