import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { startPywb } from '../clients/python.ts';
import { run } from '../support/processes.ts';
import { COMMAND, startServer } from '../support/server.ts';
import { REAL, realFiles, SHARED } from './files.ts';

const server = await startServer();
const indexes = realFiles(/\.cdxj?(\.gz)?$|cdx\.txt$|cdx-\d+\.gz$/);

test.each(indexes)('%s loads, and its CDXJ dump loads again to the same rows', async (name) => {
  const bytes = readFileSync(join(REAL, name));
  const text = (name.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString('latin1');
  const count = text.split('\n').filter((line) => !/^\s*(CDX |!|#|$)/.test(line)).length;
  const collection = `c${indexes.indexOf(name)}`;
  expect(await server.post(`/${collection}`, bytes)).toBe(`Added ${count} records\n`);

  const dump = await server.dump(collection, '&output=cdxj&fl=*');
  expect(dump.length).toBeGreaterThan(0);
  await server.post(`/${collection}-again`, await server.dump(collection, '&output=cdxj'));
  expect((await server.dump(`${collection}-again`, '&output=cdxj&fl=*')).sort()).toEqual(dump.sort());
});

test("pywb replays IANA's home page", async () => {
  const folder = join(REAL, 'webrecorder+pywb');
  await server.post('/iana', readFileSync(join(folder, 'iana.cdx')));
  const pywb = await startPywb({ iana: { index: `cdx+${server.url}/iana`, archive_paths: `${folder}/` } });
  const page = await (await fetch(`${pywb}/iana/2014mp_/http://www.iana.org/`)).text();
  expect(page).toContain('<title>Internet Assigned Numbers Authority</title>');
});

test('the compatibility check passes, and our copies of its data are current', { timeout: 180_000 }, async () => {
  const compat = join(SHARED, 'compat');
  const names = (await run('ls', ['test/data/exchanges']))
    .trim()
    .split('\n')
    .map((name) => `exchanges/${name}`);
  for (const name of [...names, 'urlkeys.tsv']) await run('cmp', [join(compat, name), join('test/data', name)]);
  const files = names.map((name) => join(compat, name));
  expect(await run('node', [join(compat, 'replay.mjs'), `node ${COMMAND}`, ...files])).toMatch(/ 0 failed/);
});
