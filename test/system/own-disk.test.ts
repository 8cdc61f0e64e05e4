// A collection whose folder is a link to another disk, as one that has outgrown the first would have.
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesIn } from '../support/damage.ts';
import { line, pages } from '../support/lines.ts';
import { eventually } from '../support/processes.ts';
import { atEnd, scratchFolder } from '../support/scratch.ts';
import { spinifex, startServer } from '../support/server.ts';

function linkedDirectory() {
  const [dir, own] = [scratchFolder(), mkdtempSync('/dev/shm/spinifex-test-')];
  atEnd(() => rmSync(own, { recursive: true, force: true }));
  symlinkSync(own, join(dir, 'c'));
  return { dir, own };
}

test('a backup, a restore and a drop all keep it on that disk', async () => {
  const [{ dir, own }, backups] = [linkedDirectory(), scratchFolder()];
  const first = await startServer([], { dir });
  await first.post('/c', pages(100));
  expect(await spinifex(['backup', first.url, backups])).toMatchObject({ code: 0 });
  expect(readdirSync(own)).toContain('.spool');
  await first.post('/c', line());
  await first.stop();

  expect(await spinifex(['restore', backups, dir, '--replace'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('c/.replaced/c'),
  });
  expect(await (await startServer([], { dir: join(own, '.replaced') })).dump('c')).toHaveLength(101);
  const second = await startServer([], { dir });
  expect([lstatSync(join(dir, 'c')).isSymbolicLink(), (await second.dump('c')).length]).toEqual([true, 100]);

  expect((await second.send('DELETE', '/c?confirm=c')).status).toBe(200);
  expect(filesIn(own).filter((path) => !path.includes('.replaced'))).toEqual([]);
  await second.post('/c', line());
  expect(readdirSync(own)).toContain('rocksdb');
});

test('a secondary replaces its damaged copy there, also after a kill while that was leaving', async () => {
  const [{ dir, own }, primary] = [linkedDirectory(), await startServer()];
  await primary.post('/c', pages(100));
  const spoilers = [
    () => rmSync(join(own, 'rocksdb/CURRENT')),
    () => {
      mkdirSync(join(own, '.leaving'));
      renameSync(join(own, 'head'), join(own, '.leaving/head'));
    },
    () => {},
  ];
  for (const spoil of spoilers) {
    const secondary = await startServer(['--primary', `${primary.url}/c`], { dir });
    await eventually(async () => expect(await secondary.dump('c')).toHaveLength(100));
    await secondary.stop();
    spoil();
  }
  expect(readdirSync(join(own, '.replaced'))).toEqual(['c', 'c-2']);
});
