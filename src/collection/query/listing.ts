// The one pipeline that every query runs through, whatever its dialect.

import { SpinifexError } from '../../base/errors.ts';
import type { Pace } from '../../base/pace.ts';
import { secondsOf } from '../../base/timestamp.ts';
import { StoredCapture } from '../../storage/captures/stored-capture.ts';
import { firstRow, type Key, successor } from '../../storage/store.ts';
import { type VisibilityFilter, visibilityFilterOf } from '../access/visibility.ts';
import type { Collection } from '../collection.ts';
import { Collapser } from './collapser.ts';
import { isSelfRedirect, type SliceFilter, sliceFilterOf } from './filters.ts';
import { type Plan, planOf } from './plan.ts';
import type { Order, Position, Query } from './query.ts';
import { RevisitResolver } from './revisits.ts';

export interface ReadContext {
  /** The most captures to scan, in each direction. */
  readonly scanCap: number;
  /** Whose rules apply. Without one, every capture is listed. */
  readonly accessPoint: string | undefined;
  readonly pace: Pace;
}

export interface Ending {
  /** Where to go on, if captures are known to be left. */
  position?: Position;
  /** Whether the scan cap ended it, rather than the query's limit. */
  cut: boolean;
}

/** The captures that answer a query, in slices, none of them empty. `ending` is filled in by the last. */
export interface Listing {
  readonly slices: AsyncGenerator<StoredCapture[]>;
  readonly ending: Ending;
}

const LARGEST_SLICE = 512;

/** For work whose result would be wrong if it were cut short. */
export function pastScanCap(work: string, advice: string): SpinifexError {
  return new SpinifexError('too-costly', `${work} would pass this server's scan cap. ${advice}`);
}

export function list(collection: Collection, query: Query, context: ReadContext): Listing {
  const ending: Ending = { cut: false };
  return { slices: (query.limit < 0 ? lastCaptures : firstCaptures)(collection, query, context, ending), ending };
}

/** Finding none must mean that a URL has none, so the scan cap does not apply to an exact match. */
export async function firstCapture(
  collection: Collection,
  query: Query,
  context: ReadContext,
): Promise<StoredCapture | undefined> {
  let first: StoredCapture | undefined;
  const scanCap = query.matchType === 'exact' ? Infinity : context.scanCap;
  for await (const captures of list(collection, { ...query, limit: 1 }, { ...context, scanCap }).slices)
    first ??= captures[0];
  return first;
}

async function* firstCaptures(
  collection: Collection,
  query: Query,
  context: ReadContext,
  ending: Ending,
): AsyncGenerator<StoredCapture[]> {
  const keepVisible = visibilityFilterOf(collection, context.accessPoint, query.urlKey);
  const plan = await planOf(collection, query, context.pace);
  const { scan } = plan;
  const revisits = query.resolveRevisits
    ? new RevisitResolver(collection, plan.group, keepVisible, context.pace)
    : undefined;
  try {
    const select = selector(collection, query, plan, keepVisible, revisits);
    const overCap = capFinder(query.order, context.scanCap);
    const collapser = query.collapse && new Collapser(query.collapse);
    if (collapser && query.resume?.anchor)
      [collapser.anchor] = await select(await fetchCapture(collection, query.resume.anchor));

    const furtherCollapsers = query.thenCollapse?.map((collapse) => new Collapser(collapse)) ?? [];
    let room = query.limit;
    const lookAhead = query.findNext ? 1 : 0;
    // A slice grows with each that did not suffice, so a small limit reads little and a fine filter is still fast.
    for (let size = room + lookAhead, last = false; !last && room + lookAhead > 0; size *= 4) {
      const scanned = await scan.read(Math.min(size, LARGEST_SLICE));
      const [unscanned] = scanned.splice(overCap(scanned));
      last = scan.done || unscanned !== undefined;

      let captures = await select(scanned);
      if (collapser) captures = collapser.take(captures);
      if (collapser && last && !unscanned) captures.push(...collapser.finish());
      for (const further of furtherCollapsers) captures = further.take(captures);

      if (captures.length > room) {
        ending.position = { next: captures[room].key };
        captures.length = room;
        last = true;
      } else if (unscanned && captures.length < room + lookAhead) {
        // A position has room for the anchor of only one collapse.
        if (furtherCollapsers.length > 0) throw pastScanCap('Collapsing more than once', 'Collapse once');
        ending.position = { next: unscanned.key, anchor: collapser?.anchor?.key };
        ending.cut = true;
      }
      room -= captures.length;
      if (captures.length > 0) {
        await collection.files.fill(captures);
        yield captures;
      }
      if (!last) await context.pace();
    }
  } finally {
    scan.close();
    revisits?.close();
  }
}

/** The stages that judge each capture by itself, in order. */
function selector(
  collection: Collection,
  query: Query,
  { inBounds, group }: Plan,
  keepVisible: VisibilityFilter,
  revisits: RevisitResolver | undefined,
): (captures: StoredCapture[]) => Promise<StoredCapture[]> {
  const filters: SliceFilter[] = query.filters.map(sliceFilterOf);
  const needsFiles = query.collapse?.field.needsFile || query.filters.some(({ field }) => field.needsFile);
  return async (scanned) => {
    let captures = inBounds ? scanned.filter(inBounds) : scanned;
    if (group) for (const capture of captures) capture.listedUnder = group.target;
    captures = await keepVisible(captures);
    if (revisits) await revisits.resolve(captures);
    if (needsFiles) await collection.files.fill(captures);
    if (query.omitSelfRedirects) captures = captures.filter((one) => !isSelfRedirect(one, collection.canonicaliser));
    for (const filter of filters) captures = filter(captures);
    return captures;
  };
}

/** Counts the slices of a scan. Gives the place of the first capture past the cap, or else the slice's length. */
function capFinder(order: Order, cap: number): (captures: readonly StoredCapture[]) => number {
  if (cap === Infinity) return (captures) => captures.length;
  const centre = typeof order === 'string' ? -Infinity : secondsOf(order.closest);
  const scanned = { earlier: 0, later: 0 };
  return (captures) => {
    const over = captures.findIndex(
      ({ timestamp }) => ++scanned[secondsOf(timestamp) < centre ? 'earlier' : 'later'] > cap,
    );
    return over < 0 ? captures.length : over;
  };
}

async function fetchCapture({ store }: Collection, key: Key): Promise<StoredCapture[]> {
  const row = await firstRow(store, 'captures', { from: key, below: successor(key) });
  return row ? [new StoredCapture(row)] : [];
}

/** Each capture that is held keeps its neighbours in memory, so a longer tail is read twice instead. */
const LONGEST_HELD_TAIL = 256;

/** Finds the last captures by running the query backwards. Resuming goes on to those before them. */
async function* lastCaptures(
  collection: Collection,
  query: Query,
  context: ReadContext,
  ending: Ending,
): AsyncGenerator<StoredCapture[]> {
  const { collapse } = query;
  const backwards: Query = {
    ...query,
    order: query.order === 'reverse' ? 'forward' : 'reverse',
    collapse: collapse && { ...collapse, keep: collapse.keep === 'first' ? 'last' : 'first' },
    limit: -query.limit,
  };
  let tail: StoredCapture[] = [];
  let count = 0;
  for await (const captures of firstCaptures(collection, backwards, context, ending)) {
    count += captures.length;
    tail = count > LONGEST_HELD_TAIL ? captures.slice(-1) : [...tail, ...captures];
  }
  if (count > LONGEST_HELD_TAIL) {
    const forwards = { ...query, limit: count, findNext: false, resume: { next: tail[0].key } };
    yield* firstCaptures(collection, forwards, { ...context, scanCap: Infinity }, { cut: false });
  } else if (count > 0) {
    yield tail.reverse();
  }
}
