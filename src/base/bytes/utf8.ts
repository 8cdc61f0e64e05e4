import { isUtf8 } from 'node:buffer';
import { ByteWriter } from './byte-writer.ts';

/** Percent-encodes the bytes that are not UTF-8, so that two Latin-1 URLs stay apart and can be asked for. */
export function escapeInvalidUtf8(bytes: Buffer): Buffer {
  if (isUtf8(bytes)) return bytes;
  const out = new ByteWriter(bytes.length + 64);
  for (let at = 0; at < bytes.length; ) {
    const size = characterSize(bytes, at);
    if (size) out.copy(bytes, at, at + size);
    else out.copy(ESCAPES, bytes[at] * 3, bytes[at] * 3 + 3);
    at += size || 1;
  }
  return out.bytes.subarray(0, out.length);
}

export function percentEscape(byte: number): string {
  return `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
}

const ESCAPES = Buffer.from(Array.from({ length: 256 }, (_, byte) => percentEscape(byte)).join(''));

/** How many bytes a character has, given a first byte that is not ASCII. */
export function sequenceSize(lead: number): number {
  if (lead < 0xe0) return 2;
  return lead < 0xf0 ? 3 : 4;
}

/** The length of the character at `at`, or zero if it is malformed, overlong, a surrogate or out of range. */
function characterSize(bytes: Buffer, at: number): number {
  const lead = bytes[at];
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size = sequenceSize(lead);
  for (let next = 1; next < size; next++) if ((bytes[at + next] & 0xc0) !== 0x80) return 0;
  const second = bytes[at + 1];
  // After these four leads, only part of the usual range of second bytes makes a valid character.
  const isOverlong = (lead === 0xe0 && second < 0xa0) || (lead === 0xf0 && second < 0x90);
  const isSurrogate = lead === 0xed && second > 0x9f;
  const isBeyondUnicode = lead === 0xf4 && second > 0x8f;
  return isOverlong || isSurrogate || isBeyondUnicode ? 0 : size;
}

/** Percent-encodes lone surrogates, which UTF-8 cannot hold. */
export function escapeLoneSurrogates(text: string): string {
  return text.replace(/\p{Surrogate}/gu, (surrogate) => {
    const unit = surrogate.charCodeAt(0);
    // Python stands one of these in for a byte that it could not decode, so the escape is of that byte.
    if (unit >= 0xdc80 && unit <= 0xdcff) return percentEscape(unit & 0xff);
    return [0xe0 | (unit >> 12), 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f)].map(percentEscape).join('');
  });
}
