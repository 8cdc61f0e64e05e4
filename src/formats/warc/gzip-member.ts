// Reads a gzip file (RFC 1952) member by member. zlib alone would run on through them all.
import { crc32, createInflateRaw, inflateRawSync } from 'node:zlib';
import { messageOf } from '../../base/errors.ts';
import { guessRuns, inflateRun } from './gzip-runs.ts';
import { Damage, Input } from './input.ts';

const Flag = { headerCrc: 2, extra: 4, name: 8, comment: 16 } as const;
const HEADER_SIZE = 10;
const TRAILER_SIZE = 8;
const LONGEST_HEADER = 1024 * 1024;
const LARGEST_AT_ONCE = 32 * 1024 * 1024;
const FEED_SIZE = 128 * 1024;
/** How far to go before guessing again where that found nothing, as it never will if line ends part the members. */
const REST_LENGTH = 256 * 1024;

export function isGzip(bytes: Buffer): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

function headerEnd(bytes: Buffer): number {
  if (!isGzip(bytes) || bytes[2] !== 8 || bytes.length < HEADER_SIZE + 2)
    throw new Damage('no whole gzip member starts there');
  const flags = bytes[3];
  let at = HEADER_SIZE + (flags & Flag.extra ? 2 + bytes.readUInt16LE(HEADER_SIZE) : 0);
  for (const flag of [Flag.name, Flag.comment]) if (flags & flag) at = bytes.indexOf(0, at) + 1 || bytes.length;
  return at + (flags & Flag.headerCrc ? 2 : 0);
}

/** Each member's offset and content. Once that has been read, the file's position is the member's end. */
export async function* gzipMembers(file: Input): AsyncGenerator<{ offset: number; input: Input }> {
  for (let guessedTo = -1; await file.skipBlanks(); ) {
    // What a guess has not served is read one member at a time, which also finds what is wrong with it.
    if (file.position <= guessedTo) {
      yield { offset: file.position, input: new Input(gzipMember(file)) };
      continue;
    }
    const runs = guessRuns(await file.peek(1));
    guessedTo = file.position + (runs.reduce((length, { bytes }) => length + bytes.length, 0) || REST_LENGTH);
    for (const [index, inflating] of runs.map(inflateRun).entries()) {
      const contents = await inflating;
      if (!contents) break;
      for (const [member, { length }] of runs[index].members.entries()) {
        file.take(length);
        yield { offset: file.position - length, input: new Input([contents[member]]) };
      }
    }
  }
}

/** What the next member holds. */
export async function* gzipMember(input: Input): AsyncGenerator<Buffer> {
  // Looking further ahead than is needed would join, and so copy, each of the file's chunks.
  const held = await input.peek(HEADER_SIZE + 2);
  input.take(headerEnd(headerEnd(held) < held.length ? held : await input.peek(LONGEST_HEADER)));
  const whole = inflateAtOnce(await input.peek(1));
  if (whole) input.take(whole.engine.bytesWritten);
  let crc = 0;
  for await (const chunk of whole ? [whole.buffer] : inflateSlowly(input)) {
    crc = crc32(chunk, crc);
    yield chunk;
  }
  if ((await input.peek(TRAILER_SIZE)).length < TRAILER_SIZE) throw new Damage('it is cut short');
  if (input.take(TRAILER_SIZE).readUInt32LE() !== crc) throw new Damage('its gzip checksum is wrong');
}

/** Gives nothing for a member that is large, damaged, or not all here yet. */
function inflateAtOnce(bytes: Buffer): { buffer: Buffer; engine: { bytesWritten: number } } | undefined {
  try {
    return inflateRawSync(bytes, { info: true, maxOutputLength: LARGEST_AT_ONCE, chunkSize: 64 * 1024 }) as never;
  } catch {
    return undefined;
  }
}

async function* inflateSlowly(input: Input): AsyncGenerator<Buffer> {
  const made: Buffer[] = [];
  const inflater = createInflateRaw({ chunkSize: 2 * FEED_SIZE }).on('data', (chunk) => made.push(chunk));
  try {
    for (let isOver = false; !isOver; ) {
      const feed = (await input.peek(1)).subarray(0, FEED_SIZE);
      if (feed.length === 0) throw new Damage('it is cut short');
      const before = inflater.bytesWritten;
      await new Promise((resolve, reject) => {
        inflater
          .removeAllListeners('error')
          .on('error', (error) => reject(new Damage(`its gzip is damaged: ${messageOf(error)}`)));
        inflater.write(feed, (error) => error || setImmediate(resolve));
      });
      isOver = input.take(inflater.bytesWritten - before).length < feed.length;
      yield* made.splice(0);
    }
  } finally {
    inflater.destroy();
  }
}
