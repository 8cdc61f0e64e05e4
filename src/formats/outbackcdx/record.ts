// OutbackCDX's captures. docs/format.md has the layouts.

import { isUtf8 } from 'node:buffer';
import { ByteWriter } from '../../base/bytes/byte-writer.ts';
import type { Row } from '../../base/bytes/row.ts';
import { escapeInvalidUtf8 } from '../../base/bytes/utf8.ts';
import { isAscii, isPrintable } from '../../base/bytes/words.ts';
import { SpinifexError } from '../../base/errors.ts';
import { LAST_TIMESTAMP } from '../../base/timestamp.ts';
import { ABSENT, IncomingCapture, type Span } from '../capture.ts';
import { jsonMembers } from '../cdx/json-members.ts';
import { writeBase32 } from '../digest.ts';
import { givenKey } from '../urlkey/given-key.ts';
import { readCborAsJson, readCborInteger, readCborString } from './cbor.ts';
import { Cursor, damaged } from './cursor.ts';

const NEWEST_VERSION = 5;
const DASH = 0x2d;
/** The size of Java's `long`, which is how a key holds its timestamp and its offset. */
const LONG_SIZE = 8;
/** Where a secondary of OutbackCDX keeps its position, among the captures. */
const POSITION_KEY = '#ReplicationSequence';

/** Decodes one row after another into `urlKey` and `capture`. */
export class RecordReader {
  readonly urlKey = new ByteWriter();
  readonly capture = new IncomingCapture();
  /** Whether the key names a file and an offset, as from index version 4. */
  isLocated = false;
  readonly #text = new ByteWriter();
  readonly #value = new Cursor(Buffer.alloc(0));
  #isCbor = false;
  #view = this.#text.view;

  /** Reads the key alone, as a deletion has it. False for a row that is no capture. */
  readKey({ bytes, view, keyStart, valueStart: end }: Row): boolean {
    if (end - keyStart === POSITION_KEY.length && bytes.toString('latin1', keyStart, end) === POSITION_KEY)
      return false;
    const { capture } = this;
    this.#text.length = 0;
    // A key is `urlkey timestamp`, and from version 4 goes on with `0 filename 0 offset`.
    const offsetStart = end - LONG_SIZE;
    const filenameEnd = offsetStart - 1;
    this.isLocated = offsetStart > keyStart && bytes[filenameEnd] === 0;
    const timestampEnd = this.isLocated ? bytes.lastIndexOf(0, filenameEnd - 1) : end;
    const urlKeyEnd = timestampEnd - LONG_SIZE;
    if (urlKeyEnd <= keyStart) throw damaged('a key is too short');
    this.urlKey.length = 0;
    if (isPrintable(view, keyStart, urlKeyEnd)) this.urlKey.copyFrom(view, keyStart, urlKeyEnd);
    else this.urlKey.text(givenKey(bytes.toString('utf8', keyStart, urlKeyEnd)));
    // OutbackCDX accepts any number as a timestamp, so it is brought within fourteen digits.
    capture.timestamp = Math.min(Math.max(longAt(view, urlKeyEnd), 0), LAST_TIMESTAMP);
    if (this.isLocated) this.#text.copyFrom(view, timestampEnd + 1, filenameEnd);
    this.#endText(capture.filename, 0);
    capture.offset = this.isLocated ? sizeOrAbsent(longAt(view, offsetStart)) : ABSENT;
    this.#attachText();
    return true;
  }

  read(row: Row): boolean {
    if (!this.readKey(row)) return false;
    const { capture } = this;
    const value = this.#value;
    value.bytes = row.bytes;
    value.at = row.valueStart;
    value.end = row.end;
    this.#view = row.view;
    const version = value.varint();
    if (version < 0 || version > NEWEST_VERSION) {
      throw new SpinifexError(
        'incompatible',
        `A record has OutbackCDX's version ${version}, and only 0 to ${NEWEST_VERSION} are known`,
      );
    }
    this.#isCbor = version === 5;
    this.#string(capture.url);
    capture.status = this.#number() | 0;
    this.#string(capture.mime);
    capture.length = sizeOrAbsent(this.#number());
    this.#digest(version);
    if (version < 4) {
      this.#string(capture.filename);
      capture.offset = sizeOrAbsent(this.#number());
    }
    this.#string(capture.redirect);
    if (version >= 2) this.#string(capture.robotflags);
    else capture.robotflags.set(0, 0);
    capture.originalLength = version >= 3 ? sizeOrAbsent(this.#number()) : ABSENT;
    if (version >= 3) this.#string(capture.originalFilename);
    else capture.originalFilename.set(0, 0);
    capture.originalOffset = version >= 3 ? sizeOrAbsent(this.#number()) : ABSENT;
    // Older releases wrote zeros for a revisit's original that was not given.
    if (capture.originalFilename.isEmpty && capture.originalLength === 0) capture.originalLength = ABSENT;
    if (capture.originalFilename.isEmpty && capture.originalOffset === 0) capture.originalOffset = ABSENT;
    capture.extra = this.#isCbor && value.at < value.end ? this.#extraFields() : '';
    this.#attachText();
    return true;
  }

  get extraNames(): Iterable<string> {
    return this.capture.extra ? jsonMembers(this.capture.extra).keys() : [];
  }

  /** The members of the map that may end a record, as JSON without the braces. Anything but a map is ignored. */
  #extraFields(): string {
    const json = readCborAsJson(this.#value);
    return json.startsWith('{') ? json.slice(1, -1) : '';
  }

  /** Points the capture at the text buffer, which is replaced whenever it grows. */
  #attachText(): void {
    this.capture.bytes = this.#text.bytes;
    this.capture.view = this.#text.view;
  }

  #number(): number {
    return this.#isCbor ? readCborInteger(this.#value) : this.#value.varint();
  }

  readonly #copy = (start: number, end: number): void => this.#text.copyFrom(this.#view, start, end);

  /** Appends the next string's bytes to the text buffer, and gives where they start there. */
  #copyString(): number {
    const start = this.#text.length;
    if (this.#isCbor) readCborString(this.#value, this.#copy);
    else this.#copy(this.#value.skip(this.#value.varint()), this.#value.at);
    return start;
  }

  #string(span: Span): void {
    this.#endText(span, this.#copyString());
  }

  /** Sets a span to the text from `start` on, with invalid UTF-8 escaped. A lone dash stands for no text. */
  #endText(span: Span, start: number): void {
    const text = this.#text;
    if (!isAscii(text.view, start, text.length) && !isUtf8(text.bytes.subarray(start, text.length))) {
      const escaped = escapeInvalidUtf8(text.bytes.subarray(start, text.length));
      text.length = start;
      text.append(escaped);
    }
    const isDash = text.length === start + 1 && text.bytes[start] === DASH;
    span.set(start, isDash ? start : text.length);
  }

  /** From version 1, OutbackCDX decodes every digest as base32 and stores the bytes, so we encode them again. */
  #digest(version: number): void {
    const text = this.#text;
    const start = this.#copyString();
    if (version === 0) {
      this.#endText(this.capture.digest, start);
      return;
    }
    while ((text.length - start) % 5 > 0) text.byte(0);
    const end = text.length;
    writeBase32(text.bytes, start, end, text);
    this.capture.digest.set(end, text.length);
  }
}

function longAt(view: DataView, at: number): number {
  return view.getInt32(at) * 2 ** 32 + view.getUint32(at + 4);
}

function sizeOrAbsent(value: number): number {
  return value < 0 || value >= Number.MAX_SAFE_INTEGER ? ABSENT : value;
}
