// Reads answers that have a capture on each line.

import type { Capture } from '../formats/capture.ts';
import { jsonMembers } from '../formats/cdx/json-members.ts';
import { notUnderstood } from './client-error.ts';
import type { Connection, QueryValues } from './connection.ts';

type Query = QueryValues<'findCaptures'>;

const LF = 0x0a;
const SPACE = 0x20;

/** A query's answer in runs of whole lines. Follows resume keys, which a server with a scan cap gives. */
export async function* captureLines(
  connection: Connection,
  query: Query,
  signal: AbortSignal | undefined,
): AsyncGenerator<Uint8Array> {
  const limit = query.limit ?? Infinity;
  // The last so many are found from the end, so each page of them belongs before the one that came before it.
  const isFromEnd = limit < 0;
  const heldPages: Uint8Array[][] = [];
  let room = Math.abs(limit);
  let resumeKey: string | undefined;
  do {
    const pageLimit = room === Infinity ? undefined : room * Math.sign(limit);
    const pageQuery = { ...query, limit: pageLimit, showResumeKey: true, resumeKey };
    const { body } = await connection.send('findCaptures', { query: pageQuery, signal });
    resumeKey = undefined;
    if (isFromEnd) heldPages.unshift([]);
    for await (const run of wholeLines(body)) {
      const end = endOfCaptures(run);
      resumeKey = new TextDecoder().decode(run.subarray(end)).trim() || resumeKey;
      if (end === 0) continue;
      const lines = run.subarray(0, end);
      if (room !== Infinity) room -= countLines(lines);
      if (isFromEnd) heldPages[0].push(lines);
      else yield lines;
    }
  } while (resumeKey !== undefined && room > 0);
  yield* heldPages.flat();
}

/** Cuts chunks so that each ends with the end of a line. */
async function* wholeLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let unfinished: Uint8Array[] = [];
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(LF) + 1;
    if (end > 0) {
      yield joined([...unfinished, chunk.subarray(0, end)]);
      unfinished = [];
    }
    if (end < chunk.length) unfinished.push(chunk.subarray(end));
  }
  if (unfinished.length > 0) yield joined([...unfinished, Uint8Array.of(LF)]);
}

function joined(pieces: readonly Uint8Array[]): Uint8Array {
  if (pieces.length === 1) return pieces[0];
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/** Unlike a capture, a resume key and the blank line before it hold no space. */
function endOfCaptures(lines: Uint8Array): number {
  const lastSpace = lines.lastIndexOf(SPACE);
  return lastSpace < 0 ? 0 : lines.indexOf(LF, lastSpace) + 1;
}

function countLines(lines: Uint8Array): number {
  let count = 0;
  for (let at = lines.indexOf(LF); at >= 0; at = lines.indexOf(LF, at + 1)) count++;
  return count;
}

const STANDARD_MEMBERS: ReadonlySet<string> = new Set([
  ...['url', 'mime', 'status', 'digest', 'redirecturl', 'robotflags', 'length', 'offset', 'filename'],
  ...['originalLength', 'originalOffset', 'originalFilename'],
]);

/** Reads a line of CDXJ as the server writes it. */
export function parseCapture(line: string): Capture & { readonly urlKey: string } {
  const [urlKey, timestamp] = line.split(' ', 2);
  const json = line.slice(line.indexOf(' ', urlKey.length + 1) + 1);
  const members = membersOf(json);
  const sizeOf = (name: string): number | undefined => (name in members ? Number(members[name]) : undefined);
  return {
    urlKey,
    timestamp: Number(timestamp),
    url: members.url ?? '',
    mime: members.mime ?? '',
    status: Number(members.status ?? 0),
    digest: members.digest ?? '',
    redirect: members.redirecturl ?? '',
    robotflags: members.robotflags ?? '',
    length: sizeOf('length'),
    offset: sizeOf('offset'),
    filename: members.filename ?? '',
    originalLength: sizeOf('originalLength'),
    originalOffset: sizeOf('originalOffset'),
    originalFilename: members.originalFilename ?? '',
    extra: Object.keys(members).every((name) => STANDARD_MEMBERS.has(name)) ? '' : extraMembersOf(json),
  };
}

function membersOf(json: string): Readonly<Record<string, string | undefined>> {
  try {
    return Object(JSON.parse(json));
  } catch (cause) {
    throw notUnderstood(cause);
  }
}

/** They are kept as they were written, since parsing would round a large number. */
function extraMembersOf(json: string): string {
  return [...jsonMembers(json.slice(1, -1))]
    .filter(([name]) => !STANDARD_MEMBERS.has(name))
    .map(([name, value]) => `${JSON.stringify(name)}:${value}`)
    .join(',');
}
