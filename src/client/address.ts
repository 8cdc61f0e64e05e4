import { quote } from '../base/errors.ts';

export interface Address {
  /** Without a final slash, and without any user or password, so that it can be logged. */
  readonly url: string;
  readonly hasPath: boolean;
  /** The headers that say who is asking. */
  readonly credentials: Readonly<Record<string, string>>;
}

export const A_SERVER = "a server's URL, such as http://localhost:8080";
export const A_COLLECTION = "a collection's URL, such as http://localhost:8080/demo";

/** Takes a URL, or a host and port without the scheme. A token goes before a user and password in the URL. */
export function parseAddress(text: string, token: string | undefined): Address | undefined {
  const url = httpUrlOf(/^[\w.-]+:\d+(?:\/|$)/.test(text) ? `http://${text}` : text);
  if (!url || url.search) return undefined;
  const path = url.pathname.replace(/\/+$/, '');
  return { url: url.origin + path, hasPath: path !== '', credentials: credentialsOf(url, token) };
}

/** Says what an address should have been, without repeating a password, or a query that may hold a token. */
export function addressProblem(text: string, wanted: string): string {
  const withoutUser = text.replace(/^(\w+:\/\/)?.*@/s, '$1');
  return `${quote(withoutUser.replace(/\?.+/s, '?…'))} is not ${wanted}`;
}

function httpUrlOf(text: string): URL | undefined {
  try {
    const url = new URL(text);
    // This throws if the user or the password has a bad escape.
    decodeURIComponent(`${url.username}:${url.password}`);
    return /^https?:/i.test(text) ? url : undefined;
  } catch {
    return undefined;
  }
}

function credentialsOf({ username, password }: URL, token: string | undefined): Address['credentials'] {
  if (token) return { authorization: `Bearer ${token.trim()}` };
  if (!username) return {};
  const bytes = new TextEncoder().encode(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`);
  return { authorization: `Basic ${btoa(String.fromCharCode(...bytes))}` };
}
