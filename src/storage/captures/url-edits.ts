// The path and query of a URL, as edits to those of its key. An edit is one byte: a kind and a count.
// The key is read as segments: its path, then each query parameter. Editing starts in the path,
// and whatever is left of a segment when editing moves on or ends is copied.
import type { ByteWriter } from '../../base/bytes/byte-writer.ts';

// Persisted.
/** Copies `count` bytes of the segment. */
const COPY = 0x00;
/** Copies `count` bytes in upper case. */
const UPPER = 0x40;
/** Inserts the `count` bytes that follow. */
const INSERT = 0x80;
/** Writes `?` or, after the first time, `&`, and moves to parameter number `count`. */
const PARAMETER = 0xc0;
// A count of zero would do nothing, so with three of the kinds it has a meaning of its own.
/** Copies what is left of the segment. */
const COPY_REST = COPY;
/** Copies one byte as an upper-case percent escape. */
const ESCAPE = UPPER;
/** Leaves out what is left of the segment. */
const DROP_REST = INSERT;

const KIND = 0xc0;
const MAX_COUNT = 0x3f;

const QUESTION = 0x3f;
const AMPERSAND = 0x26;
const EQUALS = 0x3d;
const PERCENT = 0x25;
const HEX = Buffer.from('0123456789ABCDEF');

function upper(byte: number): number {
  return byte >= 0x61 && byte <= 0x7a ? byte - 0x20 : byte;
}

function find(bytes: Uint8Array, byte: number, start: number, end: number): number {
  let at = start;
  while (at < end && bytes[at] !== byte) at++;
  return at;
}

/** Works out the edits. An instance can be reused, and keeps nothing from one URL for the next. */
export class UrlEditor {
  #url: Uint8Array = HEX;
  #key: Uint8Array = HEX;
  /** From `#keyAt` to `#segmentEnd` is the part of the current segment that the edits have not used yet. */
  #keyAt = 0;
  #segmentEnd = 0;

  write(
    url: Uint8Array,
    start: number,
    end: number,
    key: Uint8Array,
    keyStart: number,
    keyEnd: number,
    out: ByteWriter,
  ): void {
    const keyQuery = find(key, QUESTION, keyStart, keyEnd);
    this.#url = url;
    this.#key = key;
    this.#keyAt = keyStart;
    this.#segmentEnd = keyQuery;
    // A parameter that the key lacks, such as a session id, is edited as a tail of the piece before it.
    let pieceStart = start;
    let hasParameterEdit = false;
    for (let at = find(url, QUESTION, start, end); at < end; at = find(url, AMPERSAND, at + 1, end)) {
      // The first PARAMETER edit always writes `?`. If the key lacks the URL's first parameter, none can be used.
      if (!hasParameterEdit && url[at] !== QUESTION) break;
      const nameEnd = find(url, EQUALS, at, find(url, AMPERSAND, at + 1, end));
      for (let index = 0, from = keyQuery + 1; index <= MAX_COUNT && from < keyEnd; index++) {
        const to = find(key, AMPERSAND, from, keyEnd);
        if (this.#isNamed(at + 1, nameEnd, from, to)) {
          this.#editSegment(pieceStart, at, out);
          out.byte(PARAMETER | index);
          this.#keyAt = from;
          this.#segmentEnd = to;
          pieceStart = at + 1;
          hasParameterEdit = true;
          break;
        }
        from = to + 1;
      }
    }
    this.#editSegment(pieceStart, end, out);
  }

  /** Whether the key's parameter between `from` and `to` has the name that the URL has between `start` and `end`. */
  #isNamed(start: number, end: number, from: number, to: number): boolean {
    const nameEnd = from + end - start;
    if (nameEnd > to || (nameEnd < to && this.#key[nameEnd] !== EQUALS)) return false;
    for (let at = start; at < end; at++) if (upper(this.#url[at]) !== upper(this.#key[from + at - start])) return false;
    return true;
  }

  /** Writes the edits that turn the current segment into the URL's bytes from `start` to `end`. */
  #editSegment(start: number, end: number, out: ByteWriter): void {
    const url = this.#url;
    const key = this.#key;
    /** Where the last edit stands, if it is an insert that can grow. */
    let insert = -1;
    for (let at = start; at < end; ) {
      const keyAt = this.#keyAt;
      const room = Math.min(end - at, this.#segmentEnd - keyAt);
      let run = 0;
      while (run < room && url[at + run] === key[keyAt + run]) run++;
      let edit: number;
      if (run > 0 && keyAt + run === this.#segmentEnd) {
        if (at + run === end) return;
        edit = COPY_REST;
      } else if (run > 0) {
        run = Math.min(run, MAX_COUNT);
        edit = COPY | run;
      } else {
        while (run < room && run < MAX_COUNT && url[at + run] === upper(key[keyAt + run])) run++;
        edit = UPPER | run;
      }
      if (run > 0) {
        out.byte(edit);
        at += run;
        this.#keyAt += run;
        insert = -1;
      } else if (room > 0 && at + 3 <= end && isEscapeOf(key[keyAt], url, at)) {
        out.byte(ESCAPE);
        at += 3;
        this.#keyAt++;
        insert = -1;
      } else {
        if (insert < 0 || out.bytes[insert] === (INSERT | MAX_COUNT)) {
          insert = out.length;
          out.byte(INSERT);
        }
        out.bytes[insert]++;
        out.byte(url[at++]);
      }
    }
    if (this.#keyAt < this.#segmentEnd) out.byte(DROP_REST);
  }
}

function isEscapeOf(byte: number, url: Uint8Array, at: number): boolean {
  return url[at] === PERCENT && url[at + 1] === HEX[byte >> 4] && url[at + 2] === HEX[byte & 15];
}

/** Writes the path and query that the edits make of the key's. Both stand in `bytes`. */
export function applyUrlEdits(
  bytes: Buffer,
  view: DataView,
  start: number,
  end: number,
  keyStart: number,
  keyEnd: number,
  out: ByteWriter,
): void {
  const keyQuery = find(bytes, QUESTION, keyStart, keyEnd);
  let keyAt = keyStart;
  let segmentEnd = keyQuery;
  let separator = QUESTION;
  for (let at = start; at < end; ) {
    const edit = bytes[at++];
    const kind = edit & KIND;
    const count = edit & MAX_COUNT;
    if (edit === DROP_REST) {
      keyAt = segmentEnd;
    } else if (edit === ESCAPE) {
      out.byte(PERCENT);
      out.byte(HEX[bytes[keyAt] >> 4]);
      out.byte(HEX[bytes[keyAt++] & 15]);
    } else if (kind === COPY) {
      const copyEnd = edit === COPY_REST ? segmentEnd : keyAt + count;
      out.copyFrom(view, keyAt, copyEnd);
      keyAt = copyEnd;
    } else if (kind === UPPER) {
      for (let left = count; left > 0; left--) out.byte(upper(bytes[keyAt++]));
    } else if (kind === INSERT) {
      out.copyFrom(view, at, at + count);
      at += count;
    } else {
      out.copyFrom(view, keyAt, segmentEnd);
      out.byte(separator);
      separator = AMPERSAND;
      segmentEnd = keyQuery;
      for (let index = 0; index <= count; index++) {
        keyAt = segmentEnd + 1;
        segmentEnd = find(bytes, AMPERSAND, keyAt, keyEnd);
      }
    }
  }
  out.copyFrom(view, keyAt, segmentEnd);
}
