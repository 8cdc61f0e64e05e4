import type { ByteWriter } from '../../base/bytes/byte-writer.ts';
import { copyWhile, LOWER, lowerCaseTable, PLAIN, startsWith, UNUSUAL, writeEscape } from './ascii-text.ts';

const HASH = 0x23;
const AMPERSAND = 0x26;
const QUESTION_MARK = 0x3f;
const SMALL_C = 0x63;
const ALPHANUMERIC = lowerCaseTable(/[\da-z]/i);

/** The length of `sid=` and its shortest value. */
const SHORTEST_SESSION = 20;
/** Insertion sort is quadratic, so longer queries are left to `surtOf`. */
const MOST_PARAMETERS = 64;

/** Where the parameters lie in the URL, in sorted order. Each call fills them afresh. */
const starts = new Int32Array(MOST_PARAMETERS);
const ends = new Int32Array(MOST_PARAMETERS);

/** Writes `?` and the canonical query for the one at `start`, if any. Gives false to leave it to `surtOf`. */
export function writeQuery(url: Buffer, start: number, end: number, out: ByteWriter): boolean {
  const count = sortParameters(url, start, end);
  if (count === UNUSUAL) return false;
  const queryStart = out.length;
  for (let index = 0; index < count; index++) {
    out.bytes[out.length++] = index === 0 ? QUESTION_MARK : AMPERSAND;
    if (!writeParameter(url, starts[index], ends[index], out)) return false;
  }
  return !mayHoldColdFusionSession(out.bytes, queryStart, out.length);
}

/** Lists the parameters that are kept, and gives their number. */
function sortParameters(url: Buffer, queryStart: number, urlEnd: number): number {
  let count = 0;
  for (let start = queryStart; ; ) {
    let end = start;
    while (end < urlEnd && url[end] !== AMPERSAND && url[end] !== HASH) end++;
    if (count === MOST_PARAMETERS || startsWith(url, start, end, 'aspsessionid')) return UNUSUAL;
    if (end > start && !isSession(url, start, end)) insert(url, start, end, count++);
    if (end === urlEnd || url[end] === HASH) return count;
    start = end + 1;
  }
}

/** Puts a parameter in order among the `count` that are sorted already. */
function insert(url: Buffer, start: number, end: number, count: number): void {
  let slot = count;
  for (; slot > 0 && sortsBefore(url, start, end, starts[slot - 1], ends[slot - 1]); slot--) {
    starts[slot] = starts[slot - 1];
    ends[slot] = ends[slot - 1];
  }
  starts[slot] = start;
  ends[slot] = end;
}

function sortsBefore(url: Buffer, start: number, end: number, otherStart: number, otherEnd: number): boolean {
  const shared = Math.min(end - start, otherEnd - otherStart);
  for (let at = 0; at < shared; at++) {
    const difference = LOWER[url[start + at]] - LOWER[url[otherStart + at]];
    if (difference !== 0) return difference < 0;
  }
  return end - start < otherEnd - otherStart;
}

function isSession(url: Buffer, start: number, end: number): boolean {
  return (
    end - start >= SHORTEST_SESSION &&
    (isNamedId(url, start, end, 'phpsessid=', 16) ||
      isNamedId(url, start, end, 'jsessionid=', 10) ||
      isNamedId(url, start, end, 'sessionid=', 16) ||
      isNamedId(url, start, end, 'sid=', 16))
  );
}

function isNamedId(url: Buffer, start: number, end: number, name: string, shortest: number): boolean {
  if (end - start < name.length + shortest || !startsWith(url, start, end, name)) return false;
  for (let at = start + name.length; at < end; at++) if (ALPHANUMERIC[url[at]] === 0) return false;
  return true;
}

function writeParameter(url: Buffer, start: number, end: number, out: ByteWriter): boolean {
  for (let at = copyWhile(PLAIN, url, start, end, out); at < end; at = copyWhile(PLAIN, url, at, end, out)) {
    at = writeEscape(url, at, end, out);
    if (at === UNUSUAL) return false;
  }
  return true;
}

/** Reads the key rather than the URL, because this pair is dropped after decoding. */
function mayHoldColdFusionSession(key: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (key[at] === SMALL_C && startsWith(key, at, end, 'cftoken=')) return true;
  return false;
}
