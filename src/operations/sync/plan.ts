// Decides what a sync is to do. It reads samples of the files that differ, and changes nothing.
import { isArchive } from '../../formats/warc/file-kind.ts';
import type { Change } from './changes.ts';
import type { Comparison } from './comparison.ts';
import type { SyncContext } from './context.ts';
import { warnOfEarlierLoads } from './earlier-loads.ts';
import { type Examination, examine } from './examination.ts';
import type { FingerprintedFile } from './file-versions.ts';
import { findOrigins, type Origins } from './origins.ts';
import { checkPruning, findMissing } from './pruning.ts';
import type { SyncedFile } from './synced-files.ts';

export interface SyncPlan {
  readonly examination: Examination;
  readonly origins: Origins;
  readonly pruned: readonly SyncedFile[];
}

/** `live` has the names that have captures. */
export async function makePlan(
  context: SyncContext,
  comparison: Comparison,
  live: ReadonlySet<string>,
): Promise<SyncPlan> {
  const { options, source, reporter } = context;
  const examination = await examine(context, comparison, live);
  const origins = findOrigins(context, examination, comparison.gone);
  const missing = findMissing(context, comparison, examination, origins);
  if (options.prune && !options.force) checkPruning(context, comparison, missing);
  if (!options.prune) for (const { path } of missing) reporter.report.gone.push(path);
  if (source.files.size === 0) reporter.watcher.onNote(`Found no archive or index files in ${source.root}`);
  warnOfEarlierLoads(context, examination, origins, live);
  return { examination, origins, pruned: options.prune ? missing : [] };
}

/** What remains of a plan once some files have been renamed. */
export function changesAfterMoves(
  context: SyncContext,
  { examination, origins, pruned }: SyncPlan,
  moved: ReadonlySet<FingerprintedFile>,
): Change[] {
  const { records, withdrawals, reporter } = context;
  const changes: Change[] = [];
  for (const arrival of examination.arrivals) {
    if (moved.has(arrival)) continue;
    const origin = origins.get(arrival);
    if (origin && withdrawals.covers(origin)) reporter.except('heldOut', arrival.file.path, 'it was withdrawn');
    else changes.push(changeFor(context, withOwnName(context, arrival), origin));
  }
  function drop(kind: Change['kind'], record: SyncedFile): void {
    const isStillThere = records.at(record.path) === record;
    if (isStillThere && !withdrawals.covers(record)) changes.push({ kind, path: record.path, dropped: [record] });
  }
  for (const record of examination.displaced) drop('displaced', record);
  for (const record of pruned) drop('pruned', record);
  return changes;
}

/** A renamed archive that changes takes its old name again, unless another file has been renamed to that. */
function withOwnName({ records }: SyncContext, arrival: FingerprintedFile): FingerprintedFile {
  const record = records.at(arrival.file.path);
  if (!record || !isArchive(record)) return arrival;
  const [name = arrival.name] = record.names;
  const hasTakenName = (rival: SyncedFile): boolean =>
    isArchive(rival) || (rival.renamed ?? []).some(([now]) => now === arrival.name);
  return name !== arrival.name && records.rivalsFor(arrival).some(hasTakenName) ? { ...arrival, name } : arrival;
}

/** A moved file that could not be renamed is read again, and its old captures go in the same step. */
function changeFor({ source, records }: SyncContext, arrival: FingerprintedFile, origin?: SyncedFile): Change {
  const { path } = arrival.file;
  const record = records.at(path);
  const dropped = record ? [record] : [];
  // If another file has taken the origin's path, the change of that file drops the origin.
  if (origin && !source.files.has(origin.path))
    return { kind: 'moved', path, arrival, origin, dropped: [origin, ...dropped] };
  return { kind: record ? 'changed' : 'added', path, arrival, origin, dropped };
}
