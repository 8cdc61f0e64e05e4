// Keeps the layers that docs/architecture.md describes.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

/** A file may import from its own folder and from those after it. */
const LAYERS = [
  'index.ts',
  'cli',
  'server',
  'dashboard',
  'api',
  'operations',
  'client',
  'collection',
  'storage',
  'formats',
  'base',
];

/** These run in a browser or in other people's programs, and so must not reach a store. */
const NARROWER = {
  dashboard: ['dashboard', 'client', 'formats', 'base'],
  client: ['client', 'formats', 'base'],
};

/** Only an adapter knows its engine. */
const ENGINES = { '@harperfast/rocksdb-js': 'storage/rocksdb/', mongodb: 'storage/mongodb/', fastify: 'api/http/' };

/** Outside storage/, the captures are reached only through CaptureTable. */
const CAPTURES_SPACE = /(?:\.(?:scan|get|estimateCount)\(|firstRow\(\w+, |space: )'captures'/;

const layerOf = (path) => path.split('/')[0];

function problemsIn(path, source) {
  const layer = layerOf(path);
  if (!LAYERS.includes(layer)) return ['it is in none of the layers'];
  const allowed = NARROWER[layer] ?? LAYERS.slice(LAYERS.indexOf(layer));
  const problems = [];
  for (const [, target] of source.matchAll(/(?:from |import\(|import )'([^']+)'/g)) {
    const imported = layerOf(posix.join(posix.dirname(path), target));
    if (target.startsWith('.') && !allowed.includes(imported)) problems.push(`${layer} may not import ${target}`);
    if (ENGINES[target] && !path.startsWith(ENGINES[target]))
      problems.push(`only ${ENGINES[target]} may import ${target}`);
  }
  if (layer !== 'storage' && CAPTURES_SPACE.test(source))
    problems.push('it must use CaptureTable to reach the captures');
  return problems;
}

const [root = 'src'] = process.argv.slice(2);
for (const name of readdirSync(root, { recursive: true }).filter((one) => /\.tsx?$/.test(one))) {
  const path = name.replaceAll('\\', '/');
  for (const problem of problemsIn(path, readFileSync(posix.join(root, path), 'utf8'))) {
    console.error(`${root}/${path}: ${problem}`);
    process.exitCode = 1;
  }
}
