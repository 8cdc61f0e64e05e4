import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** Other people's files, which are kept outside the project. */
export const SHARED = resolve(process.env.SPINIFEX_SHARED ?? '../shared');
export const REAL = join(SHARED, 'real');

export function realFiles(pattern) {
  return readdirSync(REAL, { recursive: true })
    .filter((name) => name.includes('/') && pattern.test(name))
    .sort();
}
