import { isIpv6Literal } from './ip-address.ts';

/** The parts of a URL that go into a SURT. */
export interface WebUrl {
  readonly scheme: string;
  readonly host: string;
  readonly port: number | undefined;
  readonly path: string;
  readonly query: string | undefined;
}

/** Quirk, Java's schemes: these are the ones that its `URL` class opens, so their keys have no scheme. */
const SURT_SCHEME = /^(?:url:)?(https?|ftp|file|mailto|jrt|jmod):/i;
const LARGEST_PORT = 2 ** 31 - 1;

/** Splits a URL that has a SURT. Undefined for other schemes, and for a bad port or IPv6 address. */
export function parseWebUrl(url: string): WebUrl | undefined {
  const found = SURT_SCHEME.exec(url);
  if (found === null) return undefined;
  const scheme = found[1].toLowerCase();
  const [reference] = cut(url.slice(found[0].length), '#');
  const [hierarchy, afterMark] = cut(reference, '?');
  const query = reference.includes('?') ? afterMark : undefined;
  if (scheme === 'mailto' && trimControls(reference) === '') return undefined;
  if (scheme === 'mailto' || !hierarchy.startsWith('//') || hierarchy.startsWith('////')) {
    return { scheme, host: '', port: undefined, path: hierarchy, query };
  }
  const [authority] = cut(hierarchy.slice(2), '/');
  const server = parseServer(authority);
  return server && { scheme, host: server.host, port: server.port, path: hierarchy.slice(2 + authority.length), query };
}

function parseServer(authority: string): Pick<WebUrl, 'host' | 'port'> | undefined {
  const server = authority.slice(authority.indexOf('@') + 1);
  // Quirk, two at signs: the host is lost.
  if (server.includes('@')) return { host: '', port: undefined };
  const bracketed = server.startsWith('[');
  const host = bracketed ? server.slice(0, server.indexOf(']') + 1) : cut(server, ':')[0];
  if (bracketed ? !isIpv6Literal(host.slice(1, -1)) : !isHostName(host)) return undefined;
  const suffix = server.slice(host.length);
  if (suffix === '' || suffix === ':') return { host, port: undefined };
  // Quirk, signed ports: `+80` is 80, and `-1` is no port.
  const port = /^:[+-]?\d+$/.test(suffix) ? Number(suffix.slice(1)) : Number.NaN;
  if (port === -1) return { host, port: undefined };
  return port >= 0 && port <= LARGEST_PORT ? { host, port } : undefined;
}

/** Whether a host is free of delimiters and ASCII control characters. Java 17 lets stray brackets pass. */
export function isHostName(host: string): boolean {
  return !/[/?@]|[^ -~\u0080-\uffff]/.test(host);
}

/** The text before and after the first `separator`. */
export function cut(text: string, separator: string): [string, string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + 1)];
}

/** Drops spaces and control characters from both ends. */
export function trimControls(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && text.charCodeAt(start) <= 0x20) start++;
  while (end > start && text.charCodeAt(end - 1) <= 0x20) end--;
  return text.slice(start, end);
}
