import { readFileSync } from 'node:fs';
import { type Context, createContext, Script } from 'node:vm';
import { messageOf } from '../../base/errors.ts';

/** The timeout counts wall time, so a thread that was kept waiting for a core gets further, longer attempts. */
const ATTEMPTS = [1, 2, 4, 8];

const callWork = new Script('work()');
let context: Context | undefined;

/** CPU time in milliseconds: this thread's on Linux, and elsewhere that of the whole process. */
function cpuTime(): number {
  try {
    const nanoseconds = Number.parseInt(readFileSync('/proc/thread-self/schedstat', 'latin1'), 10);
    if (nanoseconds > 0) return nanoseconds / 1e6;
  } catch {
    // There is no such file.
  }
  return process.cpuUsage().user / 1e3;
}

/**
 * Runs `work` under a watchdog, which costs a thread start. Gives undefined if it runs out of time or stack.
 * The work can be stopped between any two steps, so `onStop` must drop whatever it may have left half changed.
 */
export function withinTimeLimit<T>(
  work: () => T,
  limitMs: number,
  onStop?: () => void,
  clock = cpuTime,
): { value: T } | undefined {
  context ??= createContext();
  const start = clock();
  for (const stretch of ATTEMPTS) {
    context.work = work;
    try {
      return { value: callWork.runInContext(context, { timeout: limitMs * stretch, displayErrors: false }) };
    } catch (error) {
      // V8 reports a RegExp that overflows the stack while being compiled as a SyntaxError.
      const overflowed = error instanceof RangeError || messageOf(error).startsWith('Invalid regular expression');
      if (!overflowed && (error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      onStop?.();
      if (overflowed || clock() - start > 0.8 * limitMs) break;
    } finally {
      context.work = undefined;
    }
  }
  return undefined;
}
