// Inflating is half the work of indexing. Here other threads do it, a run of gzip members at a time.
//
// Where a member ends is only known once it has been inflated, so it is guessed: at each appearance of the magic
// number, with the four bytes before that as the member's size. Every true end is among the guesses and a false one
// adds to the sum of the sizes, so they are all true if the run inflates to exactly that sum.
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';

const MAGIC = Buffer.from([0x1f, 0x8b, 8]);
const RUN_LENGTH = 256 * 1024;
/** The most bytes that are inflated ahead. A larger size is taken for a false guess: if it was true, its run fails. */
const MOST_AHEAD = 32 * 1024 * 1024;

export interface Run {
  readonly bytes: Buffer;
  /** Each member's length in the file, and its size once inflated. */
  readonly members: readonly { length: number; size: number }[];
}

/** The runs that `bytes` seems to start with. They never include its last member, whose end cannot be seen. */
export function guessRuns(bytes: Buffer): Run[] {
  const runs: Run[] = [];
  let members: { length: number; size: number }[] = [];
  let runStart = 0;
  let start = 0;
  let ahead = 0;
  for (let end = bytes.indexOf(MAGIC, 4); end >= 0; end = bytes.indexOf(MAGIC, end + 1)) {
    const size = bytes.readUInt32LE(end - 4);
    if (size > MOST_AHEAD) continue;
    ahead += size;
    if (size === 0 || ahead > MOST_AHEAD) break;
    members.push({ length: end - start, size });
    start = end;
    if (end - runStart < RUN_LENGTH) continue;
    runs.push({ bytes: bytes.subarray(runStart, end), members });
    runStart = end;
    members = [];
  }
  return members.length > 0 ? [...runs, { bytes: bytes.subarray(runStart, start), members }] : runs;
}

/** What each member holds. Gives nothing if a guess was wrong or a member is damaged. */
export async function inflateRun({ bytes, members }: Run): Promise<Buffer[] | undefined> {
  const sum = members.reduce((total, { size }) => total + size, 0);
  // With room to spare, zlib finishes in one step.
  const options = { info: true, chunkSize: sum + 64, maxOutputLength: sum };
  const inflated: unknown = await promisify(gunzip)(bytes, options).catch(() => undefined);
  const { buffer, engine } = (inflated ?? {}) as { buffer?: Buffer; engine?: { bytesWritten: number } };
  if (buffer?.length !== sum || engine?.bytesWritten !== bytes.length) return undefined;
  let end = 0;
  return members.map(({ size }) => {
    end += size;
    return buffer.subarray(end - size, end);
  });
}
