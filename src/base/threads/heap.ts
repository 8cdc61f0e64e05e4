import { setFlagsFromString } from 'node:v8';

/** A request's objects die at once, so a small nursery costs no time, and saves 30 MiB a thread. */
export const SMALL_YOUNG_GENERATION = { maxYoungGenerationSizeMb: 12 };

/** Applies to the threads that start afterwards. */
export function tuneHeaps(): void {
  // A thread's heap is so small that, by default, an upload's buffers would have V8 mark all of it every 200 ms.
  setFlagsFromString('--initial-old-space-size=64');
}
