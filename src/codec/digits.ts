import type { ByteWriter } from './byte-writer.ts';

const ZERO = 0x30;

/** The four digits of each number below 10,000, as one big-endian word. */
const QUADS = Int32Array.from({ length: 10_000 }, (_, n) => Buffer.from(String(n).padStart(4, '0')).readInt32BE());

/** Writes a number below 10,000 in `width` digits, cutting or keeping leading zeros. */
function writeQuad(out: ByteWriter, value: number, width: number): void {
  out.view.setInt32(out.length, QUADS[value] << (32 - 8 * width));
  out.length += width;
}

/** Writes a safe integer in decimal. */
export function writeInteger(out: ByteWriter, value: number): void {
  out.reserve(24);
  if (value < 0) out.bytes[out.length++] = 0x2d;
  writeNatural(out, Math.abs(value));
}

function writeNatural(out: ByteWriter, value: number): void {
  if (value < 10_000) {
    writeQuad(out, value | 0, value < 100 ? (value < 10 ? 1 : 2) : value < 1000 ? 3 : 4);
    return;
  }
  const low = value <= 0x7fffffff ? (value | 0) % 10_000 : value % 10_000;
  writeNatural(out, (value - low) / 10_000);
  writeQuad(out, low | 0, 4);
}

/** Writes a number below ten million in exactly seven digits: half of a timestamp. */
export function writeSevenDigits(out: ByteWriter, value: number): void {
  out.reserve(8);
  const high = (value / 10_000) | 0;
  writeQuad(out, high, 3);
  writeQuad(out, value - high * 10_000, 4);
}

/** Reads one or more decimal digits, or gives NaN for anything else or for more than a safe integer holds. */
export function readNatural(bytes: Uint8Array, start: number, end: number): number {
  let value = 0;
  for (let at = start; at < end; at++) {
    const digit = bytes[at] - ZERO;
    if (digit < 0 || digit > 9) return Number.NaN;
    value = value * 10 + digit;
  }
  return start < end && value < Number.MAX_SAFE_INTEGER ? value : Number.NaN;
}
