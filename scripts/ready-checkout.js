// Lets `npm start` and `npm test` work in a fresh clone: installs if it must, then builds.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

function run(command) {
  const { status } = spawnSync(command, { shell: true, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

if (existsSync('node_modules/typescript')) {
  await import('./install-binding.js');
  run('npm run --silent build');
} else {
  // A global install from git comes here too, with npm's settings for it in the environment.
  run('npm ci --include=dev --global=false --prefix . --loglevel=error');
}
