import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { RocksDatabase } from '@harperfast/rocksdb-js';
import { SpinifexError } from '../../base/errors.ts';
import { fileNameOf } from './tables.ts';

/** Throws unless each table of a column family is there at its full size, and each blob file is there. */
export function checkLiveFiles(databaseFolder: string, family: RocksDatabase): void {
  const listing = family.getDBProperty('rocksdb.sstables') ?? '';
  const check = (name: string, expected?: number): void => {
    const size = statSync(join(databaseFolder, name), { throwIfNoEntry: false })?.size;
    if (!size) throw new SpinifexError('damaged', `The file ${name} is missing or empty`);
    if (expected !== undefined && size !== expected)
      throw new SpinifexError('damaged', `The file ${name} has ${size} bytes, and should have ${expected}`);
  };
  for (const [, number, size] of listing.matchAll(/^ (\d+):(\d+)\[/gm))
    check(fileNameOf(Number(number), 'sst'), Number(size));
  for (const [, number] of listing.matchAll(/^blob_file_number: (\d+)/gm)) check(fileNameOf(Number(number), 'blob'));
}
