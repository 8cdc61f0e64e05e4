// Reads as much of CBOR (RFC 8949) as OutbackCDX writes, through Jackson, in its records of version 5.
//
// No library does this job. cborg and cbor-x refuse the chunks that Jackson cuts long strings into. cbor2 reads
// them, but makes each record tens of times slower to read, and refuses text that is not UTF-8, which we escape.
import { type Cursor, damaged } from './cursor.ts';

/** An item's first byte, its head, has the major type in the top three bits and "additional information" below. */
const Major = { natural: 0, negative: 1, bytes: 2, text: 3, list: 4, map: 5, tag: 6, simple: 7 } as const;
const majorOf = (head: number): number => head >> 5;
const infoOf = (head: number): number => head & 31;

/** Additional information below 24 is the item's number itself. These say how many bytes hold it instead. */
const Info = { oneByte: 24, fourBytes: 26, eightBytes: 27, indefinite: 31 } as const;
/** Whole heads that have a meaning of their own. `end` closes an item of indefinite length. */
const Head = { chunkedBytes: 0x5f, chunkedText: 0x7f, null: 0xf6, end: 0xff } as const;
/** The tags of whole numbers that need more than 64 bits. */
const Tag = { bigNatural: 2, bigNegative: 3 } as const;
const DEEPEST = 1000;
/** The JSON for false, true, null and undefined. */
const SIMPLE = new Map([
  [20, 'false'],
  [21, 'true'],
  [22, 'null'],
  [23, 'null'],
]);

/** Reads the number that belongs to a head: a value, a length or a tag, according to the major type. */
function argument(cursor: Cursor, head: number): number {
  const info = infoOf(head);
  if (info < Info.oneByte) return info;
  if (info > Info.eightBytes) throw damaged('a CBOR item has no length');
  let value = 0;
  for (let left = 1 << (info - Info.oneByte); left > 0; left--) value = value * 256 + cursor.byte();
  return value;
}

/** Calls `read` for each chunk of a string, element of a list or member of a map. */
function each(cursor: Cursor, head: number, read: () => void): void {
  if (infoOf(head) !== Info.indefinite) {
    for (let left = argument(cursor, head); left > 0; left--) read();
    return;
  }
  // If the bytes run out before the closing byte, `read` is called once more and reports that they are cut short.
  while (cursor.at >= cursor.end || cursor.bytes[cursor.at] !== Head.end) read();
  cursor.at++;
}

export function readCborInteger(cursor: Cursor): number {
  const head = cursor.byte();
  if (majorOf(head) > Major.negative) throw damaged('a CBOR item is not a whole number');
  return majorOf(head) === Major.natural ? argument(cursor, head) : -1 - argument(cursor, head);
}

/** Calls `take` with the bounds of each chunk of a string. Null counts as a string with no chunks. */
export function readCborString(cursor: Cursor, take: (start: number, end: number) => void): void {
  const head = cursor.byte();
  const readChunk = (chunkHead: number): void => {
    const major = majorOf(chunkHead);
    if (major !== Major.bytes && major !== Major.text) throw damaged('a CBOR item is not a string');
    const start = cursor.skip(argument(cursor, chunkHead));
    take(start, cursor.at);
  };
  if (head === Head.chunkedBytes || head === Head.chunkedText) each(cursor, head, () => readChunk(cursor.byte()));
  else if (head !== Head.null) readChunk(head);
}

function stringBytes(cursor: Cursor): Buffer {
  const chunks: Buffer[] = [];
  readCborString(cursor, (start, end) => chunks.push(cursor.bytes.subarray(start, end)));
  return Buffer.concat(chunks);
}

/** Reads any item as JSON text, which keeps every digit of a large number and the order of a map. */
export function readCborAsJson(cursor: Cursor, depth = 0): string {
  if (depth > DEEPEST) throw damaged('a CBOR item is nested too deeply');
  const head = cursor.byte();
  const major = majorOf(head);
  if (major <= Major.negative) {
    const isLong = infoOf(head) === Info.eightBytes;
    const size = isLong ? cursor.bytes.readBigUInt64BE(cursor.skip(8)) : BigInt(argument(cursor, head));
    return String(major === Major.natural ? size : -1n - size);
  }
  if (major <= Major.text) {
    // The reader of strings starts at the head.
    cursor.at--;
    return JSON.stringify(stringBytes(cursor).toString(major === Major.text ? 'utf8' : 'base64'));
  }
  if (major === Major.tag) return readTagged(cursor, argument(cursor, head), depth);
  if (major === Major.simple) return readSimple(cursor, infoOf(head));
  const items: string[] = [];
  each(cursor, head, () => {
    const item = readCborAsJson(cursor, depth + 1);
    if (major === Major.map && !item.startsWith('"')) throw damaged('a CBOR map has a key that is not text');
    items.push(major === Major.map ? `${item}:${readCborAsJson(cursor, depth + 1)}` : item);
  });
  return major === Major.map ? `{${items}}` : `[${items}]`;
}

/** Any tag but those of large numbers is ignored. */
function readTagged(cursor: Cursor, tag: number, depth: number): string {
  if (tag !== Tag.bigNatural && tag !== Tag.bigNegative) return readCborAsJson(cursor, depth + 1);
  const size = BigInt(`0x0${stringBytes(cursor).toString('hex')}`);
  return String(tag === Tag.bigNatural ? size : -1n - size);
}

function readSimple(cursor: Cursor, info: number): string {
  if (info === Info.fourBytes) return JSON.stringify(cursor.bytes.readFloatBE(cursor.skip(4)));
  if (info === Info.eightBytes) return JSON.stringify(cursor.bytes.readDoubleBE(cursor.skip(8)));
  const json = SIMPLE.get(info);
  if (json === undefined) throw damaged('a CBOR item is of an unknown kind');
  return json;
}
