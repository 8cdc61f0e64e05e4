// The RocksDB binding runs on Node 20 but declares Node 22, so there npm silently skips the
// package that holds its binary. This fetches that package and puts it where the binding looks.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const BINDING = '@harperfast/rocksdb-js';

function resolve(name, from) {
  try {
    return createRequire(from).resolve(name);
  } catch {
    return undefined;
  }
}

function platformPackage() {
  const name = `${BINDING}-${process.platform}-${process.arch}`;
  if (process.platform !== 'linux') return name;
  return `${name}-${process.report.getReport().header.glibcVersionRuntime ? 'glibc' : 'musl'}`;
}

function install(name, bindingFolder) {
  const { version } = JSON.parse(readFileSync(join(bindingFolder, 'package.json'), 'utf8'));
  const scratch = mkdtempSync(join(tmpdir(), 'spinifex-binding-'));
  try {
    // --force overrides the declared Node version. --global=false undoes an outer `npm install -g`.
    const flags = '--prefix . --force --global=false --no-save --ignore-scripts --no-audit --loglevel=error';
    const { status } = spawnSync(`npm install ${flags} ${name}@${version}`, {
      cwd: scratch,
      shell: true,
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    if (status !== 0) throw new Error(`npm could not fetch ${name}@${version}`);
    cpSync(join(scratch, 'node_modules', name), join(bindingFolder, 'node_modules', name), { recursive: true });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

// In a global install from git this also runs in npm's temporary clone, which has no dependencies.
const entry = resolve(BINDING, import.meta.url);
if (entry && !resolve(platformPackage(), entry)) install(platformPackage(), dirname(dirname(entry)));
