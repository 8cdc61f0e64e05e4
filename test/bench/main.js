import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { Archive } from './archive.js';
import { startOwnServer } from './own-server.js';
import { access, crawler, fairness, indexer, load, lookups, scans, seen } from './trials.js';

const TRIALS = { lookups, scans, crawler, seen, indexer, access, fairness };

const program = new Command('npm run bench --')
  .description('Loads a made-up archive into a new server, and measures it')
  .option('--captures <count>', 'size of the archive', Number, 2_000_000)
  .option('--seconds <count>', 'length of a round of requests', Number, 3)
  .option('--trials <names>', `any of ${Object.keys(TRIALS)}`, 'lookups,scans,crawler')
  .option('--large-post <GB>', 'size of the POST in the fairness trial', Number, 3)
  .option('--peer <url>', 'another CDX server to measure, which is given new collections')
  .argument('[flag...]', 'for the server, after --')
  .parse();
const { captures, trials, peer, ...options } = program.opts();
const unknown = trials.split(',').find((name) => name && !TRIALS[name]);
if (unknown) program.error(`There is no trial ${unknown}`);

const folder = mkdtempSync(join(tmpdir(), 'spinifex-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true })).on('SIGINT', () => process.exit(1));
const archive = new Archive(captures);
const paths = Array.from({ length: archive.files }, (_, index) => join(folder, `${index}.cdx`));
for (const [index, path] of paths.entries()) writeFileSync(path, archive.file(index));

const table = {};
async function measure(side, url, server) {
  const report = (name, value) => {
    table[name] = { ...table[name], [side]: Number(value.toPrecision(3)) };
    console.error(`${side}: ${name}: ${table[name][side]}`);
  };
  const trial = { ...options, collection: `${url}/bench${Date.now()}`, archive, paths, folder, server, report };
  await load(trial);
  for (const name of trials.split(',').filter(Boolean)) await TRIALS[name](trial);
  if (server) report('peak memory, MiB', server.peakMiB());
}

const server = await startOwnServer(join(folder, 'data'), program.args);
await measure('spinifex', server.url, server);
await server.stop();
if (peer) await measure('peer', peer.replace(/\/$/, ''));
console.table(table);
