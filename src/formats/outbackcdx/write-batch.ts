// RocksDB's WriteBatch, which is what OutbackCDX's change feed carries.
import { viewOf } from '../../base/bytes/byte-writer.ts';
import type { Row } from '../../base/bytes/row.ts';
import { Cursor, damaged } from './cursor.ts';

/** OutbackCDX's column families, in the order of their ids. */
const FAMILIES = ['default', 'alias', 'access-rule', 'access-policy'] as const;
export type Family = (typeof FAMILIES)[number];

export interface Operation {
  readonly family: Family;
  readonly isPut: boolean;
  readonly key: Buffer;
  readonly value: Buffer;
}

export interface WriteBatch {
  readonly first: number;
  /** One below `first` if the batch is empty. */
  readonly last: number;
  readonly operations: readonly Operation[];
}

const Tag = { delete: 0, put: 1, logData: 3, deleteInFamily: 4, putInFamily: 5, nothing: 13 } as const;
const HEADER_SIZE = 12;
const NOTHING = Buffer.alloc(0);

export function sequenceOf(batch: Buffer): { first: number; last: number } {
  if (batch.length < HEADER_SIZE) throw damaged('a write batch is cut short');
  const first = Number(batch.readBigUInt64LE(0));
  return { first, last: first + batch.readUInt32LE(8) - 1 };
}

/** The column family of an operation, or undefined if its tag or the family's id is unknown. */
function readFamily(tag: number, cursor: Cursor): Family | undefined {
  if (tag === Tag.put || tag === Tag.delete) return 'default';
  if (tag === Tag.putInFamily || tag === Tag.deleteInFamily) return FAMILIES[cursor.varint()];
  return undefined;
}

export function readWriteBatch(bytes: Buffer): WriteBatch {
  const { first, last } = sequenceOf(bytes);
  const operations: Operation[] = [];
  for (const cursor = new Cursor(bytes, HEADER_SIZE); cursor.at < cursor.end; ) {
    const tag = cursor.byte();
    if (tag === Tag.logData) cursor.sized();
    if (tag === Tag.logData || tag === Tag.nothing) continue;
    const family = readFamily(tag, cursor);
    if (!family) throw damaged(`write batch ${first} has an operation of an unknown kind`);
    const isPut = tag === Tag.put || tag === Tag.putInFamily;
    operations.push({ family, isPut, key: cursor.sized(), value: isPut ? cursor.sized() : NOTHING });
  }
  if (operations.length !== last - first + 1) throw damaged(`write batch ${first} does not hold what it says`);
  return { first, last, operations };
}

export function rowOf({ key, value }: Pick<Operation, 'key' | 'value'>): Row {
  const bytes = Buffer.concat([key, value]);
  return { bytes, view: viewOf(bytes), keyStart: 0, valueStart: key.length, end: bytes.length };
}
