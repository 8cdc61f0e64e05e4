// Looks into the files that differ from their records, to find which of them are to be synced now.

import { describeFailure, retrying } from '../../client/bulk-load.ts';
import type { Json } from '../../client/contract/index.ts';
import type { ListedFile } from '../../formats/locations/stored-file.ts';
import { isArchive } from '../../formats/warc/file-kind.ts';
import { inParallel } from './batches.ts';
import type { Comparison } from './comparison.ts';
import type { SyncContext } from './context.ts';
import { type FingerprintedFile, fingerprintOf, hasChanged } from './file-versions.ts';
import { unsettledAmong } from './settling.ts';
import type { SourceFile } from './source.ts';
import type { SyncedFile } from './synced-files.ts';

export interface Examination {
  /** The files to be loaded or recognised as moved, in the order of their paths. */
  readonly arrivals: readonly FingerprintedFile[];
  /** The records whose files have been overwritten by files that are held out. */
  readonly displaced: readonly SyncedFile[];
  /** The names of the files that are held out for their content, with those of the withdrawn files that had it. */
  readonly copies: ReadonlyMap<string, string>;
  /** The files whose content is not known, because they are being written or cannot be read. */
  readonly unknown: readonly ListedFile[];
  /** The withdrawn files whose fingerprints the server has yet to learn. */
  readonly toBar: Json<'BarredFiles'>;
}

export async function examine(
  context: SyncContext,
  { differing, gone }: Comparison,
  live: ReadonlySet<string>,
): Promise<Examination> {
  const { options, source, records, withdrawals, reporter } = context;
  const displaced: SyncedFile[] = [];
  function holdOut({ file }: SourceFile, reason: string): void {
    reporter.except('heldOut', file.path, reason);
    const record = records.at(file.path);
    if (record && source.owns(record) && !withdrawals.covers(record)) displaced.push(record);
  }

  const [candidates, unknownWithdrawn]: SourceFile[][] = [[], []];
  for (const listed of differing) {
    const isWithdrawn = withdrawals.isWithdrawn(listed, live);
    if (isWithdrawn) holdOut(listed, 'it was withdrawn');
    else candidates.push(listed);
    if (isWithdrawn && listed.file.size > 0 && withdrawals.lacksFingerprint(listed.name)) unknownWithdrawn.push(listed);
  }
  const files = [...candidates, ...unknownWithdrawn].map(({ file }) => file);
  const fingerprints = await fingerprintsOf(context, await settled(files, options.settle, context));
  const fingerprinted = (some: readonly SourceFile[]): FingerprintedFile[] =>
    some.flatMap((listed) => {
      const fingerprint = fingerprints.get(listed.file);
      return fingerprint === undefined ? [] : { ...listed, fingerprint };
    });
  const seen = fingerprinted(unknownWithdrawn).map(({ fingerprint, name }) => ({ fingerprint, name }));
  withdrawals.bar(seen);
  const toBar = [...withdrawals.unbarred, ...seen];

  // A file that is served, and has only moved, is no withdrawn one, whatever it is like.
  const moving = new Set(
    gone.filter((record) => !withdrawals.isReloaded(record)).map(({ fingerprint }) => fingerprint),
  );
  const arrivals: FingerprintedFile[] = [];
  const copies = new Map<string, string>();
  for (const arrival of fingerprinted(candidates)) {
    const { file, name, fingerprint } = arrival;
    const hasMoved = moving.delete(fingerprint);
    const copied = hasMoved ? undefined : withdrawals.originalOf(arrival, live);
    const original = copied === name && (await wasLetIn(context, arrival, live)) ? undefined : copied;
    const namesake =
      hasMoved || !isArchive(file) || live.has(name) ? undefined : withdrawals.namesakes.originalOf(name);
    const rival = rivalOf(context, arrival);
    if (original !== undefined) copies.set(name, original);
    if (original !== undefined) holdOut(arrival, `it is a copy of ${original}, which was withdrawn`);
    else if (withdrawals.isSucceeded(arrival)) holdOut(arrival, 'it was withdrawn');
    else if (namesake !== undefined) holdOut(arrival, `it may be ${namesake}, which was withdrawn`);
    else if (!rival) arrivals.push(arrival);
    else reporter.except('failed', rival.path, `Its path is taken by ${rival.location}. Replace that with --force`);
  }
  return { arrivals, displaced, copies, unknown: files.filter((file) => !fingerprints.has(file)), toBar };
}

/** A name that an index gives may be live by that index alone, so the ledger must show that this file was loaded. */
async function wasLetIn(
  { server, records }: SyncContext,
  { file, name }: SourceFile,
  live: ReadonlySet<string>,
): Promise<boolean> {
  return live.has(name) && !records.at(file.path) && (await server.lastReadFrom(name)) === file.location;
}

async function settled(files: ListedFile[], seconds: number, { reporter }: SyncContext): Promise<ListedFile[]> {
  const unsettled = await unsettledAmong(files, seconds);
  for (const { path } of unsettled) reporter.except('waiting', path, 'it was modified too recently (see --settle)');
  return files.filter((file) => !unsettled.has(file));
}

async function fingerprintsOf(
  { options, reporter }: SyncContext,
  files: readonly ListedFile[],
): Promise<Map<ListedFile, string>> {
  const { watcher } = reporter;
  const fingerprints = new Map<ListedFile, string>();
  if (files.length > 0) watcher.onStage('examining', files.length);
  await inParallel(files, options.jobs, async (file) => {
    const onRetry = (reason: string): void => watcher.onNote(`${file.path}: ${reason}. Trying again`);
    try {
      fingerprints.set(file, await retrying(() => fingerprintOf(file), options.retries, onRetry));
    } catch (error) {
      if (await hasChanged(file)) reporter.except('waiting', file.path, 'it changed while it was being read');
      else reporter.except('failed', file.path, describeFailure(error));
    }
    watcher.onProgress(1);
  });
  return fingerprints;
}

/** Another source's record of a different file at the same path. */
function rivalOf({ options, source, records }: SyncContext, arrival: FingerprintedFile): SyncedFile | undefined {
  const record = records.at(arrival.file.path);
  if (!record || options.force || source.owns(record)) return undefined;
  return record.fingerprint === arrival.fingerprint ? undefined : record;
}
