import { normaliseEscapes } from './escapes.ts';
import { asciiHost } from './idna.ts';
import { bareNumberAddress, ipv6Host } from './ip-address.ts';
import { schemedKey } from './schemed-key.ts';
import { isSessionParameter, withoutColdFusionSession, withoutPathSessions } from './session-ids.ts';
import { parseWebUrl, trimControls, type WebUrl } from './web-url.ts';

const HAS_SCHEME = /^[^/:]*:/;
/** A name and a port, told from a scheme and a number (`tel:911`) by a dot, by a path, or by being an address. */
const HOST_AND_PORT = /^(?:(?:localhost|\[[\da-f:.]+\]|[\w-]+\.[\w.-]*):\d{1,5}(?:[/?#]|$)|[\w-]+:\d{1,5}\/)/i;
const DOTTED_QUAD = /^\d{1,3}(?:\.\d{1,3}){3}$/;
const DEFAULT_PORTS: Readonly<Record<string, number>> = { http: 80, https: 443 };

/** The key of any URL, before fuzzy rules. This is the definition that `ascii-surt.ts` is a short cut for. */
export function surtOf(url: string): string {
  const bare = url.replace(/[\t\n\r]/g, '');
  const absolute = HAS_SCHEME.test(bare) && !HOST_AND_PORT.test(bare) ? bare : `http://${bare}`;
  const parsed = parseWebUrl(trimControls(absolute));
  if (parsed === undefined) return schemedKey(url);
  const canonical = canonicalParts(parsed);
  if (!/[/:?@[]/.test(canonical.host)) return format(canonical);
  // Quirk, decoded delimiters: one that was escaped in the host counts when the URL is read again.
  const text = urlText(canonical);
  const reread = parseWebUrl(text);
  return reread === undefined ? schemedKey(text) : format(reread, text.includes('?') && reread.query === '');
}

function canonicalParts({ scheme, host, port, path, query }: WebUrl): WebUrl {
  return {
    scheme,
    host: canonicalHost(host),
    port: port === DEFAULT_PORTS[scheme] ? undefined : port,
    path: canonicalPath(path),
    query: canonicalQuery(query),
  };
}

function canonicalHost(host: string): string {
  const tidy = host.replaceAll('..', '.').replace(/\.$/, '');
  const name = normaliseEscapes(asciiHost(tidy).toLowerCase());
  return (ipv6Host(name) ?? bareNumberAddress(name) ?? name).replace(/^www\d*\./, '');
}

/** Quirk, escaped capitals: lower-casing comes before decoding, here and in the host and query, so `%41` is `A`. */
function canonicalPath(path: string): string {
  const segments: string[] = [];
  for (const segment of normaliseEscapes(path.toLowerCase()).split('/')) {
    if (segment === '..') segments.pop();
    else if (segment !== '.' && segment !== '') segments.push(segment);
  }
  return withoutPathSessions(`/${segments.join('/')}`);
}

/** Quirk, sorting before decoding: `%7a=1&b=2` stays in that order. */
function canonicalQuery(query: string): string {
  const parameters = query.toLowerCase().split('&');
  const kept = parameters.filter((parameter) => parameter !== '' && !isSessionParameter(parameter));
  return withoutColdFusionSession(normaliseEscapes(kept.sort().join('&')));
}

function urlText({ scheme, host, port, path, query }: WebUrl): string {
  const name = host.includes(':') && !host.startsWith('[') ? `[${host}]` : host;
  return `${scheme}://${name}${port === undefined ? '' : `:${port}`}${path}${query && `?${query}`}`;
}

function format({ host, port, path, query }: WebUrl, emptyQuery = false): string {
  return `${reversed(host)}${port === undefined ? '' : `:${port}`}${path}${query || emptyQuery ? `?${query}` : ''}`;
}

function reversed(host: string): string {
  if (DOTTED_QUAD.test(host)) return host;
  const labels = host.split('.');
  while (labels.at(-1) === '') labels.pop();
  return `${labels.reverse().join(',')})`;
}
