import { outcomeWrite, recordsOf } from '../../collection/access/records.ts';
import { applyBatches, applyHeading } from '../../collection/ingest/batch-applier.ts';
import { type ActivityEntry, readActivity } from '../../collection/ledger/activity.ts';
import { type Format, readMeta } from '../../collection/meta.ts';
import type { AccessChange } from '../../formats/rules/rule.ts';
import { Batch, type BatchHeading } from '../../storage/journal/batch.ts';
import { readFrames } from '../../storage/journal/frames.ts';
import { type Gap, isGap, stretchesOf } from '../../storage/journal/salvage.ts';
import type { Store } from '../../storage/store.ts';

const ENTRIES_A_PAGE = 1000;

/**
 * Applies what can be read of a journal to a salvaged store, and gives the changes that the store lacks and that
 * cannot be read. `withHistory`, it also applies again those that the store once held, as far back as they are
 * unbroken: one from before a gap could bring back what a change in the gap removed.
 */
export async function replayJournal(
  folder: string,
  store: Store,
  format: Format,
  withHistory: boolean,
): Promise<Gap[]> {
  const recorded = await readMeta(store, 'applied');
  const stretches = await stretchesOf(folder, recorded ?? 0);
  // The journal is trimmed only of what the store holds, so if the store's own record is lost, that stands in for it.
  const [oldest] = stretches;
  const applied = recorded ?? (withHistory && oldest && isGap(oldest) ? oldest.last : 0);
  // The frames from before a rekeying have the old keys.
  const historyStart = (await readMeta(store, 'epochs'))?.[0]?.from ?? 0;
  const unbroken = stretches.slice(stretches.findLastIndex((one) => isGap(one) && one.last <= applied) + 1);
  const frames = () => framesAfter(unbroken, withHistory ? Math.min(historyStart, applied) : applied);
  let toSkip = await countThroughRenaming(frames(), store, applied);
  const known = await knownChanges(store);
  for await (const { number, batches } of frames())
    if (toSkip-- <= 0) await applyFrame(store, format, batches, known, recorded === undefined || number <= applied);
  const lost = unbroken
    .filter(isGap)
    .map((gap) => [gap.first, { ...gap, first: Math.max(gap.first, applied + 1) }] as const);
  return [...new Map(lost).values()];
}

interface NumberedFrame {
  /** It is infinite after a flaw, which hides how many frames came before. */
  readonly number: number;
  readonly batches: Batch[];
}

/**
 * Counts the frames up to the last renaming that the store holds. They must not be applied again, since a file's name
 * in them may now be another file's, or none's.
 */
async function countThroughRenaming(
  frames: AsyncIterable<NumberedFrame>,
  store: Store,
  applied: number,
): Promise<number> {
  let latest: Promise<ActivityEntry | undefined> | undefined;
  let [count, through] = [0, 0];
  for await (const { number, batches } of frames) {
    if (number > applied && number < Infinity) break;
    count++;
    const heading = batches[0]?.heading;
    if (!heading?.rename) continue;
    // Where the number is hidden, the activity tells whether the store holds the renaming.
    if (number === Infinity) latest ??= latestRenaming(store);
    if (number <= applied || isEntryOf(heading, await latest)) through = count;
  }
  return through;
}

async function latestRenaming(store: Store): Promise<ActivityEntry | undefined> {
  for (let before = Infinity; ; ) {
    const entries = await readActivity(store, before, ENTRIES_A_PAGE);
    const renaming = entries.find(({ action }) => action === 'rename');
    if (renaming || entries.length < ENTRIES_A_PAGE) return renaming;
    before = entries[entries.length - 1].id;
  }
}

/** The activity cuts a long name short. */
function isEntryOf({ author, rename = [] }: BatchHeading, entry: ActivityEntry | undefined): boolean {
  return entry !== undefined && entry.time === author?.time && rename.some(([from]) => from.startsWith(entry.files[0]));
}

async function* framesAfter(
  stretches: Awaited<ReturnType<typeof stretchesOf>>,
  after: number,
): AsyncGenerator<NumberedFrame> {
  for (const stretch of stretches) {
    if (isGap(stretch) || stretch.segmentLast <= after) continue;
    let number = stretch.first ?? Infinity;
    // The rest of a replacement must not take the place of a whole file.
    let mayLackStart = !stretch.startsLoad;
    for await (const frame of readFrames(stretch.path, stretch.start, stretch.end)) {
      const batches = number > after ? frame.batches.map((batch) => new Batch(batch)) : undefined;
      if (batches && !(mayLackStart && batches[0]?.heading.replacing)) yield { number, batches };
      mayLackStart &&= frame.continued;
      number++;
    }
  }
}

const identityOf = ({ time, kind, id }: AccessChange): string => `${time} ${kind} ${id}`;

async function knownChanges(store: Store): Promise<Set<string>> {
  const known = new Set<string>();
  for await (const changes of recordsOf(store, 'h')) for (const change of changes) known.add(identityOf(change));
  return known;
}

/** A change of rules that the history has already is not entered in it again. */
async function applyFrame(
  store: Store,
  format: Format,
  batches: readonly Batch[],
  known: Set<string>,
  isRepeated: boolean,
): Promise<void> {
  const access = batches[0]?.heading.access;
  if (!access) return applyBatches(store, format.indexVersion, batches, [], { isRepeated });
  const unknown = access.filter((change) => !known.has(identityOf(change)));
  if (unknown.length > 0) await applyHeading(store, { access: unknown });
  await store.write(access.map(outcomeWrite));
}
