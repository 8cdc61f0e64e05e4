// The binding does not tell a database's sequence number, so it is read from RocksDB's manifest and logs.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Cursor } from '../../formats/outbackcdx/cursor.ts';
import { sequenceOf } from '../../formats/outbackcdx/write-batch.ts';
import { fragmentsIn } from '../rocksdb/log.ts';

const LAST_SEQUENCE = 4;
/** The fields that may come before it in an edit of the manifest. */
const NUMBER_TAGS = [2, 3, 9, 10, 203];
const TEXT_TAGS = [1, 8193];

export function lastSequence(folder: string): number {
  let last = 0;
  for (const edit of recordStarts(join(folder, readFileSync(join(folder, 'CURRENT'), 'latin1').trim()))) {
    last = Math.max(last, sequenceInEdit(new Cursor(edit)));
  }
  for (const name of readdirSync(folder).filter((one) => /^\d+\.log$/.test(one))) {
    for (const batch of recordStarts(join(folder, name))) last = Math.max(last, sequenceOf(batch).last);
  }
  return last;
}

function sequenceInEdit(edit: Cursor): number {
  while (edit.at < edit.end) {
    const tag = edit.varint();
    if (tag === LAST_SEQUENCE) return edit.varint();
    if (NUMBER_TAGS.includes(tag)) edit.varint();
    else if (TEXT_TAGS.includes(tag)) edit.sized();
    else break;
  }
  return 0;
}

/** The first kilobytes of each whole record in a file of RocksDB's log format. */
function* recordStarts(path: string): Generator<Buffer> {
  let pieces: Buffer[] = [];
  for (const fragment of fragmentsIn(path)) {
    if (typeof fragment === 'string') continue;
    if (fragment.startsRecord) pieces = [];
    if (pieces.length < 2) pieces.push(Buffer.from(fragment.bytes));
    if (fragment.endsRecord) yield Buffer.concat(pieces);
  }
}
