import { useEffect, useState } from 'preact/hooks';
import { Client } from '../client/client.ts';
import { Connection, type Invocation, parseResult, type QueryValues, textOf } from '../client/connection.ts';
import type { OperationId, ResultOf } from '../client/contract/index.ts';
import type { HttpReply } from '../client/transport/transport.ts';

/** The server's context path. */
export const ROOT = document.documentElement.dataset.root ?? '';

export type Values = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

export function withQuery(path: string, values: Values): string {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value ?? ''].flat().map((one) => [name, String(one)]),
  );
  const query = new URLSearchParams(pairs.filter(([, value]) => value !== '')).toString();
  // These are safe as they are, and easier to read so.
  return query ? `${path}?${query.replace(/%(?:2F|3A|2C)/g, decodeURIComponent)}` : path;
}

let token: string | undefined;

export function setToken(value: string | undefined): void {
  token = value;
}

const authorisation = (): Record<string, string> => (token ? { authorization: `Bearer ${token}` } : {});

export function clientOf(collection: string): Client {
  return new Client(`${location.origin}${ROOT}/${encodeURIComponent(collection)}`, { token });
}

/** What a form gives is text, which it is for the server to check. A field that is left empty is not sent. */
type FormQuery<Id extends OperationId> = { readonly [Name in keyof QueryValues<Id>]?: QueryValues<Id>[Name] | string };

interface Ask<Id extends OperationId> extends Omit<Invocation<Id>, 'query'> {
  readonly query?: FormQuery<Id>;
}

/** For the operations that `Client` has no method for. */
export function send<Id extends OperationId>(id: Id, ask: Ask<Id> = {}): Promise<HttpReply> {
  const filled = Object.entries(ask.query ?? {}).filter(([, value]) => value !== '');
  const connection = new Connection({ url: location.origin + ROOT, credentials: authorisation() });
  return connection.send(id, { ...ask, query: Object.fromEntries(filled) as QueryValues<Id> });
}

export async function call<Id extends OperationId>(id: Id, ask?: Ask<Id>): Promise<ResultOf<Id>> {
  return parseResult<Id>(await textOf(await send(id, ask)));
}

/** Sends a request that the user wrote, and gives whatever comes back. */
export function sendAsWritten(path: string, init: RequestInit): Promise<Response> {
  return fetch(ROOT + path, { ...init, headers: authorisation() }).catch(() => {
    throw new Error('The server cannot be reached.');
  });
}

export interface Resource<T> {
  /** While it is loading again, what it had before. */
  readonly data?: T;
  readonly header?: HttpReply['header'];
  readonly error?: string;
  readonly isLoading: boolean;
  reload(): void;
}

/**
 * The JSON of an operation, which is asked for again when `ask` or `version` changes, and not at all without `ask`.
 * Leaving the page stops the request, and so the server's work.
 */
export function useResource<Id extends OperationId>(
  id: Id,
  ask: Ask<Id> | undefined,
  version?: number,
): Resource<ResultOf<Id>> {
  type Outcome = Pick<Resource<ResultOf<Id>>, 'data' | 'header' | 'error'>;
  const [round, setRound] = useState(0);
  const [result, setResult] = useState<Outcome & { key?: string }>({});
  const key = JSON.stringify([round, id, ask, version]);
  async function load(signal: AbortSignal): Promise<Outcome> {
    const reply = await send(id, { ...ask, signal });
    return { data: parseResult<Id>(await textOf(reply)), header: reply.header };
  }
  useEffect(() => {
    if (ask === undefined) return setResult({});
    const leaving = new AbortController();
    void load(leaving.signal)
      .catch((error) => ({ error: error.message }))
      .then((outcome) => leaving.signal.aborted || setResult({ key, ...outcome }));
    return () => leaving.abort();
  }, [key]);
  return { ...result, isLoading: ask !== undefined && result.key !== key, reload: () => setRound((last) => last + 1) };
}

/** A value, once it has stopped changing. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 300);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
