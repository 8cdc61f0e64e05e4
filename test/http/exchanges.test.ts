import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { playExchanges } from '../support/exchanges.ts';

const folder = fileURLToPath(new URL('../data/exchanges/', import.meta.url));

test.each(readdirSync(folder))('gives the recorded answers in %s', async (name) => {
  expect(await playExchanges(folder + name)).toBeGreaterThan(0);
});
