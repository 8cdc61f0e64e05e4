// The main thread is the one writer. It starts the threads that serve requests, and stops them.

import { lookup } from 'node:dns/promises';
import type { AddressInfo } from 'node:net';
import { MessageChannel, Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import { LocalWriter } from '../collection/write/local-writer.ts';
import type { Writer } from '../collection/write/writer.ts';
import { messageOf, SpinifexError } from '../errors.ts';
import { SMALL_YOUNG_GENERATION, tuneHeaps } from '../threads/heap.ts';
import { expose, remote } from '../threads/remote.ts';
import type { Endpoint, HttpThread, ThreadData } from './http-thread.ts';
import { partsOf } from './parts.ts';
import type { Settings } from './settings.ts';

export interface RunningServer {
  readonly url: string;
  /** Finishes the requests under way and closes the collections. The process should then exit. */
  stop(): Promise<void>;
}

export async function startServer(settings: Settings): Promise<RunningServer> {
  const { directory, engine, canonicaliser, log } = await partsOf(settings);
  const { fingerprint, warnings } = canonicaliser.fuzzyRules;
  const writer = await LocalWriter.start({
    directory,
    engine,
    indexVersion: settings.indexVersion,
    fuzzyRules: fingerprint,
    log,
  });
  tuneHeaps();
  const connections = new Int32Array(new SharedArrayBuffer(settings.threads * Int32Array.BYTES_PER_ELEMENT));
  const threads = Array.from(connections, (_, index) => startThread({ settings, index, connections }, writer, log));
  const stop = async (): Promise<void> => {
    await Promise.all(threads.map((thread) => thread.stop()));
    await writer.close();
  };
  try {
    const url = await listen(threads, settings);
    for (const warning of warnings) log.warn(warning);
    return { url: url + settings.contextPath, stop };
  } catch (cause) {
    await stop();
    const place = settings.inheritSocket ? 'the socket on standard input' : `${settings.bind} port ${settings.port}`;
    throw new SpinifexError('unavailable', `Cannot listen on ${place}: ${messageOf(cause)}`, { cause });
  }
}

function startThread(data: Omit<ThreadData, `${string}Port`>, writer: Writer, log: Logger): HttpThread {
  const [writing, control] = [new MessageChannel(), new MessageChannel()];
  const workerData: ThreadData = { ...data, writerPort: writing.port2, controlPort: control.port2 };
  const worker = new Worker(new URL('./http-thread.js', import.meta.url), {
    workerData,
    transferList: [writing.port2, control.port2],
    resourceLimits: SMALL_YOUNG_GENERATION,
  });
  // A thread takes the shared socket with it. All that was acknowledged is in the journals.
  worker.on('error', (error) => {
    log.fatal({ err: error }, 'A thread failed');
    process.exit(1);
  });
  expose(writer, writing.port1);
  return remote<HttpThread>(control.port1);
}

async function listen([first, ...others]: readonly HttpThread[], settings: Settings): Promise<string> {
  const { fd, address } = await first.listen(await endpointOf(settings));
  await Promise.all(others.map((thread) => thread.listen({ fd })));
  return urlOf(address, settings);
}

async function endpointOf({ inheritSocket, bind, port }: Settings): Promise<Endpoint> {
  if (inheritSocket) return { fd: 0 };
  // IPv4 comes first, as in Java, so that clients that were set up for OutbackCDX find `localhost` where it was.
  const addresses = await lookup(bind.replace(/^\[(.*)\]$/, '$1'), { all: true });
  return { host: (addresses.find(({ family }) => family === 4) ?? addresses[0]).address, port };
}

function urlOf(address: AddressInfo | string | null, { bind, inheritSocket }: Settings): string {
  if (typeof address !== 'object' || !address?.port) return 'the inherited socket';
  const host = inheritSocket || bind.includes(':') ? address.address : bind;
  return `http://${host.includes(':') ? `[${host}]` : host}:${address.port}`;
}
