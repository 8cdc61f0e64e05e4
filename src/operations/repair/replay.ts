import { outcomeWrite, recordsOf } from '../../collection/access/records.ts';
import { applyBatches, applyHeading } from '../../collection/ingest/batch-applier.ts';
import { type Format, readMeta } from '../../collection/meta.ts';
import type { AccessChange } from '../../formats/rules/rule.ts';
import { Batch } from '../../storage/journal/batch.ts';
import { readFrames } from '../../storage/journal/frames.ts';
import { type Gap, isGap, stretchesOf } from '../../storage/journal/salvage.ts';
import type { Store } from '../../storage/store.ts';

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
  const skipThrough = withHistory ? Math.min(historyStart, applied) : applied;
  const known = await knownChanges(store);
  const lost = new Map<number, Gap>();
  for (const stretch of stretches.slice(stretches.findLastIndex((one) => isGap(one) && one.last <= applied) + 1)) {
    if (isGap(stretch)) lost.set(stretch.first, { ...stretch, first: Math.max(stretch.first, applied + 1) });
    else if (stretch.segmentLast > skipThrough) {
      let number = stretch.first ?? Infinity;
      for await (const { batches } of readFrames(stretch.path, stretch.start, stretch.end))
        if (number++ > skipThrough) await applyFrame(store, format, batches, known);
    }
  }
  return [...lost.values()];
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
  bytes: readonly Uint8Array[],
  known: Set<string>,
): Promise<void> {
  const batches = bytes.map((batch) => new Batch(batch));
  const access = batches[0]?.heading.access;
  if (!access) return applyBatches(store, format.indexVersion, batches, []);
  const unknown = access.filter((change) => !known.has(identityOf(change)));
  if (unknown.length > 0) await applyHeading(store, { access: unknown });
  await store.write(access.map(outcomeWrite));
}
