// Refuses an import that points up the list of folders in docs/architecture.md.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';

const [table] = readFileSync('docs/architecture.md', 'utf8').split('\n## ');
const folders = [...table.matchAll(/^\| `(\w+)` /gm)].map(([, name]) => name);
/** Files at the top of src/ are below every folder. */
const depthOf = (path) => (path.includes(sep) ? folders.indexOf(path.split(sep)[0]) : folders.length);

function refuse(path, problem) {
  console.error(`${join('src', path)}: ${problem} in docs/architecture.md`);
  process.exitCode = 1;
}

for (const path of readdirSync('src', { recursive: true }).filter((name) => /\.tsx?$/.test(name))) {
  if (depthOf(path) < 0) refuse(path, 'its folder is not listed');
  for (const [, target] of readFileSync(join('src', path), 'utf8').matchAll(/(?:from |import\(|import )'(\.[^']+)'/g)) {
    if (depthOf(join(dirname(path), target)) < depthOf(path)) refuse(path, `imports ${target}, which is above it`);
  }
}
