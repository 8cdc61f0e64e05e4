// The requests that syncing makes of one collection.
import { SpinifexError } from '../../base/errors.ts';
import { A_COLLECTION, addressProblem, parseAddress } from '../../client/address.ts';
import { retrying } from '../../client/bulk-load.ts';
import { ClientError } from '../../client/client-error.ts';
import { Connection } from '../../client/connection.ts';
import type { Json } from '../../client/contract/index.ts';
import type { SyncedFile } from './synced-files.ts';

export interface ServerOptions {
  readonly token: string | undefined;
  readonly retries: number;
  readonly skipBadLines: boolean;
  onRetry(reason: string): void;
}

const PAGE_SIZE = 20_000;

export class SyncServer {
  readonly #connection: Connection;
  readonly #options: ServerOptions;

  constructor(collectionUrl: string, options: ServerOptions) {
    const address = parseAddress(collectionUrl, options.token);
    if (!address?.hasPath) throw new SpinifexError('bad-setting', addressProblem(collectionUrl, A_COLLECTION));
    this.#connection = new Connection(address);
    this.#options = options;
  }

  /** A collection that does not exist yet has none. */
  async syncedFiles(): Promise<SyncedFile[]> {
    try {
      return await this.#allPages<SyncedFile>((last) =>
        this.#connection.json('listSyncedFiles', { query: { after: last?.path, limit: PAGE_SIZE } }),
      );
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      // Only a server that is older than syncing gives no code.
      if (error.code === undefined) throw tooOld(error);
      return [];
    }
  }

  barredFiles(): Promise<Json<'BarredFiles'>> {
    const page = async (last: Json<'BarredFiles'>[number] | undefined): Promise<Json<'BarredFiles'>> => {
      const query = { after: last?.fingerprint, limit: PAGE_SIZE };
      const files = await this.#connection.json('listBarredFiles', { query });
      // An older server does not page them, and gives all of them again.
      return files.some(({ fingerprint }) => fingerprint === last?.fingerprint) ? [] : files;
    };
    return this.#allPages(page).catch((error) => (hasStatus(error, 404) ? [] : Promise.reject(error)));
  }

  async names(kind: 'live' | 'withdrawn'): Promise<Set<string>> {
    const withdrawn = kind === 'withdrawn' || undefined;
    const page = async (after: string | undefined): Promise<readonly string[]> =>
      (await this.#connection.json('listFiles', { query: { withdrawn, after, limit: PAGE_SIZE } })) as string[];
    return new Set(await this.#allPages(page).catch((error) => (hasStatus(error, 404) ? [] : Promise.reject(error))));
  }

  /** What a name's captures were last loaded from, if that is known. */
  lastReadFrom(name: string): Promise<string | null> {
    return this.#retrying(() => this.#connection.json('getFile', { path: { name } })).then(
      ({ readFrom }) => readFrom,
      (error) => (hasStatus(error, 404) ? null : Promise.reject(error)),
    );
  }

  /** It is all or nothing and harmless to repeat. `frames` is called for each try. */
  post(frames: () => AsyncIterable<Uint8Array>): Promise<Json<'SyncResult'>> {
    const query = { badLines: this.#options.skipBadLines ? ('skip' as const) : undefined };
    return this.#retrying(() => this.#connection.json('syncFiles', { query, body: frames() })).catch((error) =>
      Promise.reject(hasStatus(error, 404) ? tooOld(error) : error),
    );
  }

  /** Gives false if the server refuses the moves, in which case it has made none. */
  async move(moves: Json<'Moves'>): Promise<boolean> {
    let tries = 0;
    try {
      await this.#retrying(async () => {
        // The answer may be all that was lost, and a swap that is made twice is undone.
        if (tries++ > 0 && (await this.#hasRecorded(moves[0].to))) return;
        await this.#connection.json('moveSyncedFiles', { body: JSON.stringify(moves) });
      });
      return true;
    } catch (error) {
      if (hasStatus(error, 409)) return false;
      throw error;
    }
  }

  async #hasRecorded({ path, location, fingerprint }: Json<'FileVersion'>): Promise<boolean> {
    const record = (await this.syncedFiles()).find((synced) => synced.path === path);
    return record?.location === location && record.fingerprint === fingerprint;
  }

  async #allPages<Item>(pageAfter: (last: Item | undefined) => Promise<readonly Item[]>): Promise<Item[]> {
    const items: Item[] = [];
    for (;;) {
      const page = await this.#retrying(() => pageAfter(items.at(-1)));
      // A page that is merely short is not trusted to be the last, since a missed withdrawal would be lifted.
      if (page.length === 0) return items;
      for (const item of page) items.push(item);
    }
  }

  #retrying<Result>(attempt: () => Promise<Result>): Promise<Result> {
    return retrying(attempt, this.#options.retries, this.#options.onRetry);
  }
}

function hasStatus(error: unknown, status: number): error is ClientError {
  return error instanceof ClientError && error.status === status;
}

function tooOld(cause: unknown): SpinifexError {
  const message = 'The server has no sync route at that URL. Check the URL, or upgrade the server';
  return new SpinifexError('incompatible', message, { cause });
}
