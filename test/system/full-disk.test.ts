import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Loads } from '../support/durability.ts';
import { line, seededRandom } from '../support/lines.ts';
import { eventually } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/server.ts';
import { smallDisk } from './small-disk.ts';

const random = seededRandom();

test.each([
  ['goes on once there is room', false],
  ['is killed, and restarts once there is room', true],
])(
  'a server whose disk fills loses nothing, and %s',
  async (_, killed) => {
    const disk = await smallDisk(scratchFolder(), '160m');
    const dir = join(disk, 'data');
    const loads = new Loads();
    let server = await startServer([], { dir });
    await loads.send(server, 1);
    for (let round = 0; round < 4; round++) {
      const { bavail, bsize } = statfsSync(disk);
      writeFileSync(join(disk, 'ballast'), Buffer.alloc(bavail * bsize - random(6 << 20)));
      const statuses = await Promise.all(
        [300, 8000, 40_000].map(async (size) => {
          for (;;) {
            const status = await loads.send(server, size);
            if (status !== 200) return status;
          }
        }),
      );
      expect(statuses).toEqual([507, 507, 507]);
      // A flush that fails stops RocksDB taking writes, until it is revived.
      await server.send('POST', '/c/compact');
      expect(await server.rows('/c?url=load0.test/*')).toHaveLength(1);
      if (killed) await server.stop('SIGKILL');
      rmSync(join(disk, 'ballast'));
      if (killed) server = await startServer([], { dir });
      await eventually(async () => (await loads.send(server, 1)) === 200);
      await loads.check(server);
    }
    expect((await server.stop()).code).toBe(0);
  },
  300_000,
);

function fill(disk) {
  const { bavail, bsize } = statfsSync(disk);
  writeFileSync(join(disk, 'ballast'), Buffer.alloc(bavail * bsize));
}

test('a drop that a full disk refuses leaves the collection as it was', async () => {
  const disk = await smallDisk(scratchFolder(), '160m');
  const server = await startServer([], { dir: join(disk, 'data') });
  await server.post('/c', line());
  fill(disk);
  expect((await server.send('DELETE', '/c?confirm=c')).status).toBe(507);
  expect(await server.dump('c')).toHaveLength(1);
  rmSync(join(disk, 'ballast'));
  await eventually(async () => (await server.send('DELETE', '/c?confirm=c')).status === 200);
});

test('a secondary applies a change once, though its first try failed', async () => {
  const [disk, primary] = [await smallDisk(scratchFolder(), '160m'), await startServer()];
  await primary.post('/c', line());
  const flags = ['--primary', `${primary.url}/c`, '--update-interval', '1', '--accept-writes'];
  const secondary = await startServer(flags, { dir: join(disk, 'data') });
  await eventually(() => secondary.get('/api/ready'));
  await primary.post('/c', line({ offset: 6 }));
  await eventually(async () => (await secondary.get('/c/sequence')) === '2');
  fill(disk);
  await secondary.post('/c/compact');
  await eventually(() => secondary.output.stderr.includes('A compaction failed'));
  rmSync(join(disk, 'ballast'));
  await primary.postJson('/c/access/rules', { policyId: 2, urlPatterns: ['b.test'] });
  await primary.post('/c', line({ offset: 7 }));
  await eventually(async () => (await secondary.dump('c')).length === 3);
  expect(await secondary.get('/c/access/history')).toBe(await primary.get('/c/access/history'));
});
