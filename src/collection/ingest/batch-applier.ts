import { ByteWriter } from '../../base/bytes/byte-writer.ts';
import { writeVarint } from '../../base/bytes/varint.ts';
import { boundedUrlKey, HASH_SIZE, parseUrlTimeKey, urlTimeKeyOf } from '../../storage/captures/capture-key.ts';
import { StoredCapture } from '../../storage/captures/stored-capture.ts';
import { ANY_HASH, Batch, type BatchHeading, type EntryCursor, headingOnly } from '../../storage/journal/batch.ts';
import { type Key, keyOf, type Store, slicesOf, startingWith, type Write } from '../../storage/store.ts';
import { accessWrites } from '../access/records.ts';
import { aliasWrites, FinalTargets } from '../aliases.ts';
import { fileWrites, readFileId, withdrawalWrites } from '../file-names.ts';
import { fieldWrite, type IndexVersion, metaWrite, readMeta } from '../meta.ts';

/** Marks a batch whose caller has seen to its file ids, and will see to its aliases. */
interface Prepared {
  readonly fileIds: readonly number[] | undefined;
}

/** Makes the writes of a plan, and after them `lastly`. Their order makes it safe to start again after any of them. */
export type Plan = (lastly: readonly Write[]) => Promise<void>;

/** Does all of the reading that batches need, and so all that could refuse them. It changes nothing. */
export async function planBatches(
  store: Store,
  indexVersion: IndexVersion,
  batches: readonly Batch[],
  prepared?: Prepared,
): Promise<Plan> {
  const applier = new BatchApplier(store, indexVersion);
  for (const batch of batches) await applier.take(batch, prepared);
  return async (lastly) => {
    const parts = [...applier.parts, lastly];
    if (batches.every(({ isSmall, heading }) => isSmall || heading.access))
      await store.write(parts.flatMap((part) => [...part]));
    else for (const part of parts) await store.writeEach(part);
  };
}

/** Brings batches into a store, and after them `lastly`. */
export async function applyBatches(
  store: Store,
  indexVersion: IndexVersion,
  batches: readonly Batch[],
  lastly: readonly Write[],
  prepared?: Prepared,
): Promise<void> {
  const plan = await planBatches(store, indexVersion, batches, prepared);
  await plan(lastly);
}

/** Applies a change that has no captures, and so is the same at any index version. */
export function applyHeading(store: Store, heading: Partial<BatchHeading>): Promise<void> {
  return applyBatches(store, 5, [new Batch(headingOnly(heading))], []);
}

/** The rows that a batch's captures have in a store that it has been applied to. */
export async function capturesAsStored(store: Store, indexVersion: IndexVersion, batch: Batch): Promise<Write[]> {
  const applier = new BatchApplier(store, indexVersion);
  await applier.take(batch);
  return applier.parts.flatMap((part) => [...part]).filter(({ space }) => space === 'captures');
}

const ARENA_SIZE = 64 * 1024;
/** Holds the bytes of keys. A full one is left to the garbage collector, so that they never change. */
let arena = new ByteWriter(ARENA_SIZE);

class BatchApplier {
  /** The captures' writes are made as they are taken, so that they do not outlive a collection of garbage. */
  readonly parts: Iterable<Write>[] = [];
  readonly #store: Store;
  readonly #onePerSecond: boolean;
  /** The files that these batches are the first to name. */
  readonly #fileIds = new Map<string, number>();
  readonly #targets: FinalTargets;
  #lastFile: number | undefined;

  constructor(store: Store, indexVersion: IndexVersion) {
    this.#store = store;
    this.#targets = new FinalTargets(store);
    this.#onePerSecond = indexVersion === 3;
  }

  /** A batch that deletes, or changes anything but captures, looks at the store, so it must be the only one. */
  async take(batch: Batch, prepared?: Prepared): Promise<void> {
    const { action, files, fields, aliases, access, withdraw = [] } = batch.heading;
    for (const name of withdraw) {
      const id = await readFileId(this.#store, name);
      if (id !== undefined) this.parts.push(withdrawalWrites(id, name));
    }
    if (access) this.parts.push(await accessWrites(this.#store, access));
    const known =
      prepared?.fileIds ??
      (await Promise.all(
        files.map((name) => (action === 'add' ? readFileId(this.#store, name) : this.#knownId(name))),
      ));
    const fileIds: (number | undefined)[] = [0];
    for (const [index, name] of files.entries())
      fileIds.push(known[index] ?? (action === 'add' ? await this.#newId(name) : undefined));
    if (action === 'add') this.parts.push(fields.map(fieldWrite), this.#additions(batch, fileIds as number[]));
    else this.parts.push(await this.#deletions(batch, fileIds));
    for (const [alias, target] of new Map((prepared ? [] : aliases).map(({ from, to }) => [from, to]))) {
      this.parts.push(await aliasWrites(this.#store, alias, target));
    }
  }

  async #newId(name: string): Promise<number> {
    let id = this.#fileIds.get(name);
    if (id === undefined) {
      id = (this.#lastFile ?? (await readMeta(this.#store, 'lastFile')) ?? 0) + 1;
      this.#lastFile = id;
      this.parts.push([metaWrite('lastFile', id), ...fileWrites(id, name)]);
    }
    this.#fileIds.set(name, id);
    return id;
  }

  /** A dump in columns writes a name's spaces as `%20`, and its lines must be able to delete. */
  async #knownId(name: string): Promise<number | undefined> {
    return (await readFileId(this.#store, name)) ?? readFileId(this.#store, name.replaceAll('%20', ' '));
  }

  *#additions(batch: Batch, fileIds: readonly number[]): Generator<Write> {
    const { buffer, byteOffset } = batch.bytes;
    for (const entry = batch.entries(); entry.next(); ) {
      const fileId = fileIds[entry.file];
      if (this.#onePerSecond) {
        yield { space: 'captures', key: stemIn(batch, entry), value: valueWithLocator(batch, entry, fileId) };
      } else {
        const value = new Uint8Array(buffer, byteOffset + entry.valueStart, entry.end - entry.valueStart);
        yield { space: 'captures', key: keyWithLocator(batch, entry, fileId), value };
      }
    }
  }

  async #deletions(batch: Batch, fileIds: readonly (number | undefined)[]): Promise<Write[]> {
    const writes: Write[] = [];
    for (const entry = batch.entries(); entry.next(); ) {
      const placeSize = entry.valueStart - entry.offsetOrHashStart;
      const fileId = fileIds[entry.file];
      let key = await this.#stemToDelete(batch, entry);
      if (!this.#onePerSecond && placeSize > 0) {
        if (fileId === undefined) continue;
        key += Buffer.from(keyWithLocator(batch, entry, fileId)).toString(
          'latin1',
          entry.offsetOrHashStart - entry.keyStart,
        );
      }
      // A line with only the fields of CDX11 also stands for the captures that have more.
      if (this.#onePerSecond || (placeSize > ANY_HASH && placeSize !== HASH_SIZE))
        writes.push({ space: 'captures', key });
      else {
        for await (const rows of slicesOf(
          this.#store.scan('captures', startingWith(placeSize === ANY_HASH ? key.slice(0, -1) : key)),
        )) {
          const doomed = placeSize === ANY_HASH ? rows.filter((row) => !new StoredCapture(row).isLocated) : rows;
          for (const row of doomed) writes.push({ space: 'captures', key: keyOf(row) });
        }
      }
    }
    return writes;
  }

  /** A query lists an aliased capture under its target's key, but it is stored under its own. */
  async #stemToDelete({ bytes }: Batch, entry: EntryCursor): Promise<Key> {
    const stem = bytes.toString('latin1', entry.keyStart, entry.offsetOrHashStart);
    if (entry.end === entry.valueStart) return stem;
    const ownKey = bytes.toString('latin1', entry.valueStart, entry.end);
    const { urlKey, timestamp } = parseUrlTimeKey(stem);
    const target = await this.#targets.finalTargetOf(ownKey);
    return boundedUrlKey(target) === urlKey ? urlTimeKeyOf(boundedUrlKey(ownKey), timestamp) : stem;
  }
}

function stemIn(batch: Batch, entry: EntryCursor): Uint8Array {
  return batch.bytes.subarray(entry.keyStart, entry.offsetOrHashStart);
}

function keyWithLocator({ view }: Batch, entry: EntryCursor, fileId: number): Uint8Array {
  const start = makeRoomFor(entry);
  arena.copyFrom(view, entry.keyStart, entry.offsetOrHashStart);
  writeVarint(arena, fileId);
  arena.copyFrom(view, entry.offsetOrHashStart, entry.valueStart);
  return new Uint8Array(arena.bytes.buffer, start, arena.length - start);
}

function valueWithLocator({ view }: Batch, entry: EntryCursor, fileId: number): Uint8Array {
  const start = makeRoomFor(entry);
  arena.byte(0);
  writeVarint(arena, fileId);
  arena.copyFrom(view, entry.offsetOrHashStart, entry.valueStart);
  arena.bytes[start] = arena.length - start - 1;
  arena.copyFrom(view, entry.valueStart, entry.end);
  return arena.bytes.subarray(start, arena.length);
}

function makeRoomFor({ keyStart, end }: EntryCursor): number {
  if (arena.length + end - keyStart > ARENA_SIZE - 16) arena = new ByteWriter(ARENA_SIZE);
  return arena.length;
}
