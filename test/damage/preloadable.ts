import { join } from 'node:path';
import { run } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

/** Compiles one of this folder's C files, and gives a path for LD_PRELOAD. */
export async function preloadable(name) {
  const library = join(scratchFolder(), `${name}.so`);
  await run('cc', ['-shared', '-fPIC', '-o', library, `test/damage/${name}.c`, '-ldl', '-lpthread']);
  return library;
}
