// pywb searches an index file by its own URL keys, which differ from ours for ports, addresses and a few more.
import { Canonicaliser } from './canonicaliser.ts';
import { cut } from './web-url.ts';

const plain = new Canonicaliser();
/** The start of a key, up to its path. It captures an IPv4 address or else the labels, and then a port. */
const SERVER = /^(?:(\d+\.\d+\.\d+\.\d+)|([^/)]*)\))(:\d+)?(?=\/)/;
/** The same for a key that has no path. The empty group stands for the address, so that the groups line up. */
const SERVER_WITHOUT_PATH = /^()([^/)]*)\)(:\d+)?/;
const MAY_HOLD_SESSION = /\?.*(?:sid|sessionid\w*|cftoken)=/i;
/** pywb drops only ids of these lengths, and leaves the `&` before one that comes last. */
const SESSION =
  /(?:(?:jsessionid|phpsessid|sid)=[\da-z]{32}|aspsessionid[a-z]{8}=[a-z]{24}|cfid=[^&]+&cftoken=[^&]+)(?:&|$)/gi;

/** The key that pywb looks a URL up by. */
export function pywbKey(url: string): string {
  if (/^urn:/.test(url)) return url.replaceAll(' ', '%20');
  const key = MAY_HOLD_SESSION.test(url) ? keyWithSessions(url) : plain.keyOf(url);
  return key.replace(SERVER, pywbServer).toLowerCase();
}

/** pywb reverses an IPv4 address as it does a name, and puts the port before the `)`. */
function pywbServer(_whole: string, address?: string, labels?: string, port = ''): string {
  return `${labels ?? address?.split('.').reverse().join(',')}${port})`;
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
  const [server, address, host, port = ''] = SERVER.exec(key) ?? SERVER_WITHOUT_PATH.exec(key) ?? [];
  if (server === undefined) return key;
  const [labels, pywbPort] = cut(host ?? '', ':');
  const name = address || labels.split(',').reverse().join('.');
  return `http://${name}${pywbPort ? `:${pywbPort}` : port}${key.slice(server.length)}`;
}
