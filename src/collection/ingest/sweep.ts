import { StoredCapture } from '../../storage/captures/stored-capture.ts';
import { keyOf, type Store, successor, type Write } from '../../storage/store.ts';
import { markWrite, withdrawnIds } from '../file-names.ts';
import { metaWrite, readMeta } from '../meta.ts';

const SLICE_ROWS = 2000;

/**
 * Goes a little further with removing withdrawn files' captures. One pass serves for all the files that were
 * withdrawn before it began. Returns false if there is nothing to do.
 */
export async function sweepSome(store: Store): Promise<boolean> {
  const { ids, from } = (await readMeta(store, 'sweep')) ?? {
    ids: [...(await withdrawnIds(store, 'unswept'))],
    from: undefined,
  };
  if (ids.length === 0) return false;
  const scan = store.scan('captures', { from, bulk: true });
  try {
    const rows = await scan.read(SLICE_ROWS);
    const doomed = new Set(ids);
    const writes = rows
      .filter((row) => doomed.has(new StoredCapture(row).fileId))
      .map((row): Write => ({ space: 'captures', key: keyOf(row) }));
    const last = scan.done ? undefined : rows.at(-1);
    await store.writeEach([...writes, metaWrite('sweep', last && { ids, from: successor(keyOf(last)) })]);
    if (!last) await store.write(ids.map((id) => markWrite(id, 'swept')));
    return true;
  } finally {
    scan.close();
  }
}

/** A scan that began before a sweep still finds its captures, so the marks stay until there can be no such scan. */
export async function forgetSwept(store: Store): Promise<void> {
  await store.writeEach(Array.from(await withdrawnIds(store, 'swept'), (id) => markWrite(id, undefined)));
}
