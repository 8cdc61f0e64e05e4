import { fileURLToPath } from 'node:url';
import type * as Binding from '@harperfast/rocksdb-js';
import { messageOf, SpinifexError } from '../../base/errors.ts';

/** Loads the binding, or says what to do about its binary. */
export async function loadBinding(): Promise<typeof Binding> {
  try {
    return await import('@harperfast/rocksdb-js');
  } catch (cause) {
    const problem = messageOf(cause);
    throw new SpinifexError('unavailable', `RocksDB did not load (${problem}). ${adviceFor(problem)}`, { cause });
  }
}

export function adviceFor(problem: string): string {
  const inPackage = (path: string): string => fileURLToPath(new URL(`../../../${path}`, import.meta.url));
  const needs = 'Its binary needs glibc 2.34 and the libstdc++ of GCC 12 (GLIBCXX 3.4.30)';
  if (/version .GLIBC_/.test(problem)) return `${needs}. Run Spinifex on a newer system, or in a container`;
  if (/version .(?:GLIBCXX|CXXABI)_/.test(problem))
    return `${needs}. Preload a newer libstdc++, as ${inPackage('docs/configuration.md')} shows`;
  // On Node 20, npm leaves the binary out.
  return `To install its binary, run: node ${inPackage('scripts/install-binding.js')}`;
}
