import fc from 'fast-check';
import { test } from 'vitest';
import { startServer } from '../../support/server.ts';
import { SyncModel } from '../../support/sync-model.ts';

const server = await startServer();
const choice = fc.noBias(fc.nat(59));
const step = (...kinds) => fc.tuple(fc.constantFrom(...kinds), choice, choice);
const upTo = (maxLength, ...kinds) => fc.array(step(...kinds), { maxLength });
const round = fc.tuple(
  upTo(2, 'rename'),
  upTo(1, 'withdraw'),
  upTo(3, 'touch', 'rewrite', 'copy', 'move'),
  upTo(1, 'reindex'),
  fc.tuple(step('sync')),
);
let collections = 0;

async function play(parts, rounds) {
  const collection = `c${++collections}`;
  const model = await SyncModel.start(server, collection, parts);
  try {
    for (const [kind, one, other] of rounds.flat(2)) await model[kind](one, other);
  } finally {
    await server.send('DELETE', `/${collection}?confirm=${collection}`);
  }
}

test('through renamings, withdrawals and changes of files, nothing leaks and nothing is lost unreported', async () => {
  const cases = fc.asyncProperty(fc.constantFrom('archives', 'both', 'index'), fc.tuple(round, round, round), play);
  await fc.assert(cases, { numRuns: Number(process.env.ROUNDS ?? 20), unbiased: true });
}, 3_600_000);
