// Patterns and URLs meet in one form, in which a pattern is a prefix of every URL that it covers:
//
//   https://www.example.org/News/   org,example,)  /news␣        *.example.org   org,example,
//   example.org:8080/a*             org,example,)  :8080/a       *               (nothing)
import { quote } from '../../base/errors.ts';
import { Canonicaliser } from '../urlkey/canonicaliser.ts';

/** A host's labels, last first, and what follows them. A URL that names no host has only the rest. */
export interface HostAndPath {
  readonly site: string;
  readonly rest: string;
}

/** Ends a site that is one host, and not the domain below it. */
export const ONE_HOST = ')';
/** Ends a site that is the subdomains of a host. */
export const SUBDOMAINS = '*';
/** Ends the rest of a whole URL. No key holds one. */
const END = ' ';

const plain = new Canonicaliser();
const WEB_KEY = /^(?:(\d+\.\d+\.\d+\.\d+)(?=[:/])|((?:\[[^\]/]*\]|[^/):])+)\))/;

export function hostAndPathOf(urlKey: string): HostAndPath {
  // A key keeps the capital of `%41`, which must not be a way round a rule.
  const key = urlKey.toLowerCase();
  const [server = '', address, host] = WEB_KEY.exec(key) ?? [];
  return { site: server && `${address ?? host},${ONE_HOST}`, rest: key.slice(server.length) + END };
}

const INNER_URL = /^[^/]+?:(https?:\/\/.*)$|^[a-z][a-z\d+.-]*:\/\/(.+)$/is;

/** The web URL that another is about, as a screenshot's or a DNS record's is. */
export function innerUrl(url: string): string | undefined {
  const [, wrapped, afterScheme] = INNER_URL.exec(url) ?? [];
  return (
    wrapped ??
    (afterScheme && `http://${afterScheme}`) ??
    (/^dns:/i.test(url) ? `http://${url.slice(4)}:0/` : undefined)
  );
}

/** The places to find a URL's rules under: its own, and that of any URL that it wraps or adds a request to. */
export function formsOf(url: string): HostAndPath[] {
  const place = hostAndPathOf(plain.keyOf(url));
  const inner = place.site ? /^(.*)[?&]__wb_method=/s.exec(url)?.[1] : innerUrl(url.trim());
  return inner ? [place, hostAndPathOf(plain.keyOf(inner))] : [place];
}

function placeOfPattern(url: string): HostAndPath {
  return hostAndPathOf(plain.keyOf(url.replace(/^[\w.-]+:443(?=\/|$)/, 'https://$&')));
}

/** Making a key drops or alters some endings, and a prefix must grow neither wider nor narrower for it. */
function prefixesOfStart(start: string): HostAndPath[] {
  const whole = placeOfPattern(start);
  const { site } = whole;
  const rest = whole.rest.slice(0, -END.length);
  if (site && start.includes('#')) return [whole];
  if (site && start.includes('?') && !rest.includes('?')) return [whole, { site, rest: `${rest}?` }];
  const [, before, cutLetter] = /^([^?]*)(%[c-f][\da-f](?:%[89ab][\da-f])*)$/i.exec(start) ?? [];
  if (!cutLetter) return [{ site, rest }];
  const cut = placeOfPattern(`${before}x`).rest.slice(0, -`x${END}`.length) + cutLetter.toLowerCase();
  return [...new Set([rest, cut])].map((one) => ({ site, rest: one }));
}

export function prefixesOf(given: string): HostAndPath[] {
  const pattern = given.trim();
  if (pattern === '*') return [{ site: '', rest: '' }];
  const [, wildcards, host] = /^((?:\*\.){1,2})(.*)$/s.exec(pattern) ?? [];
  if (!wildcards) return pattern.endsWith('*') ? prefixesOfStart(pattern.slice(0, -1)) : [placeOfPattern(pattern)];
  const oneHost = hostAndPathOf(plain.keyOf(`http://${host}/`)).site;
  // A key drops one `www`. With another put first, the host's own is kept.
  const domain = /^www\d*\./i.test(host) ? hostAndPathOf(plain.keyOf(`http://www.${host}/`)).site : oneHost;
  if (!domain) return [];
  const labels = domain.slice(0, -ONE_HOST.length);
  const sites = wildcards === '*.*.' ? [labels + SUBDOMAINS] : domain === oneHost ? [labels] : [labels, oneHost];
  return sites.map((site) => ({ site, rest: '' }));
}

const SERVER = /^(?:(?!\.)(?:[\w.%-]|[^\p{ASCII}\p{Z}\p{Pi}\p{Pf}])+|\[[\da-f:.]+\])(?::\d+)?$/iu;

/** Why a pattern would not cover what its author meant, if that is so. */
export function patternProblem(pattern: string): string | undefined {
  if (pattern === '') return 'a URL pattern cannot be blank';
  if (pattern === '*') return undefined;
  const advice = 'Use *, *.example.org, example.org/path* or an exact URL';
  if (pattern.startsWith('*.')) {
    const isHost =
      /^(?:\*\.){1,2}[^*:]+$/.test(pattern) &&
      SERVER.test(pattern.replace(/^(?:\*\.)+/, '')) &&
      prefixesOf(pattern).length > 0;
    return isHost ? undefined : `${quote(pattern)} is a domain wildcard, which takes only a host. ${advice}`;
  }
  const url = pattern.replace(/\*$/, '');
  if (url.includes('*'))
    return `${quote(pattern)} has a star that is not a wildcard. ${advice}, with %2A for a star in it`;
  const isWeb = !/^(?!https?:)[a-z][\w+-]*:(?!\d+(?:\/|$))/i.test(url);
  const server = /^(?:https?:\/\/)?(?:[^/?#]*@)?([^/?#]*)/i.exec(url)?.[1] ?? '';
  const isPartOfHost = url !== pattern && url.endsWith(server) && server.endsWith('.');
  const isOne = !/[\n\r\t]|[ ,]https?:\/\//.test(url) && !(isWeb && (isPartOfHost || !SERVER.test(server)));
  return isOne ? undefined : `${quote(pattern)} is not one URL. ${advice}`;
}
