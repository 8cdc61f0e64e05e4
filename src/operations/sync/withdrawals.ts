// Keeps a withdrawn archive out, even when it has since been moved or copied.

import type { Json } from '../../client/contract/index.ts';
import { isArchive } from '../../formats/warc/file-kind.ts';
import type { FingerprintedFile } from './file-versions.ts';
import { Namesakes } from './namesakes.ts';
import type { Source, SourceFile } from './source.ts';
import type { SyncServer } from './sync-server.ts';
import type { SyncedFile, SyncedFiles } from './synced-files.ts';

type BarredFile = Json<'BarredFiles'>[number];

export class Withdrawals {
  readonly namesakes: Namesakes;
  /** The withdrawn files whose fingerprints are in their records, and yet are not barred on the server. */
  readonly unbarred: readonly BarredFile[];
  readonly #names: ReadonlySet<string>;
  readonly #records: SyncedFiles;
  readonly #nameByFingerprint = new Map<string, string>();
  readonly #fingerprinted = new Set<string>();

  static async of(server: SyncServer, records: SyncedFiles, source: Source): Promise<Withdrawals> {
    // In the other order, a file that is withdrawn between the two would seem to have been loaded again on purpose.
    const barred = await server.barredFiles();
    return new Withdrawals(await server.names('withdrawn'), barred, records, source);
  }

  constructor(names: ReadonlySet<string>, barred: readonly BarredFile[], records: SyncedFiles, source: Source) {
    this.#names = names;
    this.#records = records;
    this.bar(barred);
    const covered = [...records.all()].filter((record) => this.covers(record));
    this.unbarred = covered
      .filter(({ fingerprint, size }) => size > 0 && !this.#nameByFingerprint.has(fingerprint))
      .map(({ fingerprint, names: [name] }) => ({ fingerprint, name }));
    this.bar(this.unbarred);
    this.namesakes = new Namesakes(names, covered, source);
  }

  bar(files: readonly BarredFile[]): void {
    for (const { fingerprint, name } of files) {
      this.#nameByFingerprint.set(fingerprint, name);
      this.#fingerprinted.add(name);
    }
  }

  has(name: string): boolean {
    return this.#names.has(name);
  }

  /** Such a record is never pruned or moved, so that its path stays held out. */
  covers(record: SyncedFile): boolean {
    return this.#names.has(record.names[0]) && isArchive(record);
  }

  /** Whether a file's own path shows that it was withdrawn. A name that is live was loaded on purpose. */
  isWithdrawn({ file, name }: SourceFile, live: ReadonlySet<string>): boolean {
    if (!isArchive(file) || live.has(name)) return false;
    const record = this.#records.at(file.path);
    return this.#names.has(name) || (record !== undefined && this.covers(record));
  }

  /** Whether a file was withdrawn under a new name, and its old one is live only because another file now has that. */
  isSucceeded(arrival: FingerprintedFile): boolean {
    const record = this.#records.at(arrival.file.path);
    return record !== undefined && this.covers(record) && this.#records.rivalsFor(arrival).length > 0;
  }

  /** One that was withdrawn before it was ever synced is known only by its name, until a sync has seen it. */
  lacksFingerprint(name: string): boolean {
    return this.#names.has(name) && !this.#fingerprinted.has(name);
  }

  /** Whether a record is of a barred file whose name is live again, whatever was loaded under it. */
  isReloaded({ fingerprint, names }: SyncedFile): boolean {
    return names.length > 0 && this.#nameByFingerprint.get(fingerprint) === names[0] && !this.#names.has(names[0]);
  }

  /** The withdrawn file that a file is a copy of, unless that copy was loaded on purpose. */
  originalOf({ file, name, fingerprint }: FingerprintedFile, live: ReadonlySet<string>): string | undefined {
    // All empty files are alike.
    const original = file.size > 0 ? this.#nameByFingerprint.get(fingerprint) : undefined;
    if (original === undefined || !live.has(name)) return original;
    const wasSynced = this.#records.at(file.path)?.fingerprint === fingerprint;
    // A name that is live by an index, or by an earlier file at this path, shows no purpose.
    return wasSynced || !this.#records.isGiven(name) ? undefined : original;
  }
}
