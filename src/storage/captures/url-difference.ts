// A capture's URL is stored as its difference from the URL key, which holds nearly all of it already.

import { ByteWriter } from '../../base/bytes/byte-writer.ts';
import { Phrase } from '../../base/bytes/phrase.ts';
import { sizedEnd, varintEnd, writeSized } from '../../base/bytes/varint.ts';
import { sameBytes } from '../../base/bytes/words.ts';
import type { IncomingCapture } from '../../formats/capture.ts';
import type { Row } from '../store.ts';
import { applyUrlEdits, UrlEditor } from './url-edits.ts';

// A URL's packing is four bits: two pick its opening and two say how the rest is stored. Persisted.
const OPENINGS = ['http://', 'http://www.', 'https://', 'https://www.'].map((text) => new Phrase(text));
const OPENING = 0b0011;
const REST = 0b1100;
const SAME_AS_KEY = 0b0000;
const KEY_AND_SLASH = 0b0100;
const EDITED = 0b1000;
const VERBATIM_URL = 0b1100;

const HOST_END = 0x29;
const COMMA = 0x2c;
const DOT = 0x2e;
const SLASH = 0x2f;
const SMALL_S = 0x73;

/** Longer URLs are stored verbatim, because finding edits compares each of their parameters with each of the key's. */
const LONGEST_EDITED = 4096;

// `packUrl` keeps nothing in these between calls.
const scratch = new ByteWriter();
const editor = new UrlEditor();

/**
 * Writes what the key does not say about the URL, and returns the packing that was used.
 * Only a verbatim URL can hold a space or a control character.
 */
export function packUrl(capture: IncomingCapture, key: ByteWriter, out: ByteWriter): number {
  const { bytes: url, view } = capture;
  const { start, end } = capture.url;
  scratch.length = 0;
  const keyPath = writeHost(key.bytes, 0, key.length, scratch);
  const opening = keyPath < 0 ? -1 : openingBefore(scratch, capture);
  if (opening < 0) return packVerbatimUrl(url, start, end, out);
  const path = start + OPENINGS[opening].length + scratch.length;
  const keyRest = key.length - keyPath;
  if (end - path >= keyRest && sameBytes(view, path, key.view, keyPath, keyRest)) {
    if (end - path === keyRest) return opening | SAME_AS_KEY;
    if (end - path === keyRest + 1 && url[end - 1] === SLASH) return opening | KEY_AND_SLASH;
  }
  if (end - path > LONGEST_EDITED || hasBlank(url, path, end)) return packVerbatimUrl(url, start, end, out);
  scratch.length = 0;
  editor.write(url, path, end, key.bytes, keyPath, key.length, scratch);
  writeSized(out, scratch.bytes, 0, scratch.length);
  return opening | EDITED;
}

export function packVerbatimUrl(url: Buffer, start: number, end: number, out: ByteWriter): number {
  writeSized(out, url, start, end);
  return VERBATIM_URL;
}

/** Which opening the URL has before the given host, or -1. */
function openingBefore(host: ByteWriter, { bytes: url, view, url: { start, end } }: IncomingCapture): number {
  // Each scheme has two openings, and the one with `www.` is tried first.
  const withoutWww = url[start + 'http'.length] === SMALL_S ? 2 : 0;
  for (let opening = withoutWww + 1; opening >= withoutWww; opening--) {
    const hostStart = start + OPENINGS[opening].length;
    if (hostStart + host.length > end || !OPENINGS[opening].isAt(url, start)) continue;
    if (sameBytes(view, hostStart, host.view, 0, host.length)) return opening;
  }
  return -1;
}

function hasBlank(url: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (url[at] <= 0x20 || url[at] === 0x7f) return true;
  return false;
}

/** Writes `org,example)` as `example.org`. Returns where the key goes on after it, or -1 if it names no host. */
function writeHost(key: Buffer, start: number, end: number, out: ByteWriter): number {
  let hostEnd = start;
  while (hostEnd < end && key[hostEnd] !== HOST_END) hostEnd++;
  if (hostEnd === end) return -1;
  out.reserve(hostEnd - start + 1);
  const { bytes } = out;
  let to = out.length;
  for (let labelEnd = hostEnd; labelEnd >= start; ) {
    let labelStart = labelEnd;
    while (labelStart > start && key[labelStart - 1] !== COMMA) labelStart--;
    for (let at = labelStart; at < labelEnd; at++) bytes[to++] = key[at];
    bytes[to++] = DOT;
    labelEnd = labelStart - 1;
  }
  out.length = to - 1;
  return hostEnd + 1;
}

export function isVerbatimUrl(packing: number): boolean {
  return (packing & REST) === VERBATIM_URL;
}

export function packedUrlEnd(packing: number, bytes: Buffer, start: number): number {
  return (packing & REST) >= EDITED ? sizedEnd(bytes, start) : start;
}

/**
 * Neighbouring captures mostly share a host, so the last one that was unpacked is kept as a key and as a URL spell it.
 * It is used only when the key's bytes match, so it is safe for all collections to share.
 */
const lastHost = { inKey: new ByteWriter(), inUrl: new ByteWriter() };

/** Writes the URL that was packed at `start`, given its key in the same row. */
export function unpackUrl(
  packing: number,
  { bytes, view, keyStart }: Row,
  start: number,
  keyEnd: number,
  out: ByteWriter,
): void {
  const rest = packing & REST;
  if (rest === VERBATIM_URL) {
    out.copyFrom(view, varintEnd(bytes, start), sizedEnd(bytes, start));
    return;
  }
  const { inKey, inUrl } = lastHost;
  const isSameHost =
    inKey.length > 0 && inKey.length <= keyEnd - keyStart && sameBytes(inKey.view, 0, view, keyStart, inKey.length);
  if (!isSameHost) {
    inKey.length = inUrl.length = 0;
    const hostEnd = writeHost(bytes, keyStart, keyEnd, inUrl);
    inKey.copyFrom(view, keyStart, hostEnd);
  }
  OPENINGS[packing & OPENING].writeTo(out);
  out.copyFrom(inUrl.view, 0, inUrl.length);
  const keyPath = keyStart + inKey.length;
  if (rest === EDITED)
    applyUrlEdits(bytes, view, varintEnd(bytes, start), sizedEnd(bytes, start), keyPath, keyEnd, out);
  else out.copyFrom(view, keyPath, keyEnd);
  if (rest === KEY_AND_SLASH) out.byte(SLASH);
}
