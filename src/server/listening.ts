import { lookup } from 'node:dns/promises';
import { messageOf, SpinifexError } from '../base/errors.ts';
import type { Endpoint, HttpThread, Listener } from './http-thread.ts';

export interface Socket {
  readonly bind: string;
  readonly port: number;
  readonly fd?: number;
}

export interface Listening {
  readonly url: string;
  /** Whether other machines can connect. */
  readonly isExposed: boolean;
}

/** Has every thread serve one socket. */
export async function listen(
  [first, ...others]: readonly HttpThread[],
  listener: Listener,
  socket: Socket,
): Promise<Listening> {
  const { bind, port } = socket;
  const inheritSocket = socket.fd !== undefined;
  try {
    const { fd, address } = await first.listen(listener, await endpointOf(socket));
    await Promise.all(others.map((thread) => thread.listen(listener, { fd })));
    if (typeof address !== 'object' || !address?.port) return { url: 'the inherited socket', isExposed: false };
    const host = inheritSocket || bind.includes(':') ? address.address : bind;
    const url = `http://${host.includes(':') ? `[${host}]` : host}:${address.port}`;
    return { url, isExposed: !/^(?:::ffff:)?127\.|^::1$/.test(address.address) };
  } catch (cause) {
    const where = inheritSocket ? 'the inherited socket' : `${bind} port ${port}`;
    throw new SpinifexError('unavailable', `Cannot listen on ${where}: ${messageOf(cause)}`, { cause });
  }
}

async function endpointOf({ fd, bind, port }: Socket): Promise<Endpoint> {
  if (fd !== undefined) return { fd };
  // IPv4 comes first, as in Java, so that clients that were set up for OutbackCDX find `localhost` where it was.
  const addresses = await lookup(bind.replace(/^\[(.*)\]$/, '$1'), { all: true });
  return { host: (addresses.find(({ family }) => family === 4) ?? addresses[0]).address, port };
}
