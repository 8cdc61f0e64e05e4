// Keeps a primary and a secondary busy, and fails if either grows, or if they end up different. It needs Linux.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Archive } from './archive.js';
import { startOwnServer } from './own-server.js';
import { call, exact } from './trials.js';

const MINUTES = Number(process.argv[2] ?? 20);
const folder = mkdtempSync(join(tmpdir(), 'spinifex-soak-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true })).on('SIGINT', () => process.exit(1));
const archive = new Archive(200_000);
const files = Array.from({ length: archive.files }, (_, index) => archive.file(index));
// Small caches fill early, so that later growth is a leak.
const flags = ['--cache-size', '8M', '--replication-window', '60'];
const primary = await startOwnServer(join(folder, 'primary'), flags);
const collection = `${primary.url}/c`;
for (const file of files) await call(collection, file);
const secondary = await startOwnServer(join(folder, 'secondary'), [...flags, '--primary', collection]);
while (!(await fetch(`${secondary.url}/api/ready`)).ok) await sleep(200);

const lookups = exact(archive);
const DUMP = '/c?urlkey=&matchType=range';
const pick = (list, turn) => list[turn % list.length];
function abort(url, body) {
  const sent = request(url, { method: body ? 'POST' : 'GET' }).on('error', () => {});
  if (body) sent.write(body);
  else sent.end();
  return sleep(30).then(() => sent.destroy());
}

/** Each kind of work, after the milliseconds that it rests between turns. */
const WORK = [
  [1000, (turn) => call(collection, pick(files, turn))],
  [3000, (turn) => call(`${collection}/delete`, pick(files, turn * 7))],
  [50, (turn) => call(collection, `- 20200101000000 http://a.test/${turn % 999} - 200 - - - 1 ${turn % 9} a.warc`)],
  [10, (turn) => call(`${pick([primary, secondary], turn).url}/c/ap/public${pick(lookups, turn)}`)],
  [1000, (turn) => call(`${pick([primary, secondary], turn).url}/c?url=*.${archive.host(turn % 9)}`)],
  [500, (turn) => abort(pick([primary, secondary], turn).url + DUMP)],
  [1000, (turn) => abort(collection, pick(files, turn))],
];
const deadline = Date.now() + MINUTES * 60_000;
async function repeat([rest, work]) {
  for (let turn = 0; Date.now() < deadline; await sleep(rest)) await work(turn++);
}
const samples = [];
await Promise.all([...WORK, [5000, () => samples.push([primary.usage(), secondary.usage()])]].map(repeat));

async function digestOf({ url }) {
  const hash = createHash('sha256');
  for await (const chunk of (await fetch(url + DUMP)).body) hash.update(chunk);
  return hash.digest('hex');
}
await sleep(5000);
assert.equal(await digestOf(secondary), await digestOf(primary), 'The dumps differ');
await secondary.stop();
await primary.stop();

for (const [side, name] of ['primary', 'secondary'].entries()) {
  for (const measure of ['MiB', 'descriptors']) {
    const peaks = [0, 1, 2, 3].map((quarter) => {
      const part = samples.slice((quarter * samples.length) / 4, ((quarter + 1) * samples.length) / 4);
      return Math.round(Math.max(...part.map((sample) => sample[side][measure])));
    });
    console.log(`${name}, most ${measure} in each quarter: ${peaks.join(' ')}`);
    if (peaks[3] > 1.2 * peaks[1]) process.exitCode = 1;
  }
}
console.log(`The dumps match${process.exitCode ? ', but a server has grown' : ''}`);
