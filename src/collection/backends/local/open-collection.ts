import type { Workspace } from '../workspace.ts';
import { CollectionWriter, type WriterSetup } from './collection-writer.ts';
import { type Check, inspectCollection } from './inspection.ts';

export interface Opening extends Pick<WriterSetup, 'onFailure' | 'onSource' | 'upgrades'> {
  readonly check?: Check;
}

/** Opens a collection for writing, and replays its journal. One that is damaged or refused is left as it was. */
export async function openCollection(
  workspace: Workspace,
  name: string,
  { check, ...serving }: Opening = {},
): Promise<CollectionWriter> {
  const { directory, engine, retention } = workspace;
  const folder = directory.folderOf(name);
  const log = workspace.log.child({ collection: name });
  const { format, survey } = await inspectCollection(engine, folder, check);
  if (survey.head === 'unreadable') log.warn('Its head file is damaged, and is written anew from the journal');
  if (survey.historyDamage) log.warn(`${survey.historyDamage}. Only history for secondaries is lost`);
  const store = await engine.open(folder);
  try {
    const scratch = { engine, folder: directory.spool };
    return await CollectionWriter.open(folder, survey, { store, format, scratch, retention, log, ...serving });
  } catch (error) {
    await store.close().catch(() => {});
    throw error;
  }
}
