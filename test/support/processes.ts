import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { atEnd } from './scratch.ts';

/** Starts a program, which is killed at the end of the test file if it is still running. */
export function launch(command, args, { env = {}, onSpawn, ...options } = {}) {
  const child = spawn(command, args, { ...options, env: { ...process.env, ...env } });
  onSpawn?.(child);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name]?.setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  const ended = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
  const stop = (signal = 'SIGTERM') => {
    child.kill(signal);
    return ended;
  };
  atEnd(() => stop(options.killSignal ?? 'SIGKILL'));
  return { child, output, ended, stop };
}

/** Runs a program that must succeed, and gives what it printed. */
export async function run(command, args, options = {}) {
  const { code, stdout, stderr } = await launch(command, args, options).ended;
  if (code !== 0) throw new Error(`${command} ${args.join(' ')} ended with ${code}:\n${stdout}\n${stderr}`);
  return stdout;
}

/** Tries until an attempt neither throws nor gives false, and returns what that one gave. */
export async function eventually(attempt, seconds = 30) {
  for (const deadline = Date.now() + seconds * 1000; ; await sleep(25)) {
    try {
      const result = await attempt();
      if (result === false) throw new Error(`Still false: ${attempt}`);
      return result;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
