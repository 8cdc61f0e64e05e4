import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { playExchanges } from '../support/exchanges.ts';
import { startServer } from '../support/server.ts';

const folder = fileURLToPath(new URL('../data/exchanges/', import.meta.url));
const plain = await startServer(['-t', '2']);

test.each(readdirSync(folder))('gives the recorded answers in %s', async (name) => {
  expect(await playExchanges(folder + name, { plain })).toBeGreaterThan(0);
});
