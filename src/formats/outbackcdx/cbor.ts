// As much of CBOR (RFC 8949) as Jackson writes. It cuts long strings into chunks, which the libraries refuse.
import { type Cursor, damaged } from './cursor.ts';

const Major = { natural: 0, negative: 1, bytes: 2, text: 3, list: 4, map: 5, tag: 6, simple: 7 } as const;
const INDEFINITE = 31;
const BREAK = 0xff;
const DEEPEST = 1000;
const SIMPLE = new Map([
  [20, 'false'],
  [21, 'true'],
  [22, 'null'],
  [23, 'null'],
]);

/** The number that follows an item's first byte. */
function argument(cursor: Cursor, head: number): number {
  const info = head & 31;
  if (info < 24) return info;
  if (info > 27) throw damaged('a CBOR item has no length');
  let value = 0;
  for (let left = 1 << (info - 24); left > 0; left--) value = value * 256 + cursor.byte();
  return value;
}

/** Calls `read` for each element of a string, list or map. */
function each(cursor: Cursor, head: number, read: () => void): void {
  if ((head & 31) !== INDEFINITE) for (let left = argument(cursor, head); left > 0; left--) read();
  else {
    while (cursor.at >= cursor.end || cursor.bytes[cursor.at] !== BREAK) read();
    cursor.at++;
  }
}

export function readCborInteger(cursor: Cursor): number {
  const head = cursor.byte();
  if (head >> 5 > Major.negative) throw damaged('a CBOR item is not a whole number');
  return head >> 5 === Major.natural ? argument(cursor, head) : -1 - argument(cursor, head);
}

/** Gives `take` each run of the bytes of a string. Null has none. */
export function readCborString(cursor: Cursor, take: (start: number, end: number) => void): void {
  const head = cursor.byte();
  const chunk = (chunkHead: number): void => {
    if (chunkHead >> 5 !== Major.bytes && chunkHead >> 5 !== Major.text) throw damaged('a CBOR item is not a string');
    take(cursor.skip(argument(cursor, chunkHead)), cursor.at);
  };
  if (head === 0x5f || head === 0x7f) each(cursor, head, () => chunk(cursor.byte()));
  else if (head !== 0xf6) chunk(head);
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
  const major = head >> 5;
  if (major <= Major.negative) {
    const size = (head & 31) === 27 ? cursor.bytes.readBigUInt64BE(cursor.skip(8)) : BigInt(argument(cursor, head));
    return String(major === Major.natural ? size : -1n - size);
  }
  if (major <= Major.text) {
    cursor.at--;
    return JSON.stringify(stringBytes(cursor).toString(major === Major.text ? 'utf8' : 'base64'));
  }
  if (major === Major.tag) return readTagged(cursor, argument(cursor, head), depth);
  if (major === Major.simple) return readSimple(cursor, head & 31);
  const items: string[] = [];
  each(cursor, head, () => {
    const item = readCborAsJson(cursor, depth + 1);
    if (major === Major.map && !item.startsWith('"')) throw damaged('a CBOR map has a key that is not text');
    items.push(major === Major.map ? `${item}:${readCborAsJson(cursor, depth + 1)}` : item);
  });
  return major === Major.map ? `{${items}}` : `[${items}]`;
}

/** Tags 2 and 3 mark a whole number of more than 64 bits. */
function readTagged(cursor: Cursor, tag: number, depth: number): string {
  if (tag !== 2 && tag !== 3) return readCborAsJson(cursor, depth + 1);
  const size = BigInt(`0x0${stringBytes(cursor).toString('hex')}`);
  return String(tag === 2 ? size : -1n - size);
}

function readSimple(cursor: Cursor, info: number): string {
  if (info === 26) return JSON.stringify(cursor.bytes.readFloatBE(cursor.skip(4)));
  if (info === 27) return JSON.stringify(cursor.bytes.readDoubleBE(cursor.skip(8)));
  const json = SIMPLE.get(info);
  if (json === undefined) throw damaged('a CBOR item is of an unknown kind');
  return json;
}
