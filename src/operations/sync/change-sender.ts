// Makes changes on the server, many in a request, in such a way that one bad file fails alone.
import { describeFailure, isFaultOfFile } from '../../client/bulk-load.ts';
import type { Json } from '../../client/contract/index.ts';
import { reasonOf } from '../../client/remote-collection.ts';
import { byPath } from '../../formats/locations/stored-file.ts';
import { isArchive } from '../../formats/warc/file-kind.ts';
import type { BarredNames } from './barred-names.ts';
import { batchesOf, halvesOf, inParallel } from './batches.ts';
import { type Change, type LinkedChanges, PendingChanges } from './changes.ts';
import type { SyncContext } from './context.ts';
import { type FingerprintedFile, hasChanged, versionOf } from './file-versions.ts';
import { type Exception, ProgressShare } from './report.ts';
import { findSharer } from './sharers.ts';
import type { SyncedFile } from './synced-files.ts';
import { framesOf, type PostedFile, type Reading, type Upload } from './upload.ts';

/** An entry of the collection's activity lists this many names. */
const MOST_NAMES = 100;
/** Small files share a request, since each request waits for the server's disk. */
const MOST_BYTES_IN_PARALLEL = 16 * 1024 * 1024;
/** These requests are larger, because each may have to read the same large index again. */
const MOST_BYTES_IN_TURN = 1024 * 1024 * 1024;

const sizeOf = ({ arrival }: Change): number => arrival?.file.size ?? 0;
const nameCountOf = ({ dropped }: Change): number => dropped.reduce((sum, { names }) => sum + names.length, 0) || 1;

/** The names whose captures a change may load under others. An archive that keeps its name has none. */
function formerNamesOf({ arrival, origin, dropped }: Change): string[] {
  const names = [...dropped, ...(origin ? [origin] : [])].flatMap((record) => record.names);
  return arrival ? names.filter((name) => name !== arrival.name) : [];
}

function recordsKeepingName({ arrival, dropped }: Change): SyncedFile[] {
  return dropped.filter(({ path, names }) => path === arrival?.file.path && names[0] === arrival.name);
}

export class ChangeSender {
  readonly #context: SyncContext;
  readonly #changes: readonly Change[];
  readonly #pending: PendingChanges;
  readonly #barred: BarredNames;

  constructor(context: SyncContext, changes: readonly Change[], barred: BarredNames) {
    this.#context = context;
    this.#barred = barred;
    this.#changes = changes;
    this.#pending = new PendingChanges(context, changes);
  }

  /**
   * The names that an index gives are known only once it has been read. So no index is read while another request
   * replaces names, which might drop its captures. Pruning comes last, so that readers meet no gap.
   */
  async sendAll(): Promise<void> {
    const { options, reporter } = this.#context;
    const changes = this.#changes;
    if (changes.length === 0) return;
    const totalSize = changes.reduce((sum, change) => sum + sizeOf(change), 0);
    reporter.watcher.onStage('loading', totalSize);
    const isNewIndex = (change: Change): boolean => change.kind === 'added' && !isArchive(change);
    const replacements = changes.filter((change) => change.arrival && !isNewIndex(change));
    await this.#sendInBatches(this.#pending.independent(), options.jobs, MOST_BYTES_IN_PARALLEL);
    await this.#sendInBatches(replacements, 1, MOST_BYTES_IN_TURN);
    await this.#sendInBatches(changes.filter(isNewIndex), options.jobs, MOST_BYTES_IN_PARALLEL);
    await this.#sendInBatches(changes, 1, MOST_BYTES_IN_TURN);
  }

  #sendInBatches(changes: readonly Change[], jobs: number, mostBytes: number): Promise<void> {
    const pending = changes.filter((change) => this.#pending.has(change));
    const limits = [
      { most: MOST_NAMES, amountOf: nameCountOf },
      { most: mostBytes, amountOf: sizeOf },
    ];
    return inParallel(batchesOf(pending, limits), jobs, (batch) => this.#send(batch));
  }

  /** A request that a file spoils is halved, until that file has one to itself. */
  async #send(batch: readonly Change[]): Promise<void> {
    const groups = this.#groupsOf(batch);
    if (groups.length === 0) return;
    try {
      this.#record(groups, await this.#post(groups));
    } catch (error) {
      if (!isFaultOfFile(error)) throw error;
      if (groups.length === 1) return this.#giveUp(groups[0], error);
      for (const half of halvesOf(groups)) await this.#send(half.map(({ changes }) => changes[0]));
    }
  }

  #groupsOf(batch: readonly Change[]): LinkedChanges[] {
    const groups: LinkedChanges[] = [];
    const grouped = new Set<Change>();
    for (const change of batch) {
      if (grouped.has(change) || !this.#pending.has(change)) continue;
      const group = this.#pending.linkedTo(change);
      groups.push(group);
      for (const linked of group.changes) grouped.add(linked);
    }
    return groups;
  }

  async #uploadFor(groups: readonly LinkedChanges[]): Promise<Upload> {
    const { options, withdrawals } = this.#context;
    const changes = groups.flatMap((group) => group.changes);
    const sharers = [...new Set(groups.flatMap((group) => [...group.sharers]))];
    const replaced = new Set(groups.flatMap((group) => [...group.replaced]));
    return {
      files: await this.#filesToRead(changes, sharers, replaced),
      replace: [...replaced],
      formerNames: [...new Set(changes.flatMap(formerNamesOf))].filter((name) => !withdrawals.has(name)),
      notEmpty: options.force ? [] : changes.filter((change) => this.#hadCaptures(change)).map(({ path }) => path),
      gone: changes.flatMap(({ arrival, dropped }) =>
        dropped.map(({ path }) => path).filter((path) => path !== arrival?.file.path),
      ),
    };
  }

  /** An index still has a renamed file's old name, under which it would list that file again, even a withdrawn one. */
  async #filesToRead(
    changes: readonly Change[],
    sharers: readonly SyncedFile[],
    replaced: ReadonlySet<string>,
  ): Promise<PostedFile[]> {
    const archives = [...sharers, ...changes.flatMap(recordsKeepingName)].filter(isArchive);
    const keptNames = new Set(archives.map(({ names }) => names[0]));
    const keepsName = (name: string): boolean => keptNames.has(name) || this.#context.withdrawals.has(name);
    const files: PostedFile[] = [];
    for (const { arrival, dropped } of changes) {
      const renamed = dropped[0]?.renamed?.filter(([name]) => keepsName(name));
      if (arrival) files.push({ ...arrival, renamed, withheld: this.#withheldBy(renamed) });
    }
    for (const sharer of sharers) {
      const renamed = sharer.renamed?.filter(([name]) => keepsName(name) || !replaced.has(name));
      files.push({ ...(await findSharer(this.#context.source, sharer)), renamed, withheld: this.#withheldBy(renamed) });
    }
    return files.sort((one, other) => byPath(one.file, other.file));
  }

  /** The server skips a renaming whose new name the index has too, which would bring a withdrawn file back as it was. */
  #withheldBy(renamed: SyncedFile['renamed'] = []): Set<string> {
    const asRead = new Set(renamed.map(([, name]) => name));
    return new Set(renamed.flatMap(([name]) => (this.#context.withdrawals.has(name) && !asRead.has(name) ? name : [])));
  }

  #hadCaptures({ path, arrival, dropped }: Change): boolean {
    const names = arrival ? dropped.find((record) => record.path === path)?.names : undefined;
    return names?.some((name) => !this.#context.withdrawals.has(name)) ?? false;
  }

  async #post(groups: readonly LinkedChanges[]): Promise<Json<'SyncResult'>> {
    const { options, server, reporter } = this.#context;
    const upload = await this.#uploadFor(groups);
    if (options.dryRun) {
      const files = upload.files.map((file) => this.#guessRecord(file));
      return { files, records: 0, leftOut: 0, skipped: 0, problems: [] };
    }
    const size = groups.flatMap(({ changes }) => changes).reduce((sum, change) => sum + sizeOf(change), 0);
    const share = new ProgressShare(reporter.watcher, size);
    const heldOut = new Map<string, Exception>();
    const isBarred = (name: string, path: string): boolean => {
      const reason = this.#barred.reasonFor(name);
      if (reason) heldOut.set(name, { path, reason });
      return reason !== undefined;
    };
    const reading: Reading = {
      onRead: (bytes) => share.advance(bytes),
      onFlaw: (message) => reporter.watcher.onNote(message),
      isBarred: this.#barred.isEmpty ? undefined : isBarred,
    };
    try {
      const result = await server.post(() => {
        share.restart();
        return framesOf(upload, reading);
      });
      share.advance(size);
      const byRenaming = result.files.flatMap((file) => [
        ...this.#heldOutByRenaming(file),
        ...this.#heldOutByOldName(file),
      ]);
      for (const { path, reason } of [...heldOut.values(), ...byRenaming]) reporter.except('heldOut', path, reason);
      return result;
    } catch (error) {
      share.restart();
      throw error;
    }
  }

  /** Another file has taken the old name of a withdrawn one, and nothing tells whose an index's lines are. */
  #heldOutByRenaming({ path, names, renamed = [] }: SyncedFile): Exception[] {
    const { withdrawals } = this.#context;
    return renamed
      .filter(([name, asRead]) => withdrawals.has(name) && !withdrawals.has(asRead))
      .filter(([name, asRead]) => names.includes(name) && !names.includes(asRead))
      .map(([name, asRead]) => ({
        path,
        reason: `its lines of ${asRead}, since that became ${name}, which was withdrawn`,
      }));
  }

  /** A file that was let in under its new name alone goes out again when its index goes back to the old one. */
  #heldOutByOldName({ path, names }: SyncedFile): Exception[] {
    const { records, withdrawals } = this.#context;
    return (records.at(path)?.renamed ?? [])
      .filter(([name, asRead]) => withdrawals.has(asRead) && !withdrawals.has(name))
      .filter(([name, asRead]) => names.includes(asRead) && !names.includes(name))
      .map(([name, asRead]) => ({
        path,
        reason: `its lines of ${name}, since they name ${asRead}, which was withdrawn`,
      }));
  }

  /** A dry run reads no index, so it takes one to give the names that it gave before. */
  #guessRecord(posted: FingerprintedFile): Json<'SyncedFile'> {
    const names = isArchive(posted.file) ? [posted.name] : this.#context.records.at(posted.file.path)?.names;
    return { ...versionOf(posted), names: names ?? [] };
  }

  #record(groups: readonly LinkedChanges[], result: Json<'SyncResult'>): void {
    const { records, reporter } = this.#context;
    const { report, watcher } = reporter;
    for (const change of groups.flatMap(({ changes }) => changes)) {
      const { kind, path, dropped } = change;
      this.#pending.remove(change);
      for (const record of dropped) records.forget(record.path);
      if (kind === 'moved') report.moved.push({ from: dropped[0].path, to: path });
      else if (kind !== 'displaced') report[kind].push(path);
    }
    for (const record of result.files) records.save(record);
    report.records += result.records;
    report.leftOut += result.leftOut;
    report.linesWithoutUrl += result.withoutUrl ?? 0;
    report.skippedLines += result.skipped;
    for (const { path, line, problem } of result.problems) watcher.onNote(`${path}: skipped line ${line}: ${problem}`);
  }

  async #giveUp(group: LinkedChanges, error: unknown): Promise<void> {
    const { reporter } = this.#context;
    const { changes, sharers } = group;
    const isAlone = changes.length === 1 && sharers.size === 0;
    const busyPath = await this.#busyFileOf(group);
    for (const change of changes) {
      const { path } = change;
      this.#pending.remove(change);
      reporter.watcher.onProgress(sizeOf(change));
      if (busyPath === path) reporter.except('waiting', path, 'it changed while it was being read');
      else if (busyPath) reporter.except('waiting', path, `it shares names with ${busyPath}, which is waiting`);
      else if (isAlone) reporter.except('failed', path, describeFailure(error));
      else reporter.except('failed', path, `It shares names with other files, and one failed: ${reasonOf(error)}`);
    }
  }

  /** The path of a file that is being written, which would explain the failure. */
  async #busyFileOf({ changes, sharers }: LinkedChanges): Promise<string | undefined> {
    const { source, reporter } = this.#context;
    for (const { path } of [...changes, ...sharers]) {
      const file = source.files.get(path)?.file;
      if (reporter.isWaiting(path) || source.unfinished.has(path) || (file && (await hasChanged(file)))) return path;
    }
    return undefined;
  }
}
