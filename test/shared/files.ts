import { readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';

/** Other people's files, which are kept outside the project. */
export const SHARED = realpathSync(process.env.SPINIFEX_SHARED ?? '../shared');
export const REAL = join(SHARED, 'real');

export function realFiles(pattern) {
  return readdirSync(REAL, { recursive: true })
    .filter((name) => name.includes('/') && pattern.test(name))
    .sort();
}
