// The binding does not tell a database's sequence number, so it is read from RocksDB's manifest and logs.
import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { Cursor } from './cursor.ts';
import { sequenceOf } from './write-batch.ts';

const BLOCK_SIZE = 32 * 1024;
const HEADER_SIZE = 7;
const Fragment = { whole: 1, first: 2, last: 4 } as const;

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
  const file = openSync(path, 'r');
  try {
    const block = Buffer.alloc(BLOCK_SIZE);
    let fragments: Buffer[] = [];
    for (let size = readSync(file, block); size > 0; size = readSync(file, block)) {
      for (let at = 0; at + HEADER_SIZE <= size; ) {
        const type = block[at + 6];
        const end = at + HEADER_SIZE + block.readUInt16LE(at + 4);
        if (type === 0 || end > size) break;
        if (type === Fragment.whole || type === Fragment.first) fragments = [];
        if (fragments.length < 2) fragments.push(Buffer.from(block.subarray(at + HEADER_SIZE, end)));
        if (type === Fragment.whole || type === Fragment.last) yield Buffer.concat(fragments);
        at = end;
      }
    }
  } finally {
    closeSync(file);
  }
}
