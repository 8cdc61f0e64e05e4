import { expect, test } from 'vitest';
import { line } from '../support/lines.ts';
import { startServer } from '../support/server.ts';

test('changes that follow a withdrawal are replayed once, so that a second crash loses nothing', async () => {
  const restart = (server) => server.stop('SIGKILL').then(() => startServer([], { dir: server.dir }));
  let server = await startServer();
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
