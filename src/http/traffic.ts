import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { SpinifexError } from '../errors.ts';
import { resetConnection } from './connections.ts';

/** Watches one thread's requests: drops clients that stall, and lets the rest finish before a stop. */
export class Traffic {
  #underWay = 0;
  #onDrained: (() => void) | undefined;

  admit(response: ServerResponse): void {
    if (this.#onDrained) {
      response.shouldKeepAlive = false;
      throw new SpinifexError('unavailable', 'The server is stopping');
    }
    this.#underWay++;
    response.on('close', this.#release).on('timeout', dropIfStalled);
  }

  readonly #release = (): void => {
    if (--this.#underWay === 0) this.#onDrained?.();
  };

  /** Refuses new requests, and resolves when those under way have ended. */
  drain(): Promise<void> {
    return new Promise((resolve) => {
      this.#onDrained = resolve;
      if (this.#underWay === 0) resolve();
    });
  }
}

/** A silent connection is the client's fault unless it is waiting for us, as during a long scan or a queued load. */
function dropIfStalled(this: ServerResponse, socket: Socket): void {
  const waitingForUs = socket.writableLength === 0 && (this.req.complete || this.req.readableLength > 0);
  if (waitingForUs) socket.setTimeout(socket.timeout ?? 0);
  else resetConnection(socket);
}
