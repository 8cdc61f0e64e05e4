// pywb keys a POST or a PUT by its body, written as a query. To be found, we must write the same.

import { isUtf8 } from 'node:buffer';
import { percentEscape } from '../../base/bytes/utf8.ts';
import { headersEnd } from './headers.ts';

const LONGEST_QUERY = 4096;
/** A body is read up to this size. */
export const LARGEST_REQUEST = 8 * 1024 * 1024;

type Pair = readonly [name: string, value: string | Buffer];

export function bodyAsQuery(contentType: string, body: Buffer): string {
  const query =
    body.length === 0
      ? ''
      : (structured(contentType, body) ?? `__wb_post_data=${body.toString('base64', 0, LONGEST_QUERY)}`);
  return [...query.slice(0, 2 * LONGEST_QUERY)].slice(0, LONGEST_QUERY).join('');
}

function structured(contentType: string, body: Buffer): string | undefined {
  if (contentType.startsWith('application/x-www-form-urlencoded')) return isUtf8(body) ? unescapeForm(body) : undefined;
  const pairs = contentType.startsWith('multipart/')
    ? partsOf(contentType, body)
    : /^(?:application\/json|text\/plain)/.test(contentType)
      ? leavesOf(body)
      : undefined;
  if (!pairs) return contentType.startsWith('application/json') ? '' : undefined;
  return pairs
    .slice(0, LONGEST_QUERY)
    .map((pair) => pair.map(escapeForm).join('='))
    .join('&');
}

function unescapeForm(body: Buffer): string {
  const text = body.toString('latin1', 0, 12 * LONGEST_QUERY).replaceAll('+', ' ');
  return Buffer.from(
    text.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  ).toString();
}

function escapeForm(value: string | Buffer): string {
  const bytes = Buffer.from(value).toString('latin1', 0, LONGEST_QUERY);
  return bytes.replace(/[^\w.~-]/g, (byte) => (byte === ' ' ? '+' : percentEscape(byte.charCodeAt(0))));
}

function partsOf(contentType: string, body: Buffer): Pair[] | undefined {
  const [, boundary] = /boundary="?([^";]+)/i.exec(contentType) ?? [];
  if (!boundary) return undefined;
  const parts = `\r\n${body.toString('latin1')}`.split(`\r\n--${boundary}`).slice(1);
  return parts.flatMap((part): Pair[] => {
    const bytes = Buffer.from(part, 'latin1');
    const end = headersEnd(bytes);
    const [, name] = /[; ]name="?([^";\r\n]*)/i.exec(bytes.toString('utf8', 0, end)) ?? [];
    return name === undefined ? [] : [[name, bytes.subarray(end)]];
  });
}

/** Each plain value in some JSON under its nearest name. A name that comes again is numbered. */
function leavesOf(body: Buffer): Pair[] | undefined {
  const pairs: Pair[] = [];
  const uses = new Map<string, number>();
  function visit(name: string, value: unknown): void {
    if (typeof value === 'object' && value !== null) {
      for (const [key, inner] of Object.entries(value)) visit(Array.isArray(value) ? name : key, inner);
    } else if (name) {
      const use = (uses.get(name) ?? 0) + 1;
      uses.set(name, use);
      pairs.push([use > 1 ? `${name}.${use}_` : name, String(value)]);
    }
  }
  try {
    // A long whole number is quoted first, to keep its digits.
    visit(
      '',
      JSON.parse(
        body
          .toString()
          .replace(/"(?:[^"\\]+|\\.)*"?|(?<![\d.])(-?\d{16,})(?![\d.e])/gi, (all, digits) =>
            digits ? `"${digits}"` : all,
          ),
      ),
    );
    return pairs;
  } catch {
    return undefined;
  }
}
