import { fileURLToPath } from 'node:url';
import type * as Binding from '@harperfast/rocksdb-js';
import { messageOf, SpinifexError } from '../errors.ts';

/** Loads the binding, or says how to install the binary that npm leaves out on Node 20. */
export async function loadBinding(): Promise<typeof Binding> {
  try {
    return await import('@harperfast/rocksdb-js');
  } catch (cause) {
    const installer = fileURLToPath(new URL('../../scripts/install-binding.js', import.meta.url));
    throw new SpinifexError(
      'unavailable',
      `RocksDB did not load (${messageOf(cause)}). To install its binary, run: node ${installer}`,
      { cause },
    );
  }
}
