// Stops a process at each of its durable steps in turn, and keeps a copy of what a kill there would have left.

import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fingerprint } from '../support/damage.ts';
import { scratchFolder } from '../support/scratch.ts';
import { preloadable } from './preloadable.ts';

const library = await preloadable('stop-at-steps');

function isStopped(pid) {
  const stateOf = (thread) => readFileSync(`/proc/${pid}/task/${thread}/stat`, 'latin1').split(') ')[1][0];
  return readdirSync(`/proc/${pid}/task`).every((thread) => 'TZX'.includes(stateOf(thread)));
}

export class Steps {
  /** The folder that is watched. */
  root = scratchFolder();
  /** The states that differ. Each has the `step` that was next, a `copy` of the folder, and what was `acknowledged`. */
  crashes = [];
  /** The test moves this on as it gets answers. */
  acknowledged = 0;
  /** Every step so far, a line each. */
  taken = '';
  #seen = new Set();

  /** Options for `launch`. */
  get options() {
    return {
      env: { LD_PRELOAD: library, STOP_WITHIN: this.root },
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
      onSpawn: (child) => void this.#follow(child),
    };
  }

  async #follow(child) {
    for await (const step of createInterface(child.stdio[3])) {
      // An answer that was sent before the stop must be counted, so this waits at least once.
      do await sleep(4);
      while (child.exitCode === null && child.signalCode === null && !isStopped(child.pid));
      this.taken += `${step}\n`;
      this.keep(step);
      child.kill('SIGCONT');
    }
  }

  /** Unfinished temporary folders are only ever deleted, so states that differ just within them count as one. */
  keep(step) {
    const files = fingerprint(this.root).filter((file) => !/\/LOG[ .]/.test(file));
    const folders = readdirSync(this.root, { recursive: true }).filter((name) => !/\/LOG/.test(name));
    const outline = [...files, ...folders].map((entry) => entry.replace(/[\da-f]{8}-[\da-f-]{27}.*/, ''));
    const state = `${this.acknowledged} ${[...new Set(outline)].sort()}`;
    if (this.#seen.has(state)) return;
    this.#seen.add(state);
    const copy = scratchFolder();
    cpSync(this.root, copy, { recursive: true });
    this.crashes.push({ step, copy, acknowledged: this.acknowledged });
  }

  /** Checks each state, two at a time. */
  async checkEach(check) {
    const waiting = [...this.crashes];
    const work = async () => {
      for (let crash = waiting.shift(); crash; crash = waiting.shift()) {
        await check(crash).catch((cause) => {
          throw new Error(`After ${crash.acknowledged} answers, and before ${crash.step}: ${cause.message}`, { cause });
        });
      }
    };
    await Promise.all([work(), work()]);
  }
}
