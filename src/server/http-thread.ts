// The entry point of each thread that serves requests.

import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type MessagePort, workerData } from 'node:worker_threads';
import { Catalogue } from '../collection/catalogue.ts';
import { signedField } from '../collection/signed-field.ts';
import type { Writer } from '../collection/write/writer.ts';
import { SpinifexError } from '../errors.ts';
import { buildApp } from '../http/app.ts';
import { guardOf } from '../http/auth/guard.ts';
import { Balance } from '../http/balance.ts';
import { Metrics, type Overview } from '../http/metrics.ts';
import { Traffic } from '../http/traffic.ts';
import { InPlaceStore } from '../outbackcdx/in-place-store.ts';
import type { Cluster } from '../store/mongodb.ts';
import { Revisions } from '../store/mongodb-revisions.ts';
import { expose, remote } from '../threads/remote.ts';
import { partsOf } from './parts.ts';
import type { Settings } from './settings.ts';

export interface ThreadData {
  readonly settings: Settings;
  readonly writerPort: MessagePort;
  readonly controlPort: MessagePort;
  readonly overviewPort: MessagePort;
  /** This thread's place in `connections`, which all share. */
  readonly index: number;
  readonly connections: Int32Array;
  readonly revisions: SharedArrayBuffer;
}

export type Endpoint = { readonly host: string; readonly port: number } | { readonly fd: number };

export type Listener = 'main' | 'public';

/** What the main thread may ask of this one. */
export interface HttpThread {
  /** Gives the socket's descriptor, through which other threads can share it. */
  listen(listener: Listener, endpoint: Endpoint): Promise<{ fd: number; address: AddressInfo | string | null }>;
  /** Lets go of a collection. */
  forget(name: string): Promise<void>;
  doubtRules(name: string, inDoubt: boolean): Promise<void>;
  counts(): Promise<object[]>;
  /** Finishes the requests under way, and lets go of the stores. */
  stop(): Promise<void>;
}

const { settings, writerPort, controlPort, overviewPort, index, connections, revisions } = workerData as ThreadData;
const parts = await partsOf(settings);
const writer = remote<Writer>(writerPort);
let cluster: Promise<Cluster> | undefined;

async function connect(address: string): Promise<Cluster> {
  try {
    return await (await import('../store/mongodb.ts')).Cluster.connect(address, new Revisions(revisions));
  } catch (cause) {
    cluster = undefined;
    throw new SpinifexError('unavailable', 'The cluster cannot be reached', { cause });
  }
}

const catalogue = new Catalogue({
  writer,
  canonicaliser: parts.canonicaliser,
  async openStore(name, { isInPlace }) {
    if (settings.store) {
      cluster ??= connect(settings.store);
      return (await cluster).store(name);
    }
    const folder = parts.directory.folderOf(name);
    return isInPlace ? InPlaceStore.open(folder, settings.maxOpenFiles) : parts.engine.open(folder);
  },
});
const metrics = new Metrics();
const traffic = new Traffic();
const signedFields = new Map(settings.signedFields.map((field) => [field.name, signedField(field)]));
const services = {
  ...parts,
  settings,
  writer,
  catalogue,
  signedFields,
  metrics,
  overview: remote<Overview>(overviewPort),
};
const balance = new Balance(connections, index);

const thread: HttpThread = {
  async listen(listener, endpoint) {
    const { publicListener } = settings;
    const isPublic = listener === 'public' && publicListener;
    const app = buildApp(
      services,
      traffic,
      isPublic ? { publicAccessPoint: publicListener.accessPoint } : { guard: await guardOf(settings) },
    );
    await app.ready();
    balance.watch(app.server);
    const server = app.server as Server & { _handle: { fd: number } };
    await once(server.listen({ ...endpoint, backlog: 4096 }), 'listening');
    // Node 20 has no public way to a listening socket's descriptor, nor `reusePort`.
    return { fd: server._handle.fd, address: server.address() };
  },
  forget: (name) => catalogue.forget(name),
  doubtRules: async (name, inDoubt) => catalogue.doubtRules(name, inDoubt),
  counts: () => metrics.counts(),
  // The socket stays open: closing it here would pull the descriptor from under the other threads.
  async stop() {
    const cutOff = await traffic.drain(settings.stopTimeout);
    if (cutOff > 0) parts.log.warn({ requests: cutOff }, 'Requests that outlasted --stop-timeout were cut off');
    await catalogue.close();
  },
};
expose(thread, controlPort);
