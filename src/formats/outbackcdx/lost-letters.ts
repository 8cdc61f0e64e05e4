// OutbackCDX stored a question mark for each letter of a URL beyond ASCII, and only the key still has those letters.
import { domainToUnicode } from 'node:url';
import { formsInKey, innerUrlOfKey } from '../rules/key-forms.ts';
import { formsOf, type HostAndPath } from '../rules/patterns.ts';
import { METHOD_PARAMETER } from '../urlkey/request-key.ts';
import { cut } from '../urlkey/web-url.ts';

const KEY_HAS_LETTERS = /%[c-f].%[89ab]|xn--/;
/** A URL may escape a letter more than once, which its key undoes. */
const LETTER = /[^ -~]|%(?:25)*[c-f][\da-f](?=%(?:25)*[89ab])/giu;
export const PUNYCODE_LABEL = /xn--[a-z\d-]+/gi;

const lettersIn = (url: string): number => url.replace(PUNYCODE_LABEL, domainToUnicode).match(LETTER)?.length ?? 0;

/** A fuzzy key has lost some of its URL's query, and a request's key has gained some. */
export function hasOwnQuery(urlKey: string): boolean {
  return !urlKey.startsWith('fuzzy:') && !urlKey.includes(METHOD_PARAMETER);
}

/** The forms of a mended URL. Its key is used if possible, since the URL lacks any wrapper and the true scheme. */
export function formsOfMended(whole: string, urlKey: string): HostAndPath[] {
  return hasOwnQuery(urlKey) ? formsInKey(urlKey) : formsOf(whole);
}

/** The web URL that a capture was of, as far as its key tells. Gives nothing if its URL has lost no letters. */
export function urlWithLostLetters(url: string, urlKey: string): string | undefined {
  if (!url.includes('?')) return undefined;
  const respelt = withRespeltHost(url, urlKey);
  if (respelt === undefined) return withLettersOfKey(url, urlKey);
  return hasOwnQuery(urlKey) ? innerUrlOfKey(urlKey) : (withLettersOfKey(respelt, urlKey) ?? respelt);
}

function withLettersOfKey(url: string, urlKey: string): string | undefined {
  if (!KEY_HAS_LETTERS.test(urlKey) || /[^ -~]/.test(url)) return undefined;
  const ofKey = innerUrlOfKey(urlKey);
  if (hasOwnQuery(urlKey)) return lettersIn(ofKey) > lettersIn(url) ? ofKey : undefined;

  // The query of such a key is not the URL's, which begins at the first question mark that stands for no letter.
  const [resource] = cut(ofKey, '?');
  const pieces = url.split('?');
  let taken = 1;
  for (let lost = lettersIn(resource) - lettersIn(pieces[0]); lost > 0 && taken < pieces.length; taken++)
    lost -= 1 + lettersIn(pieces[taken]);
  return taken > 1 ? [resource, ...pieces.slice(taken)].join('?') : undefined;
}

/** Captures all that comes before a host, and then the host's text before its first question mark and after its last. */
const HOST_WITH_MARKS =
  /^((?:[^/]*:)?(?:https?|ftp):\/\/(?:[^/?@]*@)?(?:www\d*\.)?)([\w.-]*)\?(?:[\w.?-]*\?)?([\w.-]*\.[a-z]+)\.?(?=[:/?#]|$)/i;

/** The URL with its key's host, if its own lost a letter that the key spells in ASCII, as it does `ß`. */
function withRespeltHost(url: string, urlKey: string): string | undefined {
  const found = HOST_WITH_MARKS.exec(url);
  if (!found) return undefined;
  const [throughHost, beforeHost, start, end] = found;
  const [, host = ''] = /^http:\/\/([^/:]*)/.exec(innerUrlOfKey(urlKey)) ?? [];
  const fits =
    host.length > start.length + end.length && host.startsWith(start.toLowerCase()) && host.endsWith(end.toLowerCase());
  return fits ? beforeHost + host + url.slice(throughHost.length) : undefined;
}
