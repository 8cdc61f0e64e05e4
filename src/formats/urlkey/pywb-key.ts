// pywb searches an index file by its own URL keys, which differ from ours for ports, addresses and a few more.
import { Canonicaliser } from './canonicaliser.ts';
import { cut } from './web-url.ts';

const plain = new Canonicaliser();
const SERVER = /^(?:(\d+\.\d+\.\d+\.\d+)|([^/)]*)\))(:\d+)?(?=\/)/;
const MAY_HOLD_SESSION = /\?.*(?:sid|sessionid\w*|cftoken)=/i;
/** pywb drops only ids of these lengths, and leaves the `&` before one that comes last. */
const SESSION =
  /(?:(?:jsessionid|phpsessid|sid)=[\da-z]{32}|aspsessionid[a-z]{8}=[a-z]{24}|cfid=[^&]+&cftoken=[^&]+)(?:&|$)/gi;

/** The key that pywb looks a URL up by. */
export function pywbKey(url: string): string {
  if (/^urn:/.test(url)) return url.replaceAll(' ', '%20');
  const key = MAY_HOLD_SESSION.test(url) ? keyWithSessions(url) : plain.keyOf(url);
  return key
    .replace(
      SERVER,
      (_, address?: string, host?: string, port = '') => `${host ?? address?.split('.').reverse()}${port})`,
    )
    .toLowerCase();
}

function keyWithSessions(url: string): string {
  const [resource, query] = cut(cut(url, '#')[0], '?');
  const parameters = query.replace(SESSION, '').split('&');
  // A mark is put before each parameter, so that our own rules do not drop it.
  const kept = parameters.map((parameter) => cut(plain.keyOf(`http://host/?_${parameter}`), '_')[1]);
  const sorted = kept.sort().join('&');
  return plain.keyOf(resource) + (sorted && `?${sorted}`);
}

/** A URL that has this key of ours, or of pywb's. It is only a guess for a key that is not a web URL's. */
export function urlOfKey(key: string): string {
  const [server, address, host, port = ''] = SERVER.exec(key) ?? /^()([^/)]*)\)(:\d+)?/.exec(key) ?? [];
  if (server === undefined) return key;
  const [labels, ownPort] = cut(host ?? '', ':');
  return `http://${address || labels.split(',').reverse().join('.')}${ownPort ? `:${ownPort}` : port}${key.slice(server.length)}`;
}
