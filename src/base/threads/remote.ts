// Calls between threads. Bytes are copied, never transferred: once a buffer has been detached, V8 checks every
// access to every buffer on that thread, which makes byte-level work a third slower.
import type { MessagePort, Worker } from 'node:worker_threads';
import { type ErrorCode, SpinifexError } from '../errors.ts';

interface Request {
  readonly id: number;
  readonly method: string;
  readonly args: unknown[];
}

interface Reply {
  readonly id: number;
  readonly value?: unknown;
  readonly failure?: { readonly error: Error; readonly code?: ErrorCode };
}

/** Lets the other end of a port call the methods of `target`. */
export function expose(target: object, port: MessagePort): void {
  port.on('message', async ({ id, method, args }: Request) => {
    try {
      const value = await Reflect.apply(Reflect.get(target, method), target, args);
      port.postMessage({ id, value } satisfies Reply);
    } catch (thrown) {
      const error = thrown instanceof Error ? thrown : new Error(String(thrown));
      port.postMessage({
        id,
        failure: { error, code: error instanceof SpinifexError ? error.code : undefined },
      } satisfies Reply);
    }
  });
}

/** Stands in for what the other end of a port exposes. All of its methods must return promises. */
export function remote<Target extends object>(port: MessagePort | Worker): Target {
  const waiting = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  let lastId = 0;
  port.on('message', ({ id, value, failure }: Reply) => {
    const caller = waiting.get(id);
    waiting.delete(id);
    if (!failure) return caller?.resolve(value);
    const { error, code } = failure;
    caller?.reject(code ? new SpinifexError(code, error.message, { cause: error.cause }) : error);
  });
  let hasEnded = false;
  const ended = (): SpinifexError => new SpinifexError('unavailable', 'A thread of the server has ended');
  // A port closes, and a worker exits. Without this, whoever was waiting for an answer would wait for ever.
  port.once('terminate' in port ? 'exit' : 'close', () => {
    hasEnded = true;
    for (const caller of waiting.values()) caller.reject(ended());
    waiting.clear();
  });
  const call = (method: string, args: unknown[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      if (hasEnded) return reject(ended());
      const id = ++lastId;
      port.postMessage({ id, method, args } satisfies Request);
      waiting.set(id, { resolve, reject });
    });
  // The proxy must have no `then` method, or `await` would mistake it for a promise.
  const methodOf = (_: Target, name: string | symbol): unknown =>
    name === 'then' ? undefined : (...args: unknown[]) => call(String(name), args);
  return new Proxy({} as Target, { get: methodOf });
}
