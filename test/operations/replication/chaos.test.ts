import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { startCable } from '../../support/cable.ts';
import { line, pages, seededRandom } from '../../support/lines.ts';
import { eventually } from '../../support/processes.ts';
import { startServer } from '../../support/server.ts';

const random = seededRandom();
const site = () => `site${random(4)}.test`;
const WRITES = [
  () => [
    'POST',
    '/c',
    pages(1 + random(300), site(), { file: `${random(3)}.warc`, status: 200 + random(9) }).join('\n'),
  ],
  () => ['POST', '/c', pages(random(5) ? 1 : 30_000, site()).join('\n')],
  () => ['POST', '/c/delete', pages(random(200), site(), { file: `${random(3)}.warc` }).join('\n')],
  () => ['POST', random(2) ? '/c' : '/c/delete', `@alias ${site()} ${site()}`],
  () => ['POST', '/c/access/rules', JSON.stringify({ id: random(5), policyId: random(3), urlPatterns: [site()] })],
  () => ['DELETE', `/c/access/rules/${random(5)}`],
  () => ['DELETE', `/c/files/${random(3)}.warc`],
];

const stateOf = (server) =>
  Promise.all(['?url=*', '/aliases', '/access/rules', '/access/history'].map((path) => server.get(`/c${path}`)));

test('through kills and cuts at random, a secondary ends as its primary does', async () => {
  const startPrimary = (dir) => startServer([], { dir });
  let primary = await startPrimary();
  await primary.post('/c', line());
  const cable = await startCable(primary);
  const startSecondary = (dir) =>
    startServer(['-t', '2', '--primary', `${cable.url}/c`, '--batch-size', '300K', '--update-interval', '1'], { dir });
  let secondary = await startSecondary();

  let isWriting = true;
  const writing = (async () => {
    while (isWriting)
      await primary
        .send(...WRITES[random(WRITES.length)]())
        .catch(() => {})
        .then(() => sleep(20));
  })();
  // Scans that are under way must not get in the way of a snapshot.
  const reading = (async () => {
    for (; isWriting; await sleep(20)) await secondary.send('GET', '/c?url=*&filter=status:0').catch(() => {});
  })();
  const MISHAPS = [
    () => cable.cut(),
    () => primary.send('POST', '/c/truncate_replication'),
    async () => {
      await primary.stop('SIGKILL');
      primary = await startPrimary(primary.dir);
      cable.port = primary.port;
    },
    async () => {
      await secondary.stop('SIGKILL');
      secondary = await startSecondary(secondary.dir);
    },
  ];
  for (let round = 0; round < Number(process.env.RUNS ?? 20); round++) {
    await sleep(random(500));
    await MISHAPS[random(MISHAPS.length)]();
  }
  isWriting = false;
  await Promise.all([writing, reading]);
  const expected = await stateOf(primary);
  await eventually(async () => {
    const lengths = (await stateOf(secondary)).map(
      (text, index) => text === expected[index] || [text.length, expected[index].length],
    );
    const clues = [await primary.get('/c/sequence'), await secondary.get('/api/status'), secondary.output.stderr];
    expect(lengths, clues.join('\n')).toEqual([true, true, true, true]);
  });
  expect(expected[0].length).toBeGreaterThan(10_000);
}, 900_000);
