import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { startCable } from '../support/cable.ts';
import { block } from '../support/damage.ts';
import { line, pages } from '../support/lines.ts';
import { eventually } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { spinifex, startServer } from '../support/server.ts';
import { Steps } from './steps.ts';

vi.setConfig({ testTimeout: 600_000 });

/** How many captures staff see and how many the public does, or the status if there is no such answer. */
async function countsIn(server, name = 'c') {
  const { status } = await server.send('GET', `/${name}`);
  if (status !== 200) return status;
  const rows = await Promise.all([name, `${name}/ap/public`].map((path) => server.dump(path, '&fl=offset')));
  return rows.map(({ length }) => length).join('/');
}

/** Starts a server on what a kill left, which must be sound, be one of the outcomes allowed, and take writes. */
async function expectOneOf(outcomes, dir) {
  const server = await startServer([], { dir });
  expect(outcomes).toContain(await countsIn(server));
  await server.post('/c', line({ url: 'http://later.test/' }));
  await server.get('/api/ready');
  await server.stop('SIGKILL');
}

test('making, loading, deleting, checkpointing, stopping and dropping', async () => {
  const steps = new Steps();
  const start = () =>
    startServer(['--checkpoint-dir', join(steps.root, 'checkpoints')], {
      dir: join(steps.root, 'data'),
      ...steps.options,
    });
  let server = await start();
  const restart = async () => {
    await server.stop();
    server = await start();
  };
  const script = [
    [() => server.post('/c', pages(3)), '3/3'],
    [() => block(server, 'c', '*.a.test'), '3/0'],
    [() => server.post('/c', pages(30_000, 'large.test', { file: 'large.warc' })), '30003/30000'],
    [() => server.post('/c/delete', pages(1)), '30002/30000'],
    [() => server.post('/c/checkpoint?name=first'), '30002/30000'],
    [() => server.send('DELETE', '/c/files/large.warc'), '2/0'],
    [() => server.post('/c/truncate_replication'), '2/0'],
    [() => server.post('/c', line({ url: 'http://b.test/' })), '3/1'],
    [restart, '3/1'],
    [() => server.send('DELETE', '/c?confirm=c'), 404],
  ];
  for (const [act] of script) {
    await act();
    steps.acknowledged++;
  }
  await server.stop();
  steps.keep('the end');
  const outcomes = [404, ...script.map(([, outcome]) => outcome)];
  expect(steps.taken).toMatch(
    /MANIFEST.*rename \/data\/c\n.*journal.*rename \/checkpoints\/first\/c\n.*rename \/data\/.spool/s,
  );

  await steps.checkEach(async ({ copy, acknowledged }) => {
    // The first load makes an empty collection, and then fills it.
    const allowed = [...outcomes.slice(acknowledged, acknowledged + 2), ...(acknowledged === 0 ? ['0/0'] : [])];
    await expectOneOf(allowed, join(copy, 'data'));
    const checkpoint = join(copy, 'checkpoints/first');
    if (acknowledged >= 5) expect(existsSync(join(checkpoint, 'c'))).toBe(true);
    if (acknowledged <= 5 && existsSync(join(checkpoint, 'c'))) await expectOneOf(['30002/30000'], checkpoint);
  });
});

test("replacing a secondary's copy", async () => {
  const [first, second] = await Promise.all([startServer(), startServer()]);
  await first.post('/c', pages(2));
  await second.post('/c', pages(5));
  await block(second, 'c', '*.a.test');
  const cable = await startCable(first);
  const flags = ['--primary', `${cable.url}/c`, '--accept-writes'];
  const steps = new Steps();
  const early = await startServer(flags, { dir: steps.root });
  await eventually(() => early.get('/api/ready'));
  await early.post('/c', line({ url: 'http://local.test/' }));
  await early.stop();
  cable.port = second.port;
  const secondary = await startServer(flags, { dir: steps.root, ...steps.options });
  await eventually(async () => (await countsIn(secondary)) === '5/0', 120);
  steps.acknowledged++;
  await secondary.stop();
  expect(steps.taken).toMatch(/rename \/.incoming\/c\n.*rename \/.replaced\/c\n.*rename \/c\n/s);

  // Without its primary, it must still have a whole copy, and its own write must be in that or beside it.
  await steps.checkEach(async ({ copy, acknowledged }) => {
    await expectOneOf(acknowledged ? ['5/0'] : ['3/3', '5/0'], copy);
    if (existsSync(join(copy, '.replaced/c'))) await expectOneOf(['3/3'], join(copy, '.replaced'));
    else await expectOneOf(['4/4'], copy);
  });
});

test.each([
  ['into a new directory', false],
  ['over a collection', true],
])('restoring %s', async (_, replaces) => {
  const [server, backups, steps] = [await startServer(), scratchFolder(), new Steps()];
  await server.post('/c', pages(4));
  await block(server, 'c', '*.a.test');
  await spinifex(['backup', server.url, backups]);
  await server.post('/c', line({ url: 'http://b.test/' }));
  await server.stop();
  if (replaces) cpSync(server.dir, steps.root, { recursive: true });
  const flags = replaces ? ['--replace'] : [];
  expect(await spinifex(['restore', backups, steps.root, ...flags], steps.options)).toMatchObject({ code: 0 });
  steps.acknowledged++;
  steps.keep('the end');
  expect(steps.taken).toContain('rename /c\n');

  await steps.checkEach(async ({ copy, acknowledged }) => {
    const again = scratchFolder();
    cpSync(copy, again, { recursive: true });
    await expectOneOf(acknowledged ? ['4/0'] : ['4/0', replaces ? '5/1' : 404], copy);
    expect(await spinifex(['restore', backups, again, ...flags])).toMatchObject({ code: 0 });
    await expectOneOf(['4/0'], again);
  });
});

test('backing up, and pruning', async () => {
  const [server, steps] = [await startServer(), new Steps()];
  await server.post('/c', pages(4));
  await spinifex(['backup', server.url, steps.root]);
  await block(server, 'c', '*.a.test');
  await server.post('/c/compact');
  expect(await spinifex(['backup', server.url, steps.root, '--keep', '1'], steps.options)).toMatchObject({ code: 0 });
  expect(steps.taken).toMatch(/rename \/files.*rename \/backups.*unlink \/backups.*unlink \/files/s);

  await steps.checkEach(async ({ copy }) => {
    const dir = scratchFolder();
    expect(await spinifex(['restore', copy, dir])).toMatchObject({ code: 0 });
    await expectOneOf(['4/4', '4/0'], dir);
    expect(await spinifex(['backup', server.url, copy, '--keep', '1'])).toMatchObject({ code: 0, stderr: '' });
  });
});
