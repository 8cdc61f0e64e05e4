import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'vitest';
import { Loads } from '../support/durability.ts';
import { seededRandom } from '../support/lines.ts';
import { startServer } from '../support/server.ts';

test('after kill -9 at any point, acknowledged loads are whole and the others whole or absent', async () => {
  const random = seededRandom();
  const loads = new Loads();
  let server = await startServer(['-t', '2']);
  await loads.send(server, 1);
  for (let round = 0; round < Number(process.env.RUNS ?? 10); round++) {
    const senders = [1, 20, 5000, 45_000].map(async (size) => {
      while ((await loads.send(server, size)) === 200);
    });
    await sleep(random(1200));
    await server.stop('SIGKILL');
    await Promise.all(senders);
    server = await startServer(['-t', '2'], { dir: server.dir });
  }
  await loads.check(server);
}, 600_000);
