import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { basename, relative, sep } from 'node:path';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { constants, gunzipSync } from 'node:zlib';
import type { Entry, ZipFile } from 'yauzl';
import { badBody, messageOf, type SpinifexError } from '../../base/errors.ts';
import { isGzip } from './gzip-member.ts';

export const ARCHIVE_NAME = /\.(?:w?arc(?:\.gz)?|wacz)$/i;
/** A WARC or an ARC in any folder of a zip. Names that start with a dot, as macOS's side files do, are left out. */
const ARCHIVE_IN_ZIP = /(?:^|\/)[^/.][^/]*\.w?arc(?:\.gz)?$/i;
const READ_SIZE = 8 * 1024 * 1024;

/** How index lines name their files. */
export interface Naming {
  /** Names are paths from this folder. Without it they have no folder. */
  readonly relativeTo?: string;
  /** Whether lines give a WACZ's own name and offsets in it, rather than those of the WARCs that it unpacks to. */
  readonly inWacz?: boolean;
}

export interface Archive {
  /** What to call it in messages. */
  readonly label: string;
  readonly filename: string;
  /** Where in that file it starts. */
  readonly start: number;
  readonly chunks: AsyncIterable<Buffer>;
}

/** Tells a WARC or ARC from a zip by content, since files get renamed. Undefined for an index, a pipe or the like. */
export async function kindOf(path: string): Promise<'archive' | 'zip' | undefined> {
  if (!(await stat(path)).isFile()) return undefined;
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(4096), 0, 4096, 0).finally(() => file.close());
  let start = buffer.subarray(0, bytesRead);
  try {
    if (isGzip(start)) start = gunzipSync(start, { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return ARCHIVE_NAME.test(path) ? 'archive' : undefined;
  }
  const text = start.toString('latin1', 0, 16);
  if (text.startsWith('PK\x03\x04')) return 'zip';
  return /^\s*(?:WARC\/|filedesc:)/.test(text) || ARCHIVE_NAME.test(path) ? 'archive' : undefined;
}

/** The file itself, or the WARCs in a WACZ. */
export async function* archivesIn(
  path: string,
  { relativeTo, inWacz }: Naming,
  onRead: (bytes: number) => void,
): AsyncGenerator<Archive> {
  const filename = relativeTo === undefined ? basename(path) : relative(relativeTo, path).replaceAll(sep, '/');
  async function* counted(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      onRead(chunk.length);
      yield chunk;
    }
  }
  if ((await kindOf(path)) !== 'zip') {
    yield { label: path, filename, start: 0, chunks: counted(createReadStream(path, { highWaterMark: READ_SIZE })) };
    return;
  }
  for await (const { entry, dataStart, zip } of warcsInZip(path)) {
    const label = `${entry.fileName} in ${path}`;
    const isStored = entry.compressionMethod === 0;
    if (inWacz && !isStored) throw badBody(`${label} is compressed by the zip, so its records have no offsets there`);
    const chunks = isStored
      ? createReadStream(path, {
          start: dataStart,
          end: dataStart + entry.compressedSize - 1,
          highWaterMark: READ_SIZE,
        })
      : await promisify<Entry, Readable>(zip.openReadStream.bind(zip))(entry);
    yield {
      label,
      filename: inWacz ? filename : basename(entry.fileName),
      start: inWacz ? dataStart : 0,
      chunks: counted(chunks),
    };
  }
}

async function* warcsInZip(path: string): AsyncGenerator<{ zip: ZipFile; entry: Entry; dataStart: number }> {
  const yauzl = await import('yauzl');
  const refusal = (problem: string): SpinifexError => badBody(`${path} is not a usable WACZ: ${problem}`);
  const zip = await new Promise<ZipFile>((resolve, reject) => {
    yauzl.open(path, { autoClose: false, lazyEntries: true }, (error, opened) =>
      error ? reject(refusal(error.message)) : resolve(opened),
    );
  });
  try {
    const entries: Entry[] = [];
    zip.on('entry', (entry: Entry) => {
      if (ARCHIVE_IN_ZIP.test(entry.fileName) && entry.compressedSize > 0) entries.push(entry);
      zip.readEntry();
    });
    const listed = once(zip, 'end');
    zip.readEntry();
    await listed.catch((error) => Promise.reject(refusal(messageOf(error))));
    if (entries.length === 0) throw refusal('it holds no WARC');
    for (const entry of entries) {
      const dataStart = await new Promise<number>((resolve, reject) => {
        zip.readLocalFileHeader(entry, { minimal: true }, (error, header) =>
          error ? reject(refusal(error.message)) : resolve(header.fileDataStart),
        );
      });
      yield { zip, entry, dataStart };
    }
  } finally {
    zip.close();
  }
}
