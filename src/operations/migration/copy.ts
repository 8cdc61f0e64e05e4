// Migrates one collection between two stores of our own format, row by row.

import { hashBytes } from '../../base/bytes/words.ts';
import { SpinifexError } from '../../base/errors.ts';
import { freshHistory } from '../../collection/backends/local/change-log.ts';
import { restartWrites } from '../../collection/erasure/records.ts';
import { resweepWrites } from '../../collection/ingest/sweep.ts';
import { checkFinished, type Format, metaWrite } from '../../collection/meta.ts';
import { CaptureTable } from '../../storage/captures/capture-table.ts';
import {
  type Key,
  keyOf,
  type Row,
  SPACES,
  type Space,
  type Store,
  slicesOf,
  successor,
  valueIn,
} from '../../storage/store.ts';
import { begin, finish, type Migration, type Outcome, progressMark } from './migration.ts';
import { agree, NO_TALLY, sum, type Tally } from './tally.ts';

const SLICE_ROWS = 4096;
/** Loads and deletions show in these too, since `meta` has the activity. */
const SMALL_SPACES: readonly Space[] = ['aliases', 'files', 'meta', 'access'];
/** The rest of `meta` is about one copy's own history. The ledger's rows keep what was loaded when, but are recounted. */
const COPIED_META = /^(?:lastFile$|indexes$|field:|file:|synced:|barred:|activity)/;

const copied = (space: Space, rows: Row[]): Row[] =>
  space === 'meta' ? rows.filter((row) => COPIED_META.test(keyOf(row))) : rows;

export async function copyCollection(
  source: Store,
  format: Format,
  version: string,
  migration: Migration,
): Promise<Outcome> {
  await checkFinished(source);
  const origin = await originOf(source, version);
  const begun = await begin<{ space: number; from?: Key }>(migration, origin, { space: 0 }, [
    metaWrite('format', format),
    freshHistory(0),
  ]);
  if (!begun) return { wasDone: true };
  const { target, progress } = begun;
  const total = await new CaptureTable(source).estimateCount();
  migration.onPhase('Copying', total, 0);
  for (const [index, space] of SPACES.entries()) {
    if (index < progress.space) continue;
    const from = index === progress.space ? progress.from : undefined;
    for await (const rows of slicesOf(source.scan(space, { from, bulk: true }), SLICE_ROWS)) {
      if (rows.length === 0) continue;
      await target.writeEach(copied(space, rows).map((row) => ({ space, key: keyOf(row), value: valueIn(row) })));
      await target.write([progressMark(origin, { space: index, from: successor(keyOf(rows[rows.length - 1])) })]);
      if (space === 'captures') migration.onProgress(rows.length);
    }
  }
  migration.onPhase('Verifying', 2 * total, 0);
  let captures = 0;
  for (const space of SPACES) {
    const onRead = space === 'captures' ? migration.onProgress : undefined;
    const [before, after] = await Promise.all([source, target].map((store) => tallyRows(store, space, onRead)));
    if (!agree(before, after))
      throw new SpinifexError(
        'corrupt',
        `Its ${space} differ: ${before.count} rows became ${after.count}. ` +
          'The source may have been served meanwhile. Remove the target, and start again',
      );
    if (space === 'captures') captures = after.count;
  }
  // On a cluster, a load may have stored withdrawn or erased captures after their sweep.
  await finish(target, origin, [...(await resweepWrites(target)), ...(await restartWrites(target))]);
  return { wasDone: false, captures };
}

/** A cluster's version stays the same through a takedown, so a copy that lacks one would pass for current. */
async function originOf(source: Store, version: string): Promise<string> {
  if (!source.traits.hasOtherWriters) return `Spinifex ${version}`;
  const tallies = await Promise.all(SMALL_SPACES.map((space) => tallyRows(source, space)));
  return `Spinifex ${version} ${tallies.map(({ checksum }) => checksum).join(' ')}`;
}

async function tallyRows(store: Store, space: Space, onRead?: (rows: number) => void): Promise<Tally> {
  let tally = NO_TALLY;
  for await (const rows of slicesOf(store.scan(space, { bulk: true }), SLICE_ROWS)) {
    for (const { view, keyStart, valueStart, end } of copied(space, rows)) {
      tally = sum(tally, { count: 1, checksum: hashBytes(view, keyStart, end, valueStart - keyStart) });
    }
    onRead?.(rows.length);
  }
  return tally;
}
