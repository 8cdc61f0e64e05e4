import { once } from 'node:events';
import { expect, test } from 'vitest';
import { line, pages } from '../support/lines.ts';
import { eventually } from '../support/processes.ts';
import { startServer } from '../support/server.ts';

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
  await Promise.all(sockets.slice(2).map((socket) => once(socket.resume(), 'close')));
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
