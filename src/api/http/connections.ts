import type { Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

/** A client that has stopped sending may have left, or may be waiting for an answer. It gets this long. */
const HALF_CLOSED_MS = 1000;

/** Ends a connection so that no answer on it looks complete, even to a client that reads to the connection's end. */
export function resetConnection(socket: Socket): void {
  if (socket.remotePort && !socket.destroyed) socket.resetAndDestroy();
  else socket.destroy();
}

/** Left to itself, Node meets a client's half-close with its own, even in the middle of an answer. */
export function allowHalfClose(server: Server): void {
  Object.assign(server, { httpAllowHalfOpen: true });
  server.on('connection', (socket: Socket) => {
    socket.once('end', () => {
      const timer = setTimeout(() => socket.writableEnded || resetConnection(socket), HALF_CLOSED_MS);
      socket.once('close', () => clearTimeout(timer));
    });
  });
}

/** Node slows a client only when its answers pile up, so requests that wait need a limit of their own. */
const MOST_PIPELINED = 1000;

/** Counts the requests that wait on each connection. */
export class Pipelines {
  readonly #waiting = new WeakMap<Socket, { count: number }>();

  /**
   * Waits until the requests that were pipelined before this one have been answered. If the client leaves first,
   * Node says nothing, so this never resolves, and the request must not hold anything yet.
   */
  async turnOf(response: ServerResponse): Promise<void> {
    const { socket } = response.req;
    const waiting = this.#waiting.get(socket) ?? { count: 0 };
    this.#waiting.set(socket, waiting);
    waiting.count++;
    if (waiting.count > MOST_PIPELINED) resetConnection(socket);
    await new Promise((resolve) => response.once('socket', resolve));
    waiting.count--;
  }
}
