import { join } from 'node:path';
import { expect, test } from 'vitest';
import { java } from '../clients/java.ts';
import { pythonWith } from '../clients/python.ts';
import { run } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { spinifex, startServer } from '../support/server.ts';
import { REAL, realFiles } from './files.ts';

const python = await pythonWith('requirements.txt');
const FIELDS = ['url', 'mime', 'digest', 'offset', 'length', 'filename'];

function essentials(cdxj) {
  return cdxj
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [, key, timestamp, json] = /^(.*?) (\d{14}) ({.*)$/s.exec(line);
      const fields = JSON.parse(json);
      // pywb escapes a URL's spaces. Only for a request with a body is the key the indexer's own work.
      return [fields.method && key, timestamp, ...FIELDS.map((name) => fields[name]?.replaceAll(' ', '%20'))].join(' ');
    });
}

async function unpacked(path) {
  if (!path.endsWith('.wacz')) return path;
  const folder = scratchFolder();
  await run(join(python, 'python'), ['-m', 'zipfile', '-e', path, folder]);
  return join(folder, 'archive');
}

/** pywb gives nothing for this, so jwarc is asked, which gives no digests for an ARC. */
const BEYOND_PYWB = /blackbook-truncated\.arc$/;
const archives = realFiles(/\.(w?arc(\.gz)?|wacz)$/);

test.concurrent.each(archives.filter((name) => !BEYOND_PYWB.test(name)))(
  "%s is indexed as pywb's cdx-indexer does",
  async (name) => {
    const path = join(REAL, name);
    const [ours, theirs] = await Promise.all([
      spinifex(['index', path]),
      run(join(python, 'cdx-indexer'), ['-p', '-j', await unpacked(path)]),
    ]);
    expect([ours.code, ours.stderr]).toEqual([
      0,
      name.includes('nanosecond') ? expect.stringContaining('its length is wrong') : '',
    ]);
    // pywb reads the byte E9 in this URL as Latin-1, which makes it another URL than was fetched.
    const asFetched = name.includes('non_ascii_url') ? theirs.replace('\\u00e9', '%E9') : theirs;
    expect(essentials(ours.stdout).sort()).toEqual(essentials(asFetched).sort());
  },
);

test.each(archives.filter((name) => BEYOND_PYWB.test(name)))(
  '%s is indexed as jwarc does',
  { timeout: 600_000 },
  async (name) => {
    const path = join(REAL, name);
    const columns = (cdx) =>
      cdx
        .split('\n')
        .filter((line) => /^\S+ \d+ http/.test(line))
        .map((line) => line.split(' ').toSpliced(5, 3).slice(1).join(' '));
    const [ours, theirs] = [
      (await spinifex(['index', '-f', 'cdx', path])).stdout,
      await java(['org.netpreserve.jwarc.tools.WarcTool', 'cdx', path]),
    ];
    expect(columns(ours)).toEqual(columns(theirs));
    expect(columns(ours)).not.toEqual([]);
  },
);

test.each([
  ['webrecorder+pywb/example-url-agnostic-', '2013id_/http://test@example.com/', 'Example Domain'],
  ['webrecorder+pywb/example.arc', '2014id_/http://example.com/', 'Example Domain'],
  ['webrecorder+warcio.js/example-iana.org-chunked', '2017id_/http://www.iana.org/', '</html>'],
  ['webrecorder+replayweb.page/example.wacz', '2022id_/https://webrecorder.net/', '</footer>'],
])('%s* loads and replays', async (prefix, path, words) => {
  const server = await startServer(['--warc-base-url', REAL]);
  const files = realFiles(/\.(w?arc(\.gz)?|wacz)$/)
    .filter((name) => name.startsWith(prefix))
    .map((name) => join(REAL, name));
  expect((await spinifex(['load', '--in-wacz', '--relative-to', REAL, `${server.url}/c`, ...files])).stderr).toBe('');
  expect(await (await fetch(`${server.url}/c/${path}`)).text()).toContain(words);
});
