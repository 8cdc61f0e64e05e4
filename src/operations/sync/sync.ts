// Makes a collection match a folder or an S3 prefix. Each request leaves the server's records true to its captures,
// so a sync can be killed at any moment, and the next one goes on from there.

import type { Json } from '../../client/contract/index.ts';
import { reasonOf } from '../../client/remote-collection.ts';
import { PassedOverFiles } from '../../formats/passed-over.ts';
import { BarredNames } from './barred-names.ts';
import { ChangeSender } from './change-sender.ts';
import { compare } from './comparison.ts';
import type { SyncContext, SyncOptions } from './context.ts';
import { makeMoves } from './moves.ts';
import { changesAfterMoves, makePlan, type SyncPlan } from './plan.ts';
import { Reporter, type SyncReport, type SyncWatcher } from './report.ts';
import { Source } from './source.ts';
import { notesOnSource } from './source-notes.ts';
import type { SyncServer } from './sync-server.ts';
import { SyncedFiles } from './synced-files.ts';
import { framesOf } from './upload.ts';
import { Withdrawals } from './withdrawals.ts';

export interface SyncRequest {
  readonly server: SyncServer;
  readonly sourceAddress: string;
  readonly options: SyncOptions;
  readonly watcher: SyncWatcher;
  /** One serves every round of a watch. */
  readonly passedOver?: PassedOverFiles;
  /** Is called before the first change, and prevents every change if it throws. */
  prepare(source: Source): Promise<void>;
}

/** If it throws, no capture has been changed. A later failure is in the report. */
export async function sync(request: SyncRequest): Promise<SyncReport> {
  const { server, sourceAddress, options, watcher, prepare, passedOver = new PassedOverFiles() } = request;
  const records = new SyncedFiles(await server.syncedFiles());
  const source = await Source.list(sourceAddress, options.take, records);
  const withdrawals = await Withdrawals.of(server, records, source);
  for (const note of await notesOnSource(source, passedOver)) watcher.onNote(note);
  const reporter = new Reporter(options.dryRun ?? false, watcher);
  const context = { options, server, source, records, withdrawals, reporter };
  const comparison = compare(context);
  const hasWork = comparison.differing.length > 0 || (options.prune && comparison.gone.length > 0);
  const live = hasWork ? await server.names('live') : new Set<string>();
  const plan = await makePlan(context, comparison, live);
  await prepare(source);
  try {
    if (!options.dryRun) await updateBars(server, plan.examination.toBar, comparison.toUnbar);
    await carryOut(context, plan, live);
  } catch (error) {
    reporter.report.stopped = reasonOf(error);
  }
  return reporter.report;
}

async function updateBars(server: SyncServer, bar: Json<'BarredFiles'>, unbar: readonly string[]): Promise<void> {
  const nothingToRead = { onRead: (): void => {}, onFlaw: (): void => {} };
  if (bar.length + unbar.length > 0)
    await server.post(() => framesOf({ files: [], replace: [], gone: [], bar, unbar }, nothingToRead));
}

async function carryOut(planned: SyncContext, plan: SyncPlan, live: ReadonlySet<string>): Promise<void> {
  const { server, source, records } = planned;
  const { moved, wasRefused } = await makeMoves(planned, plan.origins, live);
  // A move is refused if its file has just been withdrawn, and loading it under its new name would bring it back.
  const withdrawals = wasRefused ? await Withdrawals.of(server, records, source) : planned.withdrawals;
  const context = { ...planned, withdrawals };
  const changes = changesAfterMoves(context, plan, moved);
  const barred = new BarredNames(context, live, plan.examination.copies);
  await new ChangeSender(context, changes, barred).sendAll();
}
