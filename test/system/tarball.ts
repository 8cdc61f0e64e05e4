import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { run } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

/** Packs the package as it would be published, and gives the path of the tarball. */
export async function packTarball() {
  const packed = scratchFolder();
  // npm would run the build again whatever it is told, under the feet of other tests, so it packs a copy.
  const { files, scripts, ...manifest } = JSON.parse(readFileSync('package.json', 'utf8'));
  await run('cp', ['-r', '--parents', ...files, 'README.md', 'LICENSE', packed]);
  writeFileSync(
    join(packed, 'package.json'),
    JSON.stringify({ ...manifest, files, scripts: { ...scripts, prepare: undefined } }),
  );
  return resolve(packed, (await run('npm', ['pack', '--silent'], { cwd: packed })).trim());
}

export async function install(tarball, cwd, flags = []) {
  await run('npm', ['install', ...flags, '--prefix', cwd, '--no-audit', '--prefer-offline', tarball], { cwd });
}
