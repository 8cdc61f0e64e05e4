// The default row, which is most of what is ever sent. Spelled out, it is twice as fast as a `RowWriter`'s loop.
import type { ByteWriter } from '../../base/bytes/byte-writer.ts';
import { writeInteger } from '../../base/bytes/digits.ts';
import { Phrase } from '../../base/bytes/phrase.ts';
import { DigestForm } from '../../formats/digest.ts';
import { MEDIA_TYPES, OTHER_MEDIA_TYPE } from '../../storage/captures/media-types.ts';
import type { StoredCapture } from '../../storage/captures/stored-capture.ts';

const SPACE = 0x20;
const LF = 0x0a;
const NO_REDIRECT_OR_FLAGS = new Phrase(' - - ');

/** Writes a capture that has the usual fields and needs no escapes. For any other it writes nothing and gives false. */
export function writeOrdinaryCdx11(capture: StoredCapture, out: ByteWriter): boolean {
  const { file, length, offset, mimeId } = capture;
  if (!file?.plain || length < 0 || offset < 0 || mimeId === OTHER_MEDIA_TYPE) return false;
  if (capture.hasRareFields || capture.urlMayHoldBlanks || capture.digestForm !== DigestForm.sha1) return false;
  if (capture.listedUnder !== undefined || capture.original) return false;
  capture.writeUrlKey(out);
  out.byte(SPACE);
  capture.writeTimestamp(out);
  out.byte(SPACE);
  capture.writeUrl(out);
  out.byte(SPACE);
  MEDIA_TYPES[mimeId].writeTo(out);
  out.byte(SPACE);
  writeInteger(out, capture.status);
  out.byte(SPACE);
  capture.writeDigest(out);
  NO_REDIRECT_OR_FLAGS.writeTo(out);
  writeInteger(out, length);
  out.byte(SPACE);
  writeInteger(out, offset);
  out.byte(SPACE);
  file.writeTo(out);
  out.byte(LF);
  return true;
}
