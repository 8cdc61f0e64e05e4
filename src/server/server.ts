// The main thread is the one writer. It starts the threads that serve requests, and stops them.

import { MessageChannel, Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import { LocalWriter } from '../collection/write/local-writer.ts';
import type { Writer } from '../collection/write/writer.ts';
import { SMALL_YOUNG_GENERATION, tuneHeaps } from '../threads/heap.ts';
import { expose, remote } from '../threads/remote.ts';
import type { HttpThread, ThreadData } from './http-thread.ts';
import { listen } from './listening.ts';
import { partsOf } from './parts.ts';
import type { Settings } from './settings.ts';

export interface RunningServer {
  readonly url: string;
  readonly publicUrl: string | undefined;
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
    const { url, isExposed } = await listen(threads, 'main', settings);
    const open = settings.publicListener && (await listen(threads, 'public', settings.publicListener));
    for (const warning of warnings) log.warn(warning);
    if (isExposed && !settings.auth)
      log.warn(`Authorisation is off, so anyone who can reach ${url} can change the index`);
    return { url: url + settings.contextPath, publicUrl: open && open.url + settings.contextPath, stop };
  } catch (error) {
    await stop();
    throw error;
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
