// Fetches one record from where the archive's files are kept.

import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { type IncomingMessage, get as plainGet } from 'node:http';
import { get as secureGet } from 'node:https';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { messageOf, quote, SpinifexError } from '../../base/errors.ts';
import { gzipMember, isGzip } from './gzip-member.ts';
import { Input } from './input.ts';
import { type ArchiveRecord, readRecord } from './record.ts';

interface RecordLocation {
  readonly filename: string;
  readonly offset: number;
  /** Negative or zero if unknown. */
  readonly length: number;
}

export interface FetchedRecord {
  readonly record: ArchiveRecord;
  payload(): AsyncGenerator<Buffer>;
  close(): Promise<void>;
}

/** An escaped dot, slash or backslash, however many times it has been escaped. */
const ESCAPED_PATH_SYNTAX = /%(?:25)*(2e|2f|5c)/gi;
/** A step of a path that is empty, `.` or `..`. Like some servers, it ignores what follows a semicolon. */
const EMPTY_OR_DOTS = /^\.{0,2}(?:;|$)/;
const BACKSLASH_OR_CONTROL = /[\\\p{Cc}]/u;

/** Whoever can load lines chooses their file names, so a name must not lead outside the base. */
export function addressOf(base: string, filename: string): URL {
  const steps = filename.split('/');
  const decoded = filename.replace(ESCAPED_PATH_SYNTAX, (_, hex: string) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  if (decoded.split('/').some((step) => EMPTY_OR_DOTS.test(step)) || BACKSLASH_OR_CONTROL.test(decoded)) {
    throw new SpinifexError('forbidden', `The file name ${quote(filename)} leads out of --warc-base-url`);
  }
  return new URL(base + steps.map((step) => encodeURIComponent(step)).join('/'));
}

export async function fetchRecord(base: string, location: RecordLocation): Promise<FetchedRecord> {
  const address = addressOf(base, location.filename);
  const failure = (cause: unknown): SpinifexError => {
    // A file system's message would show the server's path to the client, so only its code is given.
    const isFileError = cause instanceof Error && 'path' in cause && 'code' in cause;
    const problem = isFileError ? cause.code : messageOf(cause);
    return new SpinifexError(
      'bad-gateway',
      `Cannot read offset ${location.offset} of ${quote(location.filename)}: ${problem}`,
      { cause },
    );
  };
  let source: Readable | undefined;
  const close = async (): Promise<void> => void source?.destroy();
  try {
    source = await bytesAt(address, location);
    const file = new Input(source);
    const isCompressed = isGzip(await file.peek(2));
    const input = isCompressed ? new Input(gzipMember(file)) : file;
    const record = await readRecord(input);
    const payloadSize = record.end - input.position;
    async function* payload(): AsyncGenerator<Buffer> {
      try {
        yield* input.stream(payloadSize);
        if (!isCompressed && input.position < record.end) throw new Error('it is cut short');
        // Reading on to the end of the member checks its checksum.
        if (isCompressed) await input.skipBlanks();
      } catch (cause) {
        throw failure(cause);
      }
    }
    return { record, payload, close };
  } catch (cause) {
    await close();
    throw failure(cause);
  }
}

const IDLE_MS = 60_000;

async function bytesAt(address: URL, { offset, length }: RecordLocation): Promise<Readable> {
  const end = length > 0 ? offset + length - 1 : undefined;
  if (address.protocol === 'file:')
    return createReadStream(fileURLToPath(address), { start: offset, end, highWaterMark: 256 * 1024 });
  const request = (address.protocol === 'https:' ? secureGet : plainGet)(address, {
    headers: { range: `bytes=${offset}-${end ?? ''}` },
    timeout: IDLE_MS,
  });
  request.on('timeout', () => request.destroy(new Error('the storage server has gone silent'))).on('error', () => {});
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  if (response.statusCode === 206 || (response.statusCode === 200 && offset === 0)) return response;
  response.destroy();
  throw new Error(`the storage server answered a range request with ${response.statusCode}`);
}
