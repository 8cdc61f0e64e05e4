// The main thread is the one writer. It starts the threads that serve requests, and stops them.

import { MessageChannel, Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import type { Overview } from '../api/http/metrics.ts';
import { SMALL_YOUNG_GENERATION, tuneHeaps } from '../base/threads/heap.ts';
import { expose, remote } from '../base/threads/remote.ts';
import { RemoteCollection } from '../client/remote-collection.ts';
import { startOnCluster, startOnDirectory } from '../collection/backends/start-backends.ts';
import type { Writer } from '../collection/backends/writer.ts';
import { Follower } from '../operations/replication/follower.ts';
import { Revisions } from '../storage/mongodb/revisions.ts';
import type { HttpThread, ThreadData } from './http-thread.ts';
import { listen } from './listening.ts';
import type { Settings } from './settings.ts';
import { toolsFor } from './thread-tools.ts';

export interface RunningServer {
  readonly url: string;
  readonly publicUrl: string | undefined;
  /** Finishes the requests under way and closes the collections. The process should then exit. */
  stop(): Promise<void>;
}

export async function startServer(settings: Settings): Promise<RunningServer> {
  const tools = await toolsFor(settings);
  const { log } = tools;
  const { fingerprint, warnings } = tools.canonicaliser.fuzzyRules;
  const primaries = settings.primaries.map((url) => new RemoteCollection(url, settings.primaryToken));
  const threads: HttpThread[] = [];
  const revisions = new Revisions();
  const forget = async (name: string): Promise<void> =>
    void (await Promise.all(threads.map((thread) => thread.forget(name))));
  const doubtRules = async (name: string, inDoubt: boolean): Promise<void> =>
    void (await Promise.all(threads.map((thread) => thread.doubtRules(name, inDoubt))));
  const options = {
    ...settings,
    ...tools,
    fuzzyRules: fingerprint,
    followed: primaries.map(({ name }) => name),
    forget,
    doubtRules,
  };
  const { writer, local } = settings.store
    ? { writer: await startOnCluster(settings.store, revisions, options) }
    : await startOnDirectory(options);
  const followers = local ? primaries.map((primary) => new Follower({ ...settings, ...tools, primary, local })) : [];
  const overview: Overview = {
    followers: async () => followers.map(({ status }) => status),
    counts: () => Promise.all(threads.map((thread) => thread.counts())),
  };
  tuneHeaps();
  const connections = new Int32Array(new SharedArrayBuffer(settings.threads * Int32Array.BYTES_PER_ELEMENT));
  for (const index of connections.keys())
    threads.push(startThread({ settings, index, connections, revisions: revisions.memory }, writer, overview, log));
  const stop = async (): Promise<void> => {
    await Promise.all([writer.stopWaiting(), ...[...followers, ...threads].map((one) => one.stop())]);
    await writer.close();
  };
  try {
    const { url, isExposed } = await listen(threads, 'main', settings);
    const open = settings.publicListener && (await listen(threads, 'public', settings.publicListener));
    for (const warning of warnings) log.warn(warning);
    for (const { name, algorithm, message, key } of settings.signedFields) {
      if (!/^hmac/i.test(algorithm) && !/\$\{?secret_/.test(message) && !message.includes(key))
        log.warn(`Anyone can forge the field ${name}: its message lacks $secret_key`);
    }
    if (isExposed && !settings.auth)
      log.warn(`Authorisation is off, so anyone who can reach ${url} can change the index`);
    return { url: url + settings.contextPath, publicUrl: open && open.url + settings.contextPath, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function startThread(
  data: Omit<ThreadData, `${string}Port`>,
  writer: Writer,
  overview: Overview,
  log: Logger,
): HttpThread {
  const [writing, asking, control] = [new MessageChannel(), new MessageChannel(), new MessageChannel()];
  const workerData: ThreadData = {
    ...data,
    writerPort: writing.port2,
    overviewPort: asking.port2,
    controlPort: control.port2,
  };
  const worker = new Worker(new URL('./http-thread.js', import.meta.url), {
    workerData,
    transferList: [writing.port2, asking.port2, control.port2],
    resourceLimits: SMALL_YOUNG_GENERATION,
  });
  // A thread takes the shared socket with it. All that was acknowledged is in the journals.
  worker.on('error', (error) => {
    log.fatal({ err: error }, 'A thread failed');
    process.exit(1);
  });
  expose(writer, writing.port1);
  expose(overview, asking.port1);
  return remote<HttpThread>(control.port1);
}
