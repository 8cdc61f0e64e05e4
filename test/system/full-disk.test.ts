import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Loads } from '../support/durability.ts';
import { seededRandom } from '../support/lines.ts';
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
