// Where things are in the data directory:
//
//   NAME/rocksdb/    a collection's store
//   NAME/journal/    its write-ahead log
//   .spool/          large loads that are still arriving, and other temporary files
//   .replaced/NAME/  what a collection held before a copy of its primary took its place
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { quote, SpinifexError } from '../errors.ts';

const NAME = /^[A-Za-z0-9_-]{1,255}$/;
/** The server's own routes are under this name. */
const RESERVED = 'api';

export function isCollectionName(name: string): boolean {
  return NAME.test(name) && name !== RESERVED;
}

export function checkCollectionName(name: string): void {
  if (isCollectionName(name)) return;
  const rule = name === RESERVED ? 'it is reserved' : 'use up to 255 letters, digits, - and _';
  throw new SpinifexError('bad-parameter', `Bad collection name ${quote(name)}: ${rule}`);
}

export function noSuchCollection(name: string): SpinifexError {
  return new SpinifexError('not-found', `There is no collection ${quote(name)}`);
}

export class DataDirectory {
  readonly path: string;
  readonly spool: string;

  constructor(path: string) {
    this.path = path;
    this.spool = join(path, '.spool');
  }

  folderOf(name: string): string {
    return join(this.path, name);
  }

  journalOf(name: string): string {
    return join(this.path, name, 'journal');
  }

  /** A path that no earlier copy has. */
  replacedOf(name: string): string {
    for (let count = 1; ; count++) {
      const path = join(this.path, '.replaced', count === 1 ? name : `${name.slice(0, 240)}-${count}`);
      if (!existsSync(path)) return path;
    }
  }

  /** A new path, which is cleared at the next start. */
  temporary(): string {
    return join(this.spool, randomUUID());
  }

  /** The entries that could be collections, sorted. */
  names(): string[] {
    if (isCollectionFolder(this.path))
      throw new SpinifexError(
        'bad-setting',
        `${this.path} is one collection's folder. Give the directory that holds it`,
      );
    return readdirSync(this.path).filter(isCollectionName).sort();
  }

  /** OutbackCDX keeps RocksDB's files at the top of a collection's folder. */
  isOutbackCdx(name: string): boolean {
    return existsSync(join(this.path, name, 'CURRENT'));
  }
}

function isCollectionFolder(path: string): boolean {
  if (statSync(join(path, 'CURRENT'), { throwIfNoEntry: false })?.isFile()) return true;
  const store = join(path, 'rocksdb');
  // OutbackCDX may have a collection of that name, but none with our key spaces.
  const isOurs = (file: string): boolean =>
    file.startsWith('OPTIONS-') && readFileSync(join(store, file), 'latin1').includes('[CFOptions "meta"]');
  return existsSync(join(store, 'CURRENT')) && readdirSync(store).some(isOurs);
}
