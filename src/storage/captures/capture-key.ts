// A capture's key:
//
//   | URL key | 00 | timestamp (6) | file id (varint) | offset or hash |
//   '-------- URL-time key --------'------------- locator ------------'
//
// The key ends in the record's offset, or in a hash of the other fields when the line lacks a file or an offset.
// A collection made with index version 3 keeps the locator in the value, so a second holds one capture.
import { createHash } from 'node:crypto';
import type { ByteWriter } from '../../base/bytes/byte-writer.ts';
import type { Key } from '../store.ts';

/** At 3 a key and a second identify a capture. At 5 so do its file and offset. */
export type IndexVersion = 3 | 5;

/** How much of a URL key is kept in a store's key. Persisted. */
export const URL_KEY_HEAD = 1900;
export const URL_KEY_END = '\0';
/** Comes between the head of a longer URL key and a hash of the whole. Persisted. */
const CUT = '\x01';

export const TIMESTAMP_SIZE = 6;
/** A timestamp is stored as its first and its last seven digits, in three bytes each. */
export const TIMESTAMP_HALF = 10_000_000;

const SHORTEST_OFFSET = 4;
/** The size of a hash that stands in for an offset. No offset needs as many bytes. Persisted. */
export const HASH_SIZE = 8;

export function shortHash(urlKey: string): Key {
  return createHash('sha256').update(urlKey).digest().toString('hex', 0, 16);
}

/** What stands for a URL key in a store, whose keys are far shorter than real URLs can be. */
export function boundedUrlKey(urlKey: string): Key {
  return urlKey.length <= URL_KEY_HEAD ? urlKey : urlKey.slice(0, URL_KEY_HEAD) + CUT + shortHash(urlKey);
}

/** The start of the keys of all captures of one URL in one second. */
export function urlTimeKeyOf(urlKey: Key, timestamp: number): Key {
  const high = Math.floor(timestamp / TIMESTAMP_HALF);
  const low = timestamp - high * TIMESTAMP_HALF;
  return (
    urlKey + String.fromCharCode(0, high >> 16, (high >> 8) & 255, high & 255, low >> 16, (low >> 8) & 255, low & 255)
  );
}

export function writeUrlTimeKey(urlKey: ByteWriter, timestamp: number, out: ByteWriter): void {
  if (urlKey.length <= URL_KEY_HEAD) out.copyFrom(urlKey.view, 0, urlKey.length);
  else out.text(boundedUrlKey(urlKey.toString()));
  const high = Math.floor(timestamp / TIMESTAMP_HALF);
  const low = timestamp - high * TIMESTAMP_HALF;
  out.reserve(8);
  // As a word, the high half brings the zero that ends the URL key.
  out.view.setUint32(out.length, high);
  out.view.setUint32(out.length + 4, low << 8);
  out.length += 1 + TIMESTAMP_SIZE;
}

export function readTimestampHalf(bytes: Uint8Array, at: number): number {
  return (bytes[at] << 16) | (bytes[at + 1] << 8) | bytes[at + 2];
}

/** Splits a capture's key into the bounded URL key and the timestamp. */
export function parseUrlTimeKey(key: Key): { urlKey: Key; timestamp: number } {
  const end = key.indexOf(URL_KEY_END);
  const bytes = Buffer.from(key.slice(end + 1), 'latin1');
  const timestamp = readTimestampHalf(bytes, 0) * TIMESTAMP_HALF + readTimestampHalf(bytes, 3);
  return { urlKey: key.slice(0, end), timestamp };
}

/** Writes an offset big-endian, in four bytes or as many more as it needs. */
export function writeOffset(offset: number, out: ByteWriter): void {
  out.reserve(HASH_SIZE);
  const high = Math.floor(offset / 2 ** 32);
  for (let shift = 16; shift >= 0; shift -= 8) if (high >> shift) out.bytes[out.length++] = high >> shift;
  out.view.setUint32(out.length, offset - high * 2 ** 32);
  out.length += SHORTEST_OFFSET;
}

export function readOffset(bytes: Uint8Array, start: number, end: number): number {
  let offset = 0;
  for (let at = start; at < end; at++) offset = offset * 256 + bytes[at];
  return offset;
}
