// pywb keys a POST or a PUT by its body, written as a query. Ours must be the same, or pywb would miss the capture.

import { isUtf8 } from 'node:buffer';
import { percentEscape } from '../../base/bytes/utf8.ts';
import { headersEnd } from './headers.ts';

const LONGEST_QUERY = 4096;
/** A body is read up to this size. */
export const LARGEST_REQUEST = 8 * 1024 * 1024;

type Pair = readonly [name: string, value: string | Buffer];

export function bodyAsQuery(contentType: string, body: Buffer): string {
  if (body.length === 0) return '';
  const query = structured(contentType, body) ?? `__wb_post_data=${body.toString('base64', 0, LONGEST_QUERY)}`;
  // The limit counts code points, as Python does, and each of them is at most two of a string's units.
  return [...query.slice(0, 2 * LONGEST_QUERY)].slice(0, LONGEST_QUERY).join('');
}

function pairsOf(contentType: string, body: Buffer): Pair[] | undefined {
  if (contentType.startsWith('multipart/')) return partsOf(contentType, body);
  const mayBeJson = contentType.startsWith('application/json') || contentType.startsWith('text/plain');
  return mayBeJson ? leavesOf(body) : undefined;
}

/** The query for a form or for JSON. Undefined for a body that has to be given in base64. */
function structured(contentType: string, body: Buffer): string | undefined {
  if (contentType.startsWith('application/x-www-form-urlencoded')) return isUtf8(body) ? unescapeForm(body) : undefined;
  const pairs = pairsOf(contentType, body);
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

/** Matches a JSON string, so that digits inside one are passed over, or captures an integer of 16 digits or more. */
const STRING_OR_LONG_INTEGER = /"(?:[^"\\]+|\\.)*"?|(?<![\d.])(-?\d{16,})(?![\d.e])/gi;

/** JSON.parse would round a long integer, so it is made a string first. */
function quoteLongIntegers(json: string): string {
  return json.replace(STRING_OR_LONG_INTEGER, (whole, digits) => (digits ? `"${digits}"` : whole));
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
    visit('', JSON.parse(quoteLongIntegers(body.toString())));
    return pairs;
  } catch {
    return undefined;
  }
}
