import { fileURLToPath } from 'node:url';
import type * as Binding from '@harperfast/rocksdb-js';
import { messageOf, noticeFullDisk, SpinifexError } from '../errors.ts';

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

/** Sorts out the failures that an operator can act on. RocksDB tells them apart only in words. */
export function translateFailure(cause: unknown): unknown {
  const message = messageOf(cause);
  if (/Corruption/.test(message)) return new SpinifexError('corrupt', 'The index is damaged', { cause });
  if (/While lock file/.test(message))
    return new SpinifexError('unavailable', 'Another process has it open', { cause });
  return noticeFullDisk(cause);
}
