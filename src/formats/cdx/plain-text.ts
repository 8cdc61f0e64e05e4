// Turns an index file, as it was saved or sent, into UTF-8: undoes gzip and UTF-16 or UTF-32.
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { badBody, messageOf, SpinifexError } from '../../base/errors.ts';

type Chunks = AsyncIterable<Buffer>;

/** A gzipped file sent with `Content-Encoding: gzip` has two layers. */
const MAX_GZIP_LAYERS = 2;
const LONGEST_SIGNATURE = 8;

const OTHER_FORMATS: readonly [signature: RegExp, name: string][] = [
  [/^504b0304/, 'a zip or WACZ file'],
  [/^425a683.31/, 'compressed with bzip2'],
  [/^fd377a585a/, 'compressed with xz'],
  [/^28b52ffd/, 'compressed with zstd'],
  [/^1f8b/, `gzipped more than ${MAX_GZIP_LAYERS} times`],
  [/^574152432f3.2e/, 'a WARC file'],
];

/** Byte order marks. UTF-32's come first, since one of them starts with UTF-16's. */
const WIDE_ENCODINGS = [
  { mark: 'fffe0000', width: 4, bigEndian: false },
  { mark: '0000feff', width: 4, bigEndian: true },
  { mark: 'fffe', width: 2, bigEndian: false },
  { mark: 'feff', width: 2, bigEndian: true },
];

export async function plainText(body: Chunks): Promise<Chunks> {
  let { signature, chunks } = await peek(body);
  for (let layer = 0; layer < MAX_GZIP_LAYERS && signature.startsWith('1f8b'); layer++) {
    ({ signature, chunks } = await peek(gunzip(chunks)));
  }
  const other = OTHER_FORMATS.find(([pattern]) => pattern.test(signature));
  if (other) throw badBody(`The body is ${other[1]}. Send CDX or CDXJ, plain or gzipped`);
  const wide = WIDE_ENCODINGS.find(({ mark }) => signature.startsWith(mark));
  return wide ? narrow(chunks, wide.width, wide.bigEndian) : chunks;
}

/** Gives the first bytes in hexadecimal, and all of the chunks again. */
async function peek(source: Chunks): Promise<{ signature: string; chunks: Chunks }> {
  const iterator = source[Symbol.asyncIterator]();
  let head: Buffer = Buffer.alloc(0);
  while (head.length < LONGEST_SIGNATURE) {
    const next = await iterator.next();
    if (next.done) break;
    head = head.length ? Buffer.concat([head, next.value]) : next.value;
  }
  async function* chunks(): Chunks {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { signature: head.toString('hex', 0, LONGEST_SIGNATURE), chunks: chunks() };
}

async function* gunzip(compressed: Chunks): Chunks {
  const inflater = createGunzip({ chunkSize: 64 * 1024 });
  let fed = 0;
  let lastNonZero = 0;
  async function* counted(): Chunks {
    for await (const chunk of compressed) {
      const last = chunk.findLastIndex((byte) => byte !== 0);
      if (last >= 0) lastNonZero = fed + last;
      fed += chunk.length;
      yield chunk;
    }
  }
  const allFed = new Promise<unknown>((resolve) => pipeline(counted(), inflater, resolve));
  try {
    yield* inflater.iterator({ destroyOnReturn: false });
    const failure = await allFed;
    if (failure) throw failure;
    // At a zero byte after a member, zlib ignores all the rest. That may be padding, but must not be captures.
    if (lastNonZero >= inflater.bytesWritten) throw new Error('more data follows the padding after a member');
  } catch (cause) {
    if (cause instanceof SpinifexError) throw cause;
    const problem = `near byte ${inflater.bytesWritten}: ${messageOf(cause)}`;
    throw badBody(`The gzip stream is damaged or cut short ${problem}`, { cause });
  } finally {
    inflater.destroy();
  }
}

/** Converts UTF-16 or UTF-32 to UTF-8. */
async function* narrow(source: Chunks, width: number, bigEndian: boolean): Chunks {
  const utf16 = new TextDecoder(bigEndian ? 'utf-16be' : 'utf-16le', { fatal: true });
  let held: Buffer = Buffer.alloc(0);
  const decode = (bytes: Buffer, more: boolean): Buffer => {
    try {
      if (width === 2) return Buffer.from(utf16.decode(bytes, { stream: more }));
      held = Buffer.concat([held, bytes]);
      let text = '';
      let at = 0;
      for (; at + (more ? width : 1) <= held.length; at += width) {
        text += String.fromCodePoint(bigEndian ? held.readUInt32BE(at) : held.readUInt32LE(at));
      }
      held = held.subarray(at);
      return Buffer.from(text);
    } catch (cause) {
      throw badBody(`The body starts as UTF-${width * 8}, but is damaged or cut short`, {
        cause,
      });
    }
  };
  for await (const chunk of source) yield decode(chunk, true);
  yield decode(Buffer.alloc(0), false);
}
