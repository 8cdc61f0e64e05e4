// Writes captures straight from their stored bytes into an answer, with no string for any common field.
import type { ByteWriter } from '../../base/bytes/byte-writer.ts';
import { writeInteger } from '../../base/bytes/digits.ts';
import { Phrase } from '../../base/bytes/phrase.ts';
import * as fields from '../../collection/fields.ts';
import { ABSENT } from '../../formats/capture.ts';
import type { StoredCapture } from '../../storage/captures/stored-capture.ts';
import type { Escaping } from './escaping.ts';

/** Writes one field of a capture. Returns false, having written nothing, if the capture lacks it. */
export type Cell = (capture: StoredCapture, out: ByteWriter) => boolean;

/** A field's place in a row. `absent` stands in for the opening, the value and the closing. */
export interface Slot {
  readonly opening: string;
  readonly cell: Cell;
  readonly closing: string;
  readonly absent: string;
}

export class RowWriter {
  readonly #slots: readonly { opening: Phrase; cell: Cell; closing: Phrase; absent: Phrase }[];

  constructor(slots: readonly Slot[]) {
    this.#slots = slots.map(({ opening, cell, closing, absent }) => ({
      opening: new Phrase(opening),
      cell,
      closing: new Phrase(closing),
      absent: new Phrase(absent),
    }));
  }

  write(capture: StoredCapture, out: ByteWriter): void {
    for (const slot of this.#slots) {
      const start = out.length;
      slot.opening.writeTo(out);
      if (slot.cell(capture, out)) {
        slot.closing.writeTo(out);
      } else {
        out.length = start;
        slot.absent.writeTo(out);
      }
    }
  }
}

export function cellOf(field: fields.Field, escaping: Escaping): Cell {
  const general = field.number ? numberCell(field.number) : textCell(field.text, escaping);
  switch (field) {
    case fields.URL_KEY:
      return (capture, out) => {
        if (capture.listedUnder !== undefined) return general(capture, out);
        const start = out.length;
        capture.writeUrlKey(out);
        if (!escaping.sparesAscii) escaping.escapeFrom(out, start);
        return true;
      };
    case fields.TIMESTAMP:
      return (capture, out) => {
        capture.writeTimestamp(out);
        return true;
      };
    case fields.ORIGINAL_URL:
      return (capture, out) => {
        const start = out.length;
        capture.writeUrl(out);
        if (!escaping.sparesAscii || capture.urlMayHoldBlanks) escaping.escapeFrom(out, start);
        return true;
      };
    case fields.MIME:
      return (capture, out) => fields.content(capture).writeCommonMime(out) || general(capture, out);
    case fields.STATUS:
      return (capture, out) => {
        writeInteger(out, fields.content(capture).status);
        return true;
      };
    case fields.DIGEST:
      return (capture, out) => {
        if (!capture.hasPlainDigest) return general(capture, out);
        capture.writeDigest(out);
        return true;
      };
    case fields.FILENAME:
      return (capture, out) => {
        if (!capture.file?.plain) return general(capture, out);
        capture.file.writeTo(out);
        return true;
      };
    default:
      return general;
  }
}

export function numberCell(number: (capture: StoredCapture) => number): Cell {
  return (capture, out) => {
    const value = number(capture);
    if (value !== ABSENT) writeInteger(out, value);
    return value !== ABSENT;
  };
}

export function textCell(text: (capture: StoredCapture) => string | undefined, escaping?: Escaping): Cell {
  return (capture, out) => {
    const value = text(capture);
    if (value) out.text(escaping ? escaping.escape(value) : value);
    return Boolean(value);
  };
}
