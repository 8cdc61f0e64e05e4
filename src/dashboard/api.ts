import { useEffect, useState } from 'preact/hooks';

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

function failure(status: number, text: string): Error {
  if (status === 0) return new Error('The server cannot be reached.');
  const problems: { message: string }[] | undefined = text.startsWith('[{') ? JSON.parse(text) : undefined;
  return new Error(
    problems?.map(({ message }) => message).join('\n') ?? (text.trim() || `The server answered ${status}.`),
  );
}

export function ask(path: string, init: RequestInit = {}): Promise<Response> {
  return fetch(ROOT + path, { ...init, headers: authorisation() }).catch(() => Promise.reject(failure(0, '')));
}

export async function send(path: string, init?: RequestInit): Promise<Response> {
  const response = await ask(path, init);
  if (!response.ok) throw failure(response.status, await response.text());
  return response;
}

export const post = (path: string, body?: BodyInit): Promise<Response> => send(path, { method: 'POST', body });
export const remove = (path: string): Promise<Response> => send(path, { method: 'DELETE' });

/** Only XMLHttpRequest tells how much of an upload has gone. */
export function upload(path: string, file: File, onProgress: (fraction: number) => void): Promise<string> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('POST', ROOT + path);
    for (const [name, value] of Object.entries(authorisation())) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () =>
      request.status === 200 ? resolve(request.responseText) : reject(failure(request.status, request.responseText));
    request.send(file);
  });
}

export interface Resource<T> {
  /** While it is loading again, what it had before. */
  readonly data?: T;
  readonly headers?: Headers;
  readonly error?: string;
  readonly isLoading: boolean;
  reload(): void;
}

/** JSON from a path, or with a body from a POST to it. Leaving the page stops the request, and so the server's work. */
export function useResource<T>(path: string | undefined, body?: string): Resource<T> {
  const [round, setRound] = useState(0);
  const [result, setResult] = useState<{ id?: string; data?: T; headers?: Headers; error?: string }>({});
  const id = `${round} ${path} ${body}`;
  useEffect(() => {
    if (path === undefined) return setResult({});
    const leaving = new AbortController();
    void send(path, { signal: leaving.signal, method: body ? 'POST' : 'GET', body })
      .then(async (response) => ({ data: await response.json(), headers: response.headers }))
      .catch((error) => ({ error: error.message }))
      .then((outcome) => leaving.signal.aborted || setResult({ id, ...outcome }));
    return () => leaving.abort();
  }, [id]);
  return { ...result, isLoading: path !== undefined && result.id !== id, reload: () => setRound((last) => last + 1) };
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
