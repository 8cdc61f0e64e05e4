import type { Json } from '../../client/contract/index.ts';

/** The server's record of a file that syncing has read. */
export type SyncedFile = Json<'SyncedFile'>;

/** A copy of the server's records, which a sync keeps up to date as it changes them. */
export class SyncedFiles {
  readonly #byPath = new Map<string, SyncedFile>();
  /** Made when it is first needed, which it is not if nothing has changed. Nearly every name has one record. */
  #byName: Map<string, SyncedFile | Set<SyncedFile>> | undefined;

  constructor(records: readonly SyncedFile[]) {
    for (const record of records) this.#byPath.set(record.path, record);
  }

  at(path: string): SyncedFile | undefined {
    return this.#byPath.get(path);
  }

  all(): Iterable<SyncedFile> {
    return this.#byPath.values();
  }

  /** The files whose captures give this name. */
  *giving(name: string): Generator<SyncedFile> {
    if (!this.#byName) {
      this.#byName = new Map();
      for (const record of this.all()) this.#addNames(record);
    }
    const found = this.#byName.get(name);
    if (found instanceof Set) yield* found;
    else if (found) yield found;
  }

  /** Whether any file gives this name, apart from those that are excepted. */
  isGiven(name: string, excepted: readonly (SyncedFile | undefined)[] = []): boolean {
    for (const record of this.giving(name)) if (!excepted.includes(record)) return true;
    return false;
  }

  /** The files that give an archive's name. It has none if it is among them itself, as it is when it has only moved. */
  rivalsFor({ name, fingerprint }: { name: string; fingerprint: string }): SyncedFile[] {
    const givers = [...this.giving(name)];
    return givers.some((record) => record.fingerprint === fingerprint) ? [] : givers;
  }

  save(record: SyncedFile): void {
    this.forget(record.path);
    this.#byPath.set(record.path, record);
    this.#addNames(record);
  }

  forget(path: string): void {
    const record = this.#byPath.get(path);
    if (!record) return;
    this.#byPath.delete(path);
    for (const name of record.names) {
      const found = this.#byName?.get(name);
      if (found instanceof Set) found.delete(record);
      else this.#byName?.delete(name);
    }
  }

  #addNames(record: SyncedFile): void {
    if (!this.#byName) return;
    for (const name of record.names) {
      const found = this.#byName.get(name);
      if (found instanceof Set) found.add(record);
      else this.#byName.set(name, found ? new Set([found, record]) : record);
    }
  }
}
