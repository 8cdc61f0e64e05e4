import { createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { indexWarc, readCdx, urlKey } from '../src/index.ts';
import { line } from './support/lines.ts';
import { blocksIn } from './support/manual.ts';
import { run } from './support/processes.ts';
import { scratchFolder } from './support/scratch.ts';
import { spinifex, startServer } from './support/server.ts';

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

test('urlKey gives the key in its example', () => {
  expect(urlKey('https://www.Example.org/News/?b=2&a=1')).toBe('org,example)/news?a=1&b=2');
});

test('readCdx gives what a server stores, from text, gzipped bytes or a stream', async () => {
  const sample = readFileSync('sample/herbarium.cdx');
  const server = await startServer();
  await server.post('/c', sample);
  const stored = (await server.dump('c', '&fl=urlkey,timestamp,url,offset')).sort();
  for (const source of [String(sample), new Uint8Array(gzipSync(sample)), createReadStream('sample/herbarium.cdx')]) {
    const rows = (await all(readCdx(source))).map((one) => [one.urlKey, one.timestamp, one.url, one.offset].join(' '));
    expect(rows.sort()).toEqual(stored);
  }
  expect(await all(readCdx('- 20200101000000 {"url":"http://a.test/","languages":"eng"}'))).toEqual([
    { urlKey: 'test,a)/', timestamp: '20200101000000', url: 'http://a.test/', extraFields: { languages: 'eng' } },
  ]);
});

test('readCdx passes over no line in silence', async () => {
  const text = [line(), '@alias b.test a.test', 'junk', line()].join('\n');
  await expect(all(readCdx(text))).rejects.toMatchObject({
    code: 'bad-line',
    message: 'Bad line 2: it is an alias. Give onAlias',
  });
  const told = [];
  const options = { onAlias: (...keys) => told.push(keys), onBadLine: (number) => told.push(number) };
  expect(await all(readCdx(text, options))).toHaveLength(2);
  expect(told).toEqual([['test,b)/', 'test,a)/'], 3]);
});

test('indexWarc gives the lines of the index command, and fails at a file that is cut short', async () => {
  const lines = await all(indexWarc('sample/herbarium.warc.gz'));
  expect([lines.length, lines.join('')]).toEqual([288, (await spinifex(['index', 'sample/herbarium.warc.gz'])).stdout]);
  const cut = join(scratchFolder(), 'cut.warc.gz');
  writeFileSync(cut, readFileSync('sample/herbarium.warc.gz').subarray(0, 5000));
  await expect(all(indexWarc(cut))).rejects.toThrow(/cut\.warc\.gz/);
});

test('startServer leaves its process as it found it, after a stop and after a failed start', async () => {
  const program = `
    import { cachedDataVersionTag } from 'node:v8';
    import { startServer } from ${JSON.stringify(resolve('dist/index.js'))};
    const [dataDir, flagsBefore] = [process.argv[1], cachedDataVersionTag()];
    const first = await startServer({ dataDir, flags: ['--context-path', '/cdx'] });
    await fetch(first.url + '/c', { method: 'POST', body: ${JSON.stringify(line())} });
    await fetch(first.url + '/c/files/none', { method: 'DELETE' });
    const port = Number(new URL(first.url).port);
    const refusals = [];
    for (const options of [{ dataDir }, { dataDir: dataDir + '/.other', port }, { dataDir, flags: ['--prot'] }])
      refusals.push(await startServer(options).catch(({ code }) => code));
    await first.stop();
    const second = await startServer({ dataDir, port });
    const rows = await (await fetch(second.url + '/c?url=*&fl=url')).text();
    await Promise.all([second.stop(), second.stop()]);
    const areFlagsKept = cachedDataVersionTag() === flagsBefore;
    console.log(JSON.stringify({ refusals, rows, areFlagsKept, signals: process.listenerCount('SIGTERM') }));`;
  expect(JSON.parse(await run(process.execPath, ['--input-type=module', '-e', program, scratchFolder()]))).toEqual({
    refusals: ['in-use', 'unavailable', 'bad-setting'],
    rows: 'http://a.test/\n',
    areFlagsKept: true,
    signals: 0,
  });
});

test("the manual's examples run", async () => {
  const server = await startServer();
  const outputs = [];
  for (const example of blocksIn('docs/library.md', 'js')) {
    const program = example
      .replace('http://localhost:8080', server.url)
      .replace("dataDir: 'data'", `dataDir: ${JSON.stringify(scratchFolder())}`);
    outputs.push(await run(process.execPath, ['--input-type=module', '-e', program]));
  }
  expect(outputs).toEqual([
    expect.stringMatching(/^\d{14} https:\/\/herbarium\.example\/\n/),
    expect.stringMatching(/^org,example\)\/news\?a=1&b=2\nhttps:/),
    '',
  ]);
  expect(await server.dump('demo', '&accesspoint=public&filter=url:https://herbarium.example/.*')).toEqual([]);
});
