import type { ByteWriter } from './byte-writer.ts';

const MINUS = 0x2d;
const ZERO = 0x30;

/** The four digits of each number below 10,000, as one big-endian word. */
const QUADS = Int32Array.from({ length: 10_000 }, (_, n) => Buffer.from(String(n).padStart(4, '0')).readInt32BE());

function digitCount(value: number): number {
  if (value < 100) return value < 10 ? 1 : 2;
  return value < 1000 ? 3 : 4;
}

/** Puts a number below 10,000 at `at`, with no leading zeros, and gives where it ends. Always writes four bytes. */
function putLeading(view: DataView, at: number, value: number): number {
  const width = digitCount(value);
  view.setInt32(at, QUADS[value] << (32 - 8 * width));
  return at + width;
}

/** Writes a safe integer in decimal. */
export function writeInteger(out: ByteWriter, value: number): void {
  if (value < 0 || value > 0x7fffffff) {
    writeLarge(out, value);
    return;
  }
  out.reserve(12);
  const { view } = out;
  // The number has up to three groups of four digits. Only the first group goes without its leading zeros.
  const tenThousands = (value / 10_000) | 0;
  const hundredMillions = (tenThousands / 10_000) | 0;
  let at = putLeading(view, out.length, hundredMillions || tenThousands || value);
  if (hundredMillions > 0) {
    view.setInt32(at, QUADS[tenThousands - hundredMillions * 10_000]);
    at += 4;
  }
  if (tenThousands > 0) {
    view.setInt32(at, QUADS[(value | 0) - tenThousands * 10_000]);
    at += 4;
  }
  out.length = at;
}

/** Writes a number that is negative or needs more than 31 bits. */
function writeLarge(out: ByteWriter, value: number): void {
  if (value < 0) {
    out.byte(MINUS);
    writeInteger(out, -value);
    return;
  }
  const low = value % 10_000;
  writeInteger(out, (value - low) / 10_000);
  out.reserve(4);
  out.view.setInt32(out.length, QUADS[low]);
  out.length += 4;
}

/** Writes a number below ten million in exactly seven digits: half of a timestamp. */
export function writeSevenDigits(out: ByteWriter, value: number): void {
  out.reserve(8);
  const { view, length } = out;
  const high = (value / 10_000) | 0;
  view.setInt32(length, QUADS[high] << 8);
  view.setInt32(length + 3, QUADS[value - high * 10_000]);
  out.length = length + 7;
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
