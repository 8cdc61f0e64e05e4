// The dictionary of file names, in the `files` key space:
//
//   | i | id (4) |  ->  name          | n | name |  ->  id (4)
import { boundedUrlKey } from '../codec/capture-key.ts';
import { Phrase } from '../codec/phrase.ts';
import type { StoredCapture } from '../codec/stored-capture.ts';
import { SpinifexError } from '../errors.ts';
import { type Key, type Store, textKey, type Write } from '../store/store.ts';

function idBytes(id: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(id);
  return bytes;
}

function idKey(id: number): Key {
  return `i${idBytes(id).toString('latin1')}`;
}

function nameKey(name: string): Key {
  return `n${boundedUrlKey(textKey(name))}`;
}

export async function readFileId(store: Store, name: string): Promise<number | undefined> {
  return (await store.get('files', nameKey(name)))?.readUInt32BE();
}

export function fileWrites(id: number, name: string): Write[] {
  return [
    { space: 'files', key: idKey(id), value: Buffer.from(name) },
    { space: 'files', key: nameKey(name), value: idBytes(id) },
  ];
}

/** Roughly the bytes that one thread spends on names, for all collections together. */
const CACHE_BUDGET = 16 * 1024 * 1024;
const filled = new Set<Map<number, Phrase>>();
let spent = 0;

/** Gives captures their files' names. An id never changes its meaning, so the cache is never stale. */
export class FileNames {
  readonly #store: Store;
  readonly #cache = new Map<number, Phrase>();

  constructor(store: Store) {
    this.#store = store;
  }

  async fill(captures: readonly StoredCapture[]): Promise<void> {
    for (let at = this.#fillCached(captures, 0); at < captures.length; at = this.#fillCached(captures, at + 1)) {
      captures[at].file = await this.#read(captures[at].fileId);
    }
  }

  /** Returns the place of the first capture whose name must be read. */
  #fillCached(captures: readonly StoredCapture[], start: number): number {
    for (let at = start; at < captures.length; at++) {
      const capture = captures[at];
      if (capture.fileId === 0) continue;
      capture.file = this.#cache.get(capture.fileId);
      if (!capture.file) return at;
    }
    return captures.length;
  }

  async #read(id: number): Promise<Phrase> {
    const stored = await this.#store.get('files', idKey(id));
    if (!stored) throw new SpinifexError('corrupt', `The index is damaged: file ${id} has no name`);
    if (spent > CACHE_BUDGET) {
      for (const cache of filled) cache.clear();
      filled.clear();
      spent = 0;
    }
    const name = new Phrase(stored.toString());
    spent += 160 + 4 * name.length;
    filled.add(this.#cache.set(id, name));
    return name;
  }
}
