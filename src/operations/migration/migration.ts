// What converting and copying share. The target records how far it has come, and cannot be served until it is done.

import { SpinifexError } from '../../base/errors.ts';
import { metaWrite, readMeta } from '../../collection/meta.ts';
import type { Store, Write } from '../../storage/store.ts';

/** A collection that may not exist yet. */
export interface Target {
  /** If there is none, it is made. A store that can appear with `firstWrites` in it does so. */
  open(firstWrites: readonly Write[]): Promise<Store>;
  discard(): Promise<void>;
}

export interface Reporter {
  onPhase(name: string, total: number | undefined, done: number, unit?: 'captures' | 'bytes'): void;
  onProgress(amount: number): void;
}

export interface Migration extends Reporter {
  readonly target: Target;
}

export type Outcome =
  | { readonly wasDone: true }
  | {
      readonly wasDone: false;
      readonly captures: number;
      /** Records that were a second copy of a capture. */
      readonly merged?: number;
      readonly aliases?: number;
      readonly rules?: number;
      /** OutbackCDX's, from which it can be followed. */
      readonly sequence?: number;
    };

/** `origin` tells one state of the source from another. */
export function progressMark(origin: string, progress: unknown): Write {
  return metaWrite('unfinished', { command: 'migrate', origin, progress });
}

/** Starts afresh or resumes. Gives nothing if the target has been migrated from this origin already. */
export async function begin<Progress>(
  migration: Migration,
  origin: string,
  start: Progress,
  firstWrites: readonly Write[],
): Promise<{ target: Store; progress: Progress } | undefined> {
  const opening = [progressMark(origin, start), ...firstWrites];
  const target = await migration.target.open(opening);
  const unfinished = await readMeta(target, 'unfinished');
  if (unfinished?.command === 'migrate') {
    if (unfinished.origin === origin) return { target, progress: unfinished.progress as Progress };
    throw new SpinifexError(
      'incompatible',
      'The source has changed since this migration began. Remove the target, and start again',
    );
  }
  if (await readMeta(target, 'format')) {
    if ((await readMeta(target, 'migratedFrom')) === origin) return undefined;
    throw new SpinifexError('incompatible', 'The target has a collection of this name already');
  }
  await target.write(opening);
  await target.flush();
  return { target, progress: start };
}

export async function finish(target: Store, origin: string, lastWrites: readonly Write[]): Promise<void> {
  await target.write([...lastWrites, metaWrite('migratedFrom', origin), metaWrite('unfinished', undefined)]);
  await target.flush();
}
