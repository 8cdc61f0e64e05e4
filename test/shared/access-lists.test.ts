import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pythonWith } from '../clients/python.ts';
import { line } from '../support/lines.ts';
import { run } from '../support/processes.ts';
import { startServer } from '../support/server.ts';
import { REAL, realFiles } from './files.ts';

const ASK_PYWB = `
import json, sys
from pywb.warcserver.access_checker import AccessChecker
for default in ('allow', 'block'):
    for path in sys.argv[2:]:
        rows = AccessChecker(path, default).wrap_iter(json.loads(sys.argv[1]), None)
        print(json.dumps(sorted(row['url'] + ' ' + row['timestamp'] for row in rows if row['access'] == 'allow')))`;

// Installing pywb can take longer than a test may.
const python = join(await pythonWith('requirements.txt'), 'python');

test("every real .aclj file shows what pywb's own checker allows", async () => {
  const sites = [
    'iana.org',
    'example.com',
    'a.example.com',
    'example.net',
    'a.domain.net',
    'example.org',
    'lonesome-rule.org',
  ];
  const paths = ['', 'about', '_css/x', 'domains', 'domains/arpa', 'abc/page.html', 'abc/path', 'foo', '?example=1'];
  const times = ['20140126000000', '20140127120000', `${new Date().getUTCFullYear()}0101000000`];
  const captures = sites.flatMap((site) =>
    paths.flatMap((path) => times.map((timestamp) => ({ url: `http://${site}/${path}`, timestamp }))),
  );
  // That file's lines are out of order, so pywb's binary search misses some.
  const files = realFiles(/\.aclj$/)
    .filter((name) => !name.endsWith('/pywb.aclj'))
    .map((name) => join(REAL, name));
  const expected = (await run(python, ['-c', ASK_PYWB, JSON.stringify(captures), ...files])).trim().split('\n');
  const server = await startServer();
  for (const [index, [fallback, file]] of ['allow', 'block']
    .flatMap((one) => files.map((path) => [one, path]))
    .entries()) {
    await server.post(`/c${index}`, captures.map(line));
    const { skipped } = JSON.parse(
      await server.post(`/c${index}/access/rules?badLines=skip&defaultAccess=${fallback}`, readFileSync(file)),
    );
    expect(skipped.filter(({ message }) => !message.includes('the user'))).toEqual([]);
    expect
      .soft((await server.dump(`c${index}/ap/public`, '&fl=url,timestamp')).sort(), `${file} ${fallback}`)
      .toEqual(JSON.parse(expected[index]));
  }
});
