import type { Server, ServerResponse } from 'node:http';

const REVIEW_MS = 25;
const BUSY = 0.6;

/**
 * Evens out the threads' connections. Whichever thread wakes first accepts, so one may get all of a client's pool.
 * A busy thread with more than its share ends a connection after an answer, and an idler one takes the next.
 */
export class Balance {
  /** The connections of each thread, in shared memory. */
  readonly #counts: Int32Array;
  readonly #thread: number;
  #reviewed = performance.now();
  #load = performance.eventLoopUtilization();

  constructor(counts: Int32Array, thread: number) {
    this.#counts = counts;
    this.#thread = thread;
  }

  watch(server: Server): void {
    const leave = (): number => Atomics.sub(this.#counts, this.#thread, 1);
    server.on('connection', (socket) => {
      Atomics.add(this.#counts, this.#thread, 1);
      socket.on('close', leave);
    });
    server.prependListener('request', (_request, response) => this.#review(response));
  }

  #review(response: ServerResponse): void {
    const now = performance.now();
    if (now - this.#reviewed < REVIEW_MS) return;
    const before = this.#load;
    this.#reviewed = now;
    this.#load = performance.eventLoopUtilization();
    const isBusy = performance.eventLoopUtilization(this.#load, before).utilization > BUSY;
    if (isBusy && this.#counts[this.#thread] > 2 * Math.min(...this.#counts) + 1) response.shouldKeepAlive = false;
  }
}
