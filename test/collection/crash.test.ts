import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Loads } from '../support/durability.ts';
import { line, seededRandom } from '../support/lines.ts';
import { startServer } from '../support/server.ts';

test('after kill -9 at any point, acknowledged loads are whole and the others whole or absent', async () => {
  const random = seededRandom();
  const loads = new Loads();
  let server = await startServer();
  await loads.send(server, 1);
  for (let round = 0; round < Number(process.env.RUNS ?? 6); round++) {
    const senders = [1, 20, 5000, 45_000].map(async (size) => {
      while ((await loads.send(server, size)) === 200);
    });
    await sleep(random(1200));
    await server.stop('SIGKILL');
    await Promise.all(senders);
    server = await startServer([], { dir: server.dir });
  }
  await loads.check(server);
}, 600_000);

test('changes that follow a withdrawal are replayed once, so that a second crash loses nothing', async () => {
  const restart = (server) => server.stop('SIGKILL').then(() => startServer(['-t', '1'], { dir: server.dir }));
  let server = await startServer(['-t', '1']);
  await server.post('/c', line({ file: 'bad.warc' }));
  await server.send('DELETE', '/c/files/bad.warc');
  for (let id = 0; id < 20; id++)
    await server.postJson('/c/access/rules', { policyId: 2, urlPatterns: [`${id}.test`] });
  const history = await server.get('/c/access/history');

  server = await restart(server);
  await server.post('/c', line({ file: 'good.warc' }));
  server = await restart(server);
  expect(await server.get('/c/access/history')).toBe(history);
  expect(await server.dump('c', '&fl=filename')).toEqual(['good.warc']);
  expect(await server.get('/c/sequence')).toBe('23');
});
