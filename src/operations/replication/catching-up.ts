import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RemoteCollection } from '../../client/remote-collection.ts';
import type { LocalBackend } from '../../collection/backends/local/local-backend.ts';
import { readMeta } from '../../collection/meta.ts';

const PATIENCE_MS = 5000;
const LOOK_MS = 10;

/**
 * Waits until our copy of a group has all that its primary has now, so that a member's load cannot overtake a takedown
 * that came before it. It gives up in the end, since the member's own takedowns must not be held back for ever.
 */
export async function catchUp(group: RemoteCollection, local: LocalBackend, stopping: AbortSignal): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  const head = await group
    .send('GET', '/sequence', { signal: stopping, idleSeconds: PATIENCE_MS / 1000 })
    .then(text)
    .then(Number, () => undefined);
  const isAwaited = (): boolean => !stopping.aborted && Date.now() < deadline;
  while (head !== undefined && isAwaited() && (await sequenceReached(local, group.name)) < head) await sleep(LOOK_MS);
}

/** How far our copy has come in its primary's history. It is -1 if there is none, or it cannot be read. */
function sequenceReached(local: LocalBackend, name: string): Promise<number> {
  return local
    .storeOf(name)
    .then((store) => readMeta(store, 'source'))
    .then(
      (source) => source?.sequence ?? -1,
      () => -1,
    );
}
