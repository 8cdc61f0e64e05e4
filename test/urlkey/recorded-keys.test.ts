import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Canonicaliser } from '../../src/urlkey/canonicaliser.ts';

test('keys equal those recorded from OutbackCDX', () => {
  const text = readFileSync(new URL('../data/urlkeys.tsv', import.meta.url), 'utf8');
  const rows = text
    .split('\n')
    .filter((line) => line !== '')
    .map((line) => line.split('\t'));
  expect(rows).toHaveLength(4000);
  expect(rows.filter(([url, key]) => new Canonicaliser().keyOf(url) !== key)).toEqual([]);
});
