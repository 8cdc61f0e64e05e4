import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RemoteCollection } from '../../client/remote-collection.ts';

const PATIENCE_MS = 5000;
const LOOK_MS = 10;

/**
 * Waits until our copy of a group has all that its primary has now, so that a member's load cannot overtake a takedown
 * that came before it. It gives up in the end, since the member's own takedowns must not be held back for ever.
 */
export async function catchUp(group: RemoteCollection, reached: () => number, stopping: AbortSignal): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  const head = await group
    .send('GET', '/sequence', { signal: stopping, idleSeconds: PATIENCE_MS / 1000 })
    .then(text)
    .then(Number, () => undefined);
  while (head !== undefined && reached() < head && !stopping.aborted && Date.now() < deadline) await sleep(LOOK_MS);
}
