import {
  fileWrites,
  highestFileId,
  mendFileNames,
  readFileId,
  readFileName,
  withdrawnIds,
} from '../../collection/file-names.ts';
import { fieldWrite, metaWrite, readMeta } from '../../collection/meta.ts';
import { CaptureScan } from '../../collection/query/capture-scan.ts';
import { jsonMembers } from '../../formats/cdx/json-members.ts';
import { Rare } from '../../storage/captures/capture-value.ts';
import type { LostRange } from '../../storage/rocksdb/salvage.ts';
import { type Key, type Store, slicesOf, successor } from '../../storage/store.ts';

/**
 * Makes the names of files and of extra fields agree with the captures, after some were lost. A capture whose file
 * has no name leads nowhere, so it is removed. Gives the range that those were in.
 */
export async function mendDictionaries(store: Store): Promise<LostRange[]> {
  await mendFileNames(store);
  const withdrawn = await withdrawnIds(store);
  const isNamed = new Map([[0, true]]);
  const fields = new Set<string>();
  let nameless: { from: Key; below: Key } | undefined;
  let highest = Math.max(await highestFileId(store), (await readMeta(store, 'lastFile')) ?? 0);
  for await (const captures of slicesOf(new CaptureScan(store, { bulk: true }))) {
    for (const capture of captures) {
      const { fileId } = capture;
      highest = Math.max(highest, fileId);
      if (withdrawn.has(fileId)) continue;
      if (!isNamed.has(fileId)) isNamed.set(fileId, await listFile(store, fileId));
      if (capture.hasRareFields) for (const name of jsonMembers(capture.rareText(Rare.extra)).keys()) fields.add(name);
      if (isNamed.get(fileId)) continue;
      nameless = { from: nameless?.from ?? capture.key, below: successor(capture.key) };
      await store.writeEach([{ space: 'captures', key: capture.key }]);
    }
  }
  await store.writeEach([metaWrite('lastFile', highest), ...Array.from(fields, fieldWrite)]);
  return nameless ? [{ space: 'captures', ...nameless, cause: 'The names of their files are lost' }] : [];
}

/** Lets a file that has captures be found by its name, so that it can be withdrawn. False if it has no name. */
async function listFile(store: Store, id: number): Promise<boolean> {
  const name = await readFileName(store, id);
  if (name === undefined) return false;
  if ((await readFileId(store, name)) === undefined) await store.writeEach(fileWrites(id, name));
  return true;
}
