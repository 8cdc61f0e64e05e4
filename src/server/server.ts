// The thread that runs a server is its one writer. It starts the threads that serve requests, and stops them.

import type { Logger } from 'pino';
import { sharedBudgets } from '../api/http/budget/shared.ts';
import type { Overview } from '../api/http/metrics.ts';
import type { LocalOptions } from '../collection/backends/local/local-backend.ts';
import { startOnCluster, startOnDirectory } from '../collection/backends/start-backends.ts';
import { PathIndex } from '../formats/locations/path-index.ts';
import { Purger } from '../operations/erasure/purger.ts';
import { parsePrimaries } from '../operations/replication/primaries.ts';
import { Secondary } from '../operations/replication/secondary.ts';
import { Revisions } from '../storage/mongodb/revisions.ts';
import type { HttpThread } from './http-thread.ts';
import { type Listening, listen } from './listening.ts';
import { ScanPool } from './scan-pool.ts';
import type { Settings } from './settings.ts';
import { type StartedThread, startThread } from './start-thread.ts';
import { type ThreadTools, toolsFor } from './thread-tools.ts';

export interface RunningServer {
  readonly url: string;
  readonly publicUrl: string | undefined;
  /** Resolves if a thread fails, after which the server cannot go on. The cause has been logged. */
  readonly failed: Promise<void>;
  /**
   * Finishes the requests under way, and closes the collections. A single thread is then ended. Several are left for
   * the process's exit to end, since each would close the one socket, and so perhaps a file that has taken its number.
   */
  stop(): Promise<void>;
}

export async function runServer(settings: Settings): Promise<RunningServer> {
  const tools = await toolsFor(settings);
  try {
    return await start(settings, tools);
  } catch (error) {
    await tools.engine.close();
    throw error;
  }
}

async function start(settings: Settings, tools: ThreadTools): Promise<RunningServer> {
  const { log, canonicaliser, engine } = tools;
  const primaries = parsePrimaries(settings.primaries, settings.primaryToken);
  const threads: StartedThread[] = [];
  // A thread that has failed holds nothing, and need not be told.
  const tellEach = async (tell: (thread: HttpThread) => Promise<void>): Promise<void> => {
    await Promise.allSettled(threads.map(({ control }) => tell(control)));
  };
  const revisions = new Revisions();
  const scanPool = new ScanPool(settings, log);
  const options: LocalOptions = {
    ...settings,
    ...tools,
    fuzzyRules: canonicaliser.fuzzyRules.fingerprint,
    isSecondary: settings.primaries.length > 0,
    forget: (name, graceMs) => tellEach((thread) => thread.forget(name, graceMs)),
    setGroups: (groups) => tellEach((thread) => thread.setGroups(groups)),
    setRulesInDoubt: (name, inDoubt) => tellEach((thread) => thread.setRulesInDoubt(name, inDoubt)),
  };
  const { writer, local } = settings.store
    ? { writer: await startOnCluster(settings.store, revisions, options) }
    : await startOnDirectory(options);
  const secondary =
    local && options.isSecondary ? new Secondary({ ...settings, ...tools, primaries, local, writer }) : undefined;
  let purger: Purger | undefined;
  const overview: Overview = {
    followers: async () => secondary?.statuses ?? [],
    counts: () => Promise.all(threads.map(({ control }) => control.counts())),
  };
  const pathIndex = settings.pathIndex ? new PathIndex(settings.pathIndex, (flaw) => log.warn(flaw)) : undefined;
  const connections = new Int32Array(new SharedArrayBuffer(settings.threads * Int32Array.BYTES_PER_ELEMENT));
  const budgets = sharedBudgets();
  for (const index of connections.keys())
    threads.push(
      startThread(
        { settings, index, connections, budgets, revisions: revisions.memory, scanPool: scanPool.newAccess() },
        writer,
        overview,
        pathIndex,
      ),
    );
  const failed = Promise.race(threads.map((thread) => thread.failed)).then((err) =>
    log.fatal({ err }, 'A thread failed'),
  );

  async function stop(): Promise<void> {
    const purgerStopped = purger?.stop();
    await Promise.all([writer.stopWaiting(), tellEach((thread) => thread.stop()), secondary?.stop()]);
    await scanPool.stop();
    await writer.close();
    await purgerStopped;
    await engine.close();
    if (threads.length === 1) await threads[0].terminate();
  }

  try {
    await pathIndex?.refresh();
    await local?.doubts.tellNewThreads();
    await secondary?.start();
    await writer.start();
    purger = local && new Purger(local);
    const controls = threads.map(({ control }) => control);
    const main = await listen(controls, 'main', settings);
    const open = settings.publicListener && (await listen(controls, 'public', settings.publicListener));
    for (const warning of canonicaliser.fuzzyRules.warnings) log.warn(warning);
    warnOfRisks(settings, main, log);
    return { url: main.url + settings.contextPath, publicUrl: open && open.url + settings.contextPath, failed, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function warnOfRisks({ signedFields, auth }: Settings, { url, isExposed }: Listening, log: Logger): void {
  for (const { name, algorithm, message, key } of signedFields) {
    const usesKey = /^hmac/i.test(algorithm) || /\$\{?secret_/.test(message) || message.includes(key);
    if (!usesKey) log.warn(`Anyone can forge the field ${name}: its message lacks $secret_key`);
  }
  if (isExposed && !auth) log.warn(`Authorisation is off, so anyone who can reach ${url} can change the index`);
}
