// The compiler leaves the output of a source file that has gone, and that would be packed.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const built = existsSync('dist') ? readdirSync('dist', { recursive: true }) : [];
for (const path of built.filter((name) => /\.(?:js|d\.ts)$/.test(name) && !name.startsWith('dashboard'))) {
  if (!existsSync(join('src', path.replace(/\.(?:js|d\.ts)$/, '.ts')))) rmSync(join('dist', path));
}
