// Lower-casing and escapes on the bytes of a URL, for `ascii-surt.ts` and `ascii-query.ts`.
import type { ByteWriter } from '../../base/bytes/byte-writer.ts';
import { hexValue } from './escapes.ts';

/** Returned instead of a position when the URL is too unusual for the short cut, and must go to `surtOf`. */
export const UNUSUAL = -1;

const PERCENT = 0x25;

/** Makes a table that maps the bytes of these characters to lower case, and every other byte to 0. */
export function lowerCaseTable(characters: RegExp): Uint8Array {
  return Uint8Array.from({ length: 256 }, (_, byte) => {
    const character = String.fromCharCode(byte);
    return characters.test(character) ? character.toLowerCase().charCodeAt(0) : 0;
  });
}

export const LOWER = lowerCaseTable(/[!-~]/);
/** The characters that a key holds unescaped. */
export const PLAIN = lowerCaseTable(/[!"$&-~]/);

/** Whether the bytes start with a lower-case word, in any case. */
export function startsWith(bytes: Uint8Array, start: number, end: number, word: string): boolean {
  if (end - start < word.length) return false;
  for (let at = 0; at < word.length; at++) if (LOWER[bytes[start + at]] !== word.charCodeAt(at)) return false;
  return true;
}

/** Copies bytes through a table, up to the first that it lacks. Gives that byte's position. */
export function copyWhile(table: Uint8Array, url: Buffer, start: number, end: number, out: ByteWriter): number {
  const { bytes } = out;
  let to = out.length;
  let at = start;
  for (; at < end; at++) {
    const byte = table[url[at]];
    if (byte === 0) break;
    bytes[to++] = byte;
  }
  out.length = to;
  return at;
}

/** The byte that the escape at `at` stands for, or a negative number if there is no escape. */
export function escapedByte(url: Buffer, at: number, end: number): number {
  return at + 3 <= end && url[at] === PERCENT ? (hexValue(url[at + 1]) << 4) | hexValue(url[at + 2]) : -1;
}

/** Writes one escaped character in its normal form. Gives the position after it. */
export function writeEscape(url: Buffer, at: number, end: number, out: ByteWriter): number {
  const byte = escapedByte(url, at, end);
  // A decoded percent sign may start another escape.
  if (byte < 0 || byte === PERCENT) return UNUSUAL;
  if (PLAIN[byte] !== 0) {
    out.bytes[out.length++] = byte;
    return at + 3;
  }
  const after = byte < 0x80 ? at + 3 : endOfSequence(byte, url, at, end);
  return after === UNUSUAL ? UNUSUAL : copyWhile(LOWER, url, at, after, out);
}

/** Where a well-formed UTF-8 sequence of two or three escapes ends. */
function endOfSequence(lead: number, url: Buffer, at: number, end: number): number {
  const second = escapedByte(url, at + 3, end);
  const lowest = lead === 0xe0 ? 0xa0 : 0x80;
  const highest = lead === 0xed ? 0x9f : 0xbf;
  if (lead < 0xc2 || lead > 0xef || second < lowest || second > highest) return UNUSUAL;
  if (lead < 0xe0) return at + 6;
  const third = escapedByte(url, at + 6, end);
  return third >= 0x80 && third <= 0xbf ? at + 9 : UNUSUAL;
}
