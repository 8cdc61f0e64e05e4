// Writes OutbackCDX's records, from the layouts in docs/format.md.
import { encode } from 'cborg';
import { loadBinding } from '../../../src/storage/rocksdb/binding.ts';
import { RAW_ENCODING } from '../../../src/storage/rocksdb/scan.ts';

function varint(number) {
  const bytes = [];
  for (let rest = BigInt.asUintN(64, BigInt(number)); bytes.length === 0 || rest > 0n; rest >>= 7n)
    bytes.push(Number(rest & 127n) | (rest > 127n ? 128 : 0));
  return Buffer.from(bytes);
}

function long(number) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(BigInt(number));
  return bytes;
}

const plain = (field) =>
  typeof field === 'number' ? varint(field) : Buffer.concat([varint(Buffer.byteLength(field)), Buffer.from(field)]);

/** The digest is twenty zeros. */
export function recordOf(
  version,
  { key = 'test,a)/', timestamp = 20200101000000, url = 'http://a.test/', file = 'a.warc', offset = 5, extra } = {},
) {
  const fields = [url, 200, 'text/html', -1, version === 0 ? 'A'.repeat(32) : new Uint8Array(20)];
  fields.push(
    ...(version < 4 ? [file, offset] : []),
    '-',
    ...(version >= 2 ? ['AI'] : []),
    ...(version >= 3 ? [7, 'o.warc', 8] : []),
    ...(extra ? [extra] : []),
  );
  return {
    key: Buffer.concat([
      Buffer.from(key),
      long(timestamp),
      ...(version >= 4 ? [Buffer.from(`\0${file}\0`), long(offset)] : []),
    ]),
    value: Buffer.concat([varint(version), ...fields.map((field) => (version === 5 ? encode(field) : plain(field)))]),
  };
}

export async function writeDatabase(folder, records, family = 'default') {
  const database = (await loadBinding()).RocksDatabase.open(folder, { ...RAW_ENCODING, name: family });
  for (const { key, value } of records) database.putSync(key, value);
  database.close();
}
