// Undoes HTTP's chunking and compression of a payload. Some crawlers store the payload decoded but keep the header
// that says it is encoded, so bytes that cannot be decoded are used as they are.
import { brotliDecompressSync, constants, unzipSync } from 'node:zlib';
import type { Headers } from './headers.ts';
import { Input } from './input.ts';

const CHUNK_SIZE_LINE = /^\s*([\da-f]{1,12})[ \t]*(?:;.*)?\r?\n$/i;
const LONGEST_CHUNK_LINE = 1024;

export function isChunked(http: Headers | undefined): boolean {
  return /chunked/i.test(http?.get('transfer-encoding') ?? '');
}

/** From wherever the bytes stop looking like chunks, they are given as they are. */
export async function* dechunked(bytes: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer> {
  const input = new Input(bytes);
  const sizeLineEnd = (held: Buffer): number => {
    // The search skips two bytes, because the line end of the previous chunk comes before the size.
    const end = held.indexOf('\n', 2) + 1 || held.indexOf('\n') + 1;
    return end > 0 && CHUNK_SIZE_LINE.test(held.toString('latin1', 0, end)) ? end : -1;
  };
  while (true) {
    const line = await input.takeThrough(sizeLineEnd, LONGEST_CHUNK_LINE);
    if (!line) break;
    const size = Number.parseInt(line.toString('latin1'), 16);
    if (size === 0) return;
    yield* input.stream(size);
  }
  yield* input.stream(Infinity);
}

const LARGEST_DECODED = 16 * 1024 * 1024;

/** Decodes the start of a payload. */
export async function decodedStart(start: Buffer, http: Headers | undefined): Promise<Buffer> {
  const pieces: Buffer[] = [];
  if (isChunked(http)) for await (const piece of dechunked([start])) pieces.push(piece);
  const bytes = isChunked(http) ? Buffer.concat(pieces) : start;
  const encoding = http?.get('content-encoding')?.toLowerCase();
  const options = { maxOutputLength: LARGEST_DECODED };
  try {
    if (encoding === 'br')
      return brotliDecompressSync(bytes, { ...options, finishFlush: constants.BROTLI_OPERATION_FLUSH });
    return encoding && encoding !== 'identity'
      ? unzipSync(bytes, { ...options, finishFlush: constants.Z_SYNC_FLUSH })
      : bytes;
  } catch {
    return bytes;
  }
}
