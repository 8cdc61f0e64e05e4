import { Command } from 'commander';
import { messageOf, SpinifexError } from '../base/errors.ts';
import { addServerFlags, settingsOf } from './server-settings.ts';
import { foldTuples } from './tuple-flags.ts';

export interface ServerOptions {
  /** Where the collections are kept. It is made if it does not exist. */
  readonly dataDir: string;
  /** By default, a free one. */
  readonly port?: number;
  /** Any further flags of the `spinifex` command, such as `['--scan-cap', '100000']`. */
  readonly flags?: readonly string[];
}

export interface EmbeddedServer {
  readonly url: string;
  /** The public listener's, if the flags ask for one. */
  readonly publicUrl: string | undefined;
  /** Finishes the requests under way, closes the collections, and frees the port and the data directory. */
  stop(): Promise<void>;
}

/**
 * Runs a server within this process, on threads of its own. It sets no flags of V8's, handles no signals, and never
 * ends the process. It serves requests on one thread, since several cannot give up a shared socket safely.
 *
 * @example
 * const server = await startServer({ dataDir: 'data' });
 * await fetch(`${server.url}/api/collections`);
 * await server.stop();
 */
export async function startServer({ dataDir, port = 0, flags = [] }: ServerOptions): Promise<EmbeddedServer> {
  const command = new Command()
    .exitOverride()
    .helpOption(false)
    .configureOutput({ outputError() {} });
  addServerFlags(command);
  try {
    command.parse(foldTuples(['-d', dataDir, '-p', String(port), '-t', '1', ...flags], command.options), {
      from: 'user',
    });
  } catch (cause) {
    throw new SpinifexError('bad-setting', messageOf(cause).replace(/^error: /, ''), { cause });
  }
  // Sockets that systemd has passed to this process are meant for the program itself.
  const settings = settingsOf(command, { ...process.env, LISTEN_FDS: undefined, LISTEN_PID: undefined });
  if (settings.threads > 1)
    throw new SpinifexError('bad-setting', 'For more than one thread, run the spinifex command as a process');
  const { runServer } = await import('../server/server.ts');
  const server = await runServer(settings);
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    stopping ??= server.stop();
    return stopping;
  };
  void server.failed.then(stop).catch(() => {});
  return { url: server.url, publicUrl: server.publicUrl, stop };
}
