import { SPACES, type Space } from '../store.ts';

/** The spaces that threads keep caches of. */
export const WATCHED: readonly Space[] = ['aliases', 'files', 'access'];
/** A change through one server must be in force on all within a second. */
const TRUSTED_MS = 900n;
const CONFIRMED = SPACES.length;

/** What a server knows of changes in the cluster, in memory that its threads share. */
export class Revisions {
  readonly memory: SharedArrayBuffer;
  readonly #cells: BigInt64Array;
  #guesses = 0;

  constructor(memory = new SharedArrayBuffer((SPACES.length + 1) * BigInt64Array.BYTES_PER_ELEMENT)) {
    this.memory = memory;
    this.#cells = new BigInt64Array(memory);
  }

  bump(space: Space): void {
    Atomics.add(this.#cells, SPACES.indexOf(space), 1n);
  }

  /** Every change that was made before this time has been counted. */
  confirm(time: bigint): void {
    Atomics.store(this.#cells, CONFIRMED, time);
  }

  /** Without news it is another number each time, so that a cache must ask the cluster, and fails if it cannot. */
  of(space: Space): number {
    const isCurrent = now() - Atomics.load(this.#cells, CONFIRMED) < TRUSTED_MS;
    return isCurrent ? Number(Atomics.load(this.#cells, SPACES.indexOf(space))) : -++this.#guesses;
  }
}

/** Milliseconds on a clock that all threads share, and that is never set back. */
export function now(): bigint {
  return process.hrtime.bigint() / 1_000_000n;
}
