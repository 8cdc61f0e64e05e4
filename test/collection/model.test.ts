import fc from 'fast-check';
import { test } from 'vitest';
import { startServer } from '../support/server.ts';
import { anyWork, checkWork } from './model.ts';

test.each([
  ['by default', 5, ['-t', '2']],
  ['at index version 3', 3, ['--index-version', '3']],
  ['when the scan cap cuts every answer', 5, ['-r', '2']],
])('random loads, deletes, aliases and queries agree with a model %s', async (_, indexVersion, flags) => {
  const server = await startServer(flags);
  let runs = 0;
  await fc.assert(
    fc.asyncProperty(anyWork, (work) => checkWork(server, `c${runs++}`, indexVersion, work)),
    { numRuns: Number(process.env.RUNS ?? 25), interruptAfterTimeLimit: 50_000 },
  );
});
