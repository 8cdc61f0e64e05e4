import { createHash } from 'node:crypto';
import { ByteWriter } from '../../base/bytes/byte-writer.ts';
import { escapeInvalidUtf8 } from '../../base/bytes/utf8.ts';
import { badBody, quote } from '../../base/errors.ts';
import { parseCaptureTimestamp } from '../../base/timestamp.ts';
import { writeBase32 } from '../digest.ts';
import type { CapturedRequest } from '../urlkey/request-key.ts';
import { gzipMembers, isGzip } from './gzip-member.ts';
import { Damage, Input } from './input.ts';
import { decodedStart } from './payload.ts';
import { type ArchiveRecord, readRecord, statusOf } from './record.ts';
import { bodyAsQuery, LARGEST_REQUEST } from './request-body.ts';
import { PAGE_START, robotFlags } from './robot-flags.ts';

/** What an index line says of a record. */
export interface Entry {
  readonly url: string;
  readonly timestamp: number;
  readonly mime: string;
  readonly status: number;
  readonly digest: string;
  readonly redirect: string;
  readonly robotflags: string;
  readonly offset: number;
  readonly length: number;
  readonly request?: CapturedRequest;
}

interface Seen {
  readonly record: ArchiveRecord;
  readonly capture?: Omit<Entry, 'offset' | 'length'>;
  readonly request?: CapturedRequest;
}

type Placed = Seen & Pick<Entry, 'offset' | 'length'>;

const CAPTURE_TYPES = ['response', 'revisit', 'resource', 'metadata', 'conversion'];
/** What a crawler notes about a capture has its URL and its time, and must not be replayed in its place. */
const CRAWL_NOTES = /^(?:application\/warc-fields|text\/anvl)/;

/**
 * The captures in a WARC or ARC file. At a damaged record it fails, having given those before it.
 * One that only misstates its length, within a sound gzip member, has a known place and is just reported.
 */
export async function* indexArchive(
  name: string,
  chunks: AsyncIterable<Buffer>,
  onFlaw: (message: string) => void,
): AsyncGenerator<Entry> {
  // A request comes just before or just after its response.
  let held: Placed | undefined;
  const entryOf = ({ capture, offset, length }: Placed, request?: CapturedRequest): Entry[] =>
    capture ? [Object.assign(capture, { offset, length, request })] : [];
  try {
    for await (const next of recordsIn(name, new Input(chunks), onFlaw)) {
      const isPair = held && arePaired(held, next);
      const entries = held
        ? [...entryOf(held, isPair ? next.request : undefined), ...(isPair ? entryOf(next, held.request) : [])]
        : [];
      held = isPair ? undefined : next;
      for (const entry of entries) yield entry;
    }
  } catch (error) {
    if (held) yield* entryOf(held);
    throw error;
  }
  if (held) yield* entryOf(held);
}

function arePaired(first: Seen, second: Seen): boolean {
  if (first.record.url !== second.record.url || Boolean(first.request) === Boolean(second.request)) return false;
  const [ids, links] = ['warc-record-id', 'warc-concurrent-to'].map((name) =>
    [first, second].flatMap(({ record }) => record.headers.all(name)),
  );
  return links.length === 0 || links.some((link) => ids.includes(link));
}

async function* recordsIn(name: string, file: Input, onFlaw: (message: string) => void): AsyncGenerator<Placed> {
  let offset = 0;
  const report = (problem: string): string => `The record at offset ${offset} of ${name} is damaged: ${problem}`;
  try {
    const isCompressed = isGzip(await file.peek(2));
    for await (const place of isCompressed ? gzipMembers(file) : recordStarts(file)) {
      const { input } = place;
      offset = place.offset;
      if (isCompressed && !(await input.skipBlanks())) continue;
      const seen = await examine(await readRecord(input), input);
      const isShort = input.position < seen.record.end;
      if (isShort && !isCompressed) throw new Damage('it is cut short');
      if (isShort || (isCompressed && (await skipSurplus(input)))) onFlaw(report('its length is wrong'));
      const { record, capture, request } = seen;
      yield { record, capture, request, offset, length: file.position - offset };
    }
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    throw badBody(report(error.message));
  } finally {
    await file.close();
  }
}

async function* recordStarts(file: Input): AsyncGenerator<{ offset: number; input: Input }> {
  while (await file.skipBlanks()) yield { offset: file.position, input: file };
}

/** Gives whether a member went on after its record. */
async function skipSurplus(member: Input): Promise<boolean> {
  if (!(await member.skipBlanks())) return false;
  if (
    await readRecord(member).then(
      () => true,
      () => false,
    )
  ) {
    throw new Damage('its gzip member holds several records, so they have no offsets. Compress each by itself');
  }
  for await (const _ of member.stream(Infinity));
  return true;
}

/** Takes the payload, keeping only what is needed of it. */
async function examine(record: ArchiveRecord, input: Input): Promise<Seen> {
  const { type, url, http, contentType, headers } = record;
  const isCapture = CAPTURE_TYPES.includes(type) && url !== '' && !CRAWL_NOTES.test(contentType);
  const method = type === 'request' ? /^[a-z]+/i.exec(http?.firstLine ?? '')?.[0].toUpperCase() : undefined;
  const mime =
    type === 'revisit'
      ? 'warc/revisit'
      : (http && !record.isArc ? (http.get('content-type') ?? '') : contentType).split(/[; ]/, 1)[0] || 'unk';
  const givenDigest = headers.get('warc-payload-digest')?.replace(/^sha1:/i, '');
  const hash = isCapture && !givenDigest && type !== 'revisit' ? createHash('sha1') : undefined;
  const hasBody = (method === 'POST' || method === 'PUT') && Number(http?.get('content-length')) > 0;
  const wanted = hasBody ? LARGEST_REQUEST : isCapture && /html/i.test(mime) ? PAGE_START : 0;

  const kept: Buffer[] = [];
  let room = wanted;
  for await (const chunk of input.stream(record.end - input.position)) {
    hash?.update(chunk);
    if (room > 0) kept.push(chunk.subarray(0, room));
    room -= chunk.length;
  }
  const start = kept.length === 1 ? kept[0] : Buffer.concat(kept);
  if (method)
    return {
      record,
      request: { method, requestBody: bodyAsQuery(http?.get('content-type') ?? '', start) || undefined },
    };
  if (!isCapture) return { record };

  const timestamp = parseCaptureTimestamp(record.date);
  if (timestamp === undefined) throw new Damage(`its date is ${quote(record.date)}`);
  const status = statusOf(record);
  const location = status >= 300 && status < 400 ? (http?.get('location') ?? '') : '';
  const robotflags = robotFlags(http, wanted > 0 ? await decodedStart(start, http) : undefined);
  const redirect = escapeInvalidUtf8(Buffer.from(location, 'latin1')).toString();
  return {
    record,
    capture: {
      url,
      timestamp,
      mime,
      status,
      digest: hash ? base32(hash.digest()) : (givenDigest ?? ''),
      redirect,
      robotflags,
    },
  };
}

const letters = new ByteWriter();

function base32(bytes: Buffer): string {
  letters.length = 0;
  writeBase32(bytes, 0, bytes.length, letters);
  return letters.toString();
}
