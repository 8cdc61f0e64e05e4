import type { Batch, EntryCursor } from '../../codec/batch.ts';
import { ByteWriter } from '../../codec/byte-writer.ts';
import { HASH_SIZE } from '../../codec/capture-key.ts';
import { writeVarint } from '../../codec/varint.ts';
import { keyOf, type Store, slicesOf, startingWith, type Write } from '../../store/store.ts';
import { aliasWrites } from '../aliases.ts';
import { fileWrites, readFileId } from '../file-names.ts';
import { fieldWrite, type IndexVersion, metaWrite, readMeta } from '../meta.ts';

/** The writes that batches stand for, given what a store holds now. */
export async function applyBatches(
  store: Store,
  indexVersion: IndexVersion,
  batches: readonly Batch[],
): Promise<Write[]> {
  const applier = new BatchApplier(store, indexVersion, new ByteWriter(batches[0].bytes.length));
  for (const batch of batches) await applier.take(batch);
  return applier.writes;
}

class BatchApplier {
  readonly writes: Write[] = [];
  readonly #store: Store;
  readonly #onePerSecond: boolean;
  /** Holds the bytes of the keys. Growing it leaves the earlier ones where they are. */
  readonly #arena: ByteWriter;
  /** Includes the files that these batches are the first to name. */
  readonly #fileIds = new Map<string, number>();
  #lastFile: number | undefined;

  constructor(store: Store, indexVersion: IndexVersion, arena: ByteWriter) {
    this.#store = store;
    this.#onePerSecond = indexVersion === 3;
    this.#arena = arena;
  }

  /** A batch that deletes, or changes aliases, looks at the store, so it must be the only one. */
  async take(batch: Batch): Promise<void> {
    const { action, files, fields, aliases } = batch.heading;
    const fileIds: (number | undefined)[] = [0];
    for (const name of files) fileIds.push(await (action === 'add' ? this.#idFor(name) : this.#knownId(name)));
    if (action === 'add') this.#add(batch, fileIds as number[]);
    else await this.#delete(batch, fileIds);
    if (action === 'add') for (const name of fields) this.writes.push(fieldWrite(name));
    for (const [alias, target] of new Map(aliases.map(({ from, to }) => [from, to]))) {
      this.writes.push(...(await aliasWrites(this.#store, alias, target)));
    }
  }

  async #idFor(name: string): Promise<number> {
    let id = this.#fileIds.get(name) ?? (await readFileId(this.#store, name));
    if (id === undefined) {
      id = (this.#lastFile ?? (await readMeta(this.#store, 'lastFile')) ?? 0) + 1;
      this.#lastFile = id;
      this.writes.push(...fileWrites(id, name), metaWrite('lastFile', id));
    }
    this.#fileIds.set(name, id);
    return id;
  }

  /** A dump in columns writes a name's spaces as `%20`, and its lines must be able to delete. */
  async #knownId(name: string): Promise<number | undefined> {
    return (await readFileId(this.#store, name)) ?? readFileId(this.#store, name.replaceAll('%20', ' '));
  }

  #add(batch: Batch, fileIds: readonly number[]): void {
    const arena = this.#arena;
    for (const entry = batch.entries(); entry.next(); ) {
      const start = arena.length;
      if (this.#onePerSecond) {
        arena.byte(0);
        this.#writeLocator(batch, entry, fileIds[entry.file]);
        arena.bytes[start] = arena.length - start - 1;
        arena.copy(batch.bytes, entry.valueStart, entry.end);
        this.writes.push({ space: 'captures', key: stemIn(batch, entry), value: this.#since(start) });
      } else {
        const value = new Uint8Array(
          batch.bytes.buffer,
          batch.bytes.byteOffset + entry.valueStart,
          entry.end - entry.valueStart,
        );
        this.writes.push({ space: 'captures', key: this.#keyOf(batch, entry, fileIds[entry.file]), value });
      }
    }
  }

  async #delete(batch: Batch, fileIds: readonly (number | undefined)[]): Promise<void> {
    for (const entry = batch.entries(); entry.next(); ) {
      const placeSize = entry.valueStart - entry.placeStart;
      const fileId = fileIds[entry.file];
      if (this.#onePerSecond) this.writes.push({ space: 'captures', key: stemIn(batch, entry) });
      else if (placeSize === 0) await this.#deleteUnder(stemIn(batch, entry));
      else if (fileId === undefined) continue;
      // A line with only the fields of CDX11 also stands for the captures that have more.
      else if (placeSize === HASH_SIZE) await this.#deleteUnder(this.#keyOf(batch, entry, fileId));
      else this.writes.push({ space: 'captures', key: this.#keyOf(batch, entry, fileId) });
    }
  }

  async #deleteUnder(prefix: Uint8Array): Promise<void> {
    const range = startingWith(Buffer.from(prefix).toString('latin1'));
    for await (const rows of slicesOf(this.#store.scan('captures', range))) {
      for (const row of rows) this.writes.push({ space: 'captures', key: keyOf(row) });
    }
  }

  #keyOf(batch: Batch, entry: EntryCursor, fileId: number): Uint8Array {
    const start = this.#arena.length;
    this.#arena.copy(batch.bytes, entry.stemStart, entry.placeStart);
    this.#writeLocator(batch, entry, fileId);
    return this.#since(start);
  }

  #writeLocator(batch: Batch, entry: EntryCursor, fileId: number): void {
    writeVarint(this.#arena, fileId);
    this.#arena.copy(batch.bytes, entry.placeStart, entry.valueStart);
  }

  #since(start: number): Uint8Array {
    return new Uint8Array(this.#arena.bytes.buffer, start, this.#arena.length - start);
  }
}

function stemIn(batch: Batch, entry: EntryCursor): Uint8Array {
  return batch.bytes.subarray(entry.stemStart, entry.placeStart);
}
