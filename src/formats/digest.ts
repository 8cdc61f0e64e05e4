import { ByteWriter } from '../base/bytes/byte-writer.ts';
import { sizedEnd, varintEnd, writeSized } from '../base/bytes/varint.ts';

/** How a digest is stored. Persisted. */
export const DigestForm = { none: 0, sha1: 1, hex: 2, text: 3 } as const;

/** What may stand before packed hexadecimal digits. Persisted by position: only ever add at the end. */
const HEX_LABELS = ['', 'sha1:', 'sha256:', 'sha-256:', 'md5:', 'sha512:'];
const LABELLED_HEX = /^([a-z0-9-]+:)?((?:[0-9a-f]{2}){16,64})$/;
const LONGEST_HEX = 8 + 128;

const SHA1_BYTES = 20;
const SHA1_LETTERS = 32;
const SHA1_LABEL = /^sha-?1:$/i;

const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';
const BASE32_VALUES = Int8Array.from({ length: 256 }, (_, byte) =>
  byte < 0x80 ? BASE32.indexOf(String.fromCharCode(byte).toUpperCase()) : -1,
);
/** The two letters for each ten bits. */
const BASE32_PAIRS = Uint16Array.from(
  { length: 1024 },
  (_, bits) => (BASE32.charCodeAt(bits >> 5) << 8) | BASE32.charCodeAt(bits & 31),
);

/** Writes a digest in the shortest form that gives it back, and returns that form. */
export function packDigest(text: Buffer, start: number, end: number, out: ByteWriter): number {
  if (start === end) return DigestForm.none;
  if (packSha1(text, start, end, out)) return DigestForm.sha1;
  const hex = end - start <= LONGEST_HEX ? LABELLED_HEX.exec(text.toString('latin1', start, end)) : null;
  const label = hex ? HEX_LABELS.indexOf(hex[1] ?? '') : -1;
  if (hex && label >= 0) {
    const bytes = Buffer.from(hex[2], 'hex');
    out.byte(label);
    writeSized(out, bytes, 0, bytes.length);
    return DigestForm.hex;
  }
  writeSized(out, text, start, end);
  return DigestForm.text;
}

/** Writes the twenty bytes of a SHA-1 in base32, with or without its label. For anything else it gives false. */
function packSha1(text: Buffer, start: number, end: number, out: ByteWriter): boolean {
  const first = end - SHA1_LETTERS;
  if (first < start || first > start + 'sha-1:'.length) return false;
  const isLabelled = first > start;
  if (isLabelled && !SHA1_LABEL.test(text.toString('latin1', start, first))) return false;
  if (!isLabelled && isHex(text, first, end)) return false;
  out.reserve(SHA1_BYTES);
  let to = out.length;
  let bits = 0;
  let held = 0;
  for (let at = first; at < end; at++) {
    const value = BASE32_VALUES[text[at]];
    if (value < 0) return false;
    bits = (bits << 5) | value;
    held += 5;
    if (held >= 8) {
      held -= 8;
      out.bytes[to++] = bits >>> held;
    }
  }
  out.length = to;
  return true;
}

/** One hexadecimal MD5 in 10,000 is also valid base32. It must not be taken for a SHA-1 and change case. */
function isHex(text: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if ((text[at] | 0x20) > 0x66) return false;
  return true;
}

export function digestEnd(form: number, bytes: Buffer, start: number): number {
  if (form === DigestForm.sha1) return start + SHA1_BYTES;
  if (form === DigestForm.none) return start;
  return sizedEnd(bytes, form === DigestForm.hex ? start + 1 : start);
}

/** Writes a packed digest as text. */
export function unpackDigest(form: number, bytes: Buffer, start: number, out: ByteWriter): void {
  if (form === DigestForm.sha1) writeBase32(bytes, start, start + SHA1_BYTES, out);
  else if (form === DigestForm.text) out.copy(bytes, varintEnd(bytes, start), sizedEnd(bytes, start));
  else if (form === DigestForm.hex) {
    out.text(HEX_LABELS[bytes[start]] + bytes.toString('hex', varintEnd(bytes, start + 1), sizedEnd(bytes, start + 1)));
  }
}

/** Writes bytes in base32, without padding. Their number must be a multiple of five. */
export function writeBase32(bytes: Buffer, start: number, end: number, out: ByteWriter): void {
  const letters = ((end - start) / 5) << 3;
  out.reserve(letters);
  const { view } = out;
  // Five bytes make eight letters, as two halves of twenty bits.
  for (let at = start, to = out.length; at < end; at += 5, to += 8) {
    const high = (bytes[at] << 12) | (bytes[at + 1] << 4) | (bytes[at + 2] >> 4);
    const low = ((bytes[at + 2] & 15) << 16) | (bytes[at + 3] << 8) | bytes[at + 4];
    view.setInt32(to, (BASE32_PAIRS[high >> 10] << 16) | BASE32_PAIRS[high & 1023]);
    view.setInt32(to + 4, (BASE32_PAIRS[low >> 10] << 16) | BASE32_PAIRS[low & 1023]);
  }
  out.length += letters;
}

// Scratch space for `storedDigest`, which keeps nothing in it between calls.
const packed = new ByteWriter();
const unpacked = new ByteWriter();

/** A digest as it comes back once stored. */
export function storedDigest(digest: string): string {
  const text = Buffer.from(digest);
  packed.length = unpacked.length = 0;
  unpackDigest(packDigest(text, 0, text.length, packed), packed.bytes, 0, unpacked);
  return unpacked.toString();
}
