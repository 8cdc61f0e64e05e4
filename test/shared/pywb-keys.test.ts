import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pywbKey } from '../../src/formats/urlkey/pywb-key.ts';
import { pythonWith } from '../clients/python.ts';
import { run } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { REAL, realFiles } from './files.ts';

test('exports key the web URLs of real indexes as pywb does', async () => {
  const text = realFiles(/\.cdxj?$|cdx\.txt$/).map((name) => readFileSync(join(REAL, name), 'utf8'));
  const session = `PHPSESSID=${'a'.repeat(32)}`;
  const urls = [
    ...new Set(text.join('\n').match(/(?<=[ "])https?:\/\/[^\s"\\]+/g)),
    `http://a.test/?b=1&${session}`,
    `http://a.test/?${session}&b=1`,
  ];
  const list = join(scratchFolder(), 'urls.json');
  writeFileSync(list, JSON.stringify(urls));
  const script =
    'import json, sys; from pywb.utils.canonicalize import canonicalize as c; print(json.dumps([c(u) for u in json.load(open(sys.argv[1]))]))';
  const keys = JSON.parse(await run(join(await pythonWith('requirements.txt'), 'python'), ['-c', script, list]));
  expect(urls.length).toBeGreaterThan(1000);
  expect(
    urls.map((url, index) => [url, pywbKey(url), keys[index]]).filter(([, ours, theirs]) => ours !== theirs),
  ).toEqual([]);
});
