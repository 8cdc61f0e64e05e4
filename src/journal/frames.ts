// The journal and the spool are files of frames.
//
//   frame:   | payload length (4) | continued (1) | payload CRC (4) | header CRC (4) | payload |
//   payload: | batch length (4) | batch | ...
import { type FileHandle, open } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import { SpinifexError } from '../errors.ts';

export interface Frame {
  readonly batches: readonly Uint8Array[];
  /** Whether the next frame belongs to the same load. */
  readonly continued: boolean;
}

const Header = { length: 0, continued: 4, payloadCrc: 5, headerCrc: 9, size: 13 } as const;
const LENGTH_SIZE = 4;

/** The pieces of a frame, to be written one after another. */
export function encodeFrame({ batches, continued }: Frame): Uint8Array[] {
  const payload = batches.flatMap((batch) => {
    const length = Buffer.allocUnsafe(LENGTH_SIZE);
    length.writeUInt32BE(batch.length);
    return [length, batch];
  });
  const header = Buffer.alloc(Header.size);
  header.writeUInt32BE(sizeOf(payload), Header.length);
  header[Header.continued] = Number(continued);
  const payloadCrc = payload.reduce((crc, piece) => crc32(piece, crc), 0);
  header.writeUInt32BE(payloadCrc, Header.payloadCrc);
  header.writeUInt32BE(crc32(header.subarray(0, Header.headerCrc)), Header.headerCrc);
  return [header, ...payload];
}

export function sizeOf(pieces: readonly Uint8Array[]): number {
  return pieces.reduce((size, piece) => size + piece.length, 0);
}

/** Writes a frame at `position`, and returns where it ends. */
export async function writeFrame(file: FileHandle, position: number, frame: Frame): Promise<number> {
  const pieces = encodeFrame(frame);
  const end = position + sizeOf(pieces);
  let at = position + (await file.writev(pieces, position)).bytesWritten;
  // A nearly full disk takes part of a write, and only says why when it is asked for the rest.
  while (at < end) at += (await file.writev([Buffer.concat(pieces).subarray(at - position)], at)).bytesWritten;
  return end;
}

/**
 * Reads a file's frames, each with the offset where it ends. A last frame that a crash cut short was never
 * acknowledged, and is passed over. Damage anywhere else is an error, since writes would be lost with it.
 */
export async function* readFrames(path: string, start = 0): AsyncGenerator<Frame & { readonly end: number }> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    let midLoad = false;
    let at = start;
    while (at < size) {
      const frame = await frameAt(file, at, size);
      if (frame === 'torn') break;
      if (frame === 'damaged') throw damage(path, at);
      yield frame;
      midLoad = frame.continued;
      at = frame.end;
    }
    if (midLoad) throw damage(path, at);
  } finally {
    await file.close();
  }
}

async function frameAt(
  file: FileHandle,
  at: number,
  size: number,
): Promise<(Frame & { end: number }) | 'torn' | 'damaged'> {
  if (at + Header.size > size) return 'torn';
  const header = await read(file, at, Header.size);
  if (!isSoundHeader(header)) {
    // After a power cut, a file system may show zeros where it had no time to write.
    return header.some((byte) => byte !== 0) ? 'damaged' : 'torn';
  }
  const end = at + Header.size + header.readUInt32BE(Header.length);
  if (end > size) return 'torn';
  const payload = await read(file, at + Header.size, header.readUInt32BE(Header.length));
  if (crc32(payload) !== header.readUInt32BE(Header.payloadCrc)) return end === size ? 'torn' : 'damaged';
  return { batches: batchesIn(payload), continued: header[Header.continued] === 1, end };
}

/** No frame that a server writes comes near this. */
const LARGEST_FRAME = 1024 * 1024 * 1024;

/** Reads frames as they come from another server. Damage, or an end in the middle of one, is an error. */
export async function* receiveFrames(chunks: AsyncIterable<Buffer>): AsyncGenerator<Frame> {
  let held: Buffer[] = [];
  let size = 0;
  let header: Buffer | undefined;
  const wanted = (): number => header?.readUInt32BE(Header.length) ?? Header.size;
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    while (size >= wanted()) {
      const all = held.length > 1 ? Buffer.concat(held) : held[0];
      const piece = all.subarray(0, wanted());
      [held, size] = [[all.subarray(piece.length)], size - piece.length];
      const isSound = header ? crc32(piece) === header.readUInt32BE(Header.payloadCrc) : isSoundHeader(piece);
      if (!isSound) throw new SpinifexError('unavailable', 'A frame was damaged on the way');
      if (header) yield { batches: batchesIn(piece), continued: header[Header.continued] === 1 };
      header = header ? undefined : piece;
    }
  }
  if (header || size > 0) throw new SpinifexError('unavailable', 'A frame was cut short on the way');
}

function isSoundHeader(header: Buffer): boolean {
  const crc = crc32(header.subarray(0, Header.headerCrc));
  return header.readUInt32BE(Header.headerCrc) === crc && header.readUInt32BE(Header.length) <= LARGEST_FRAME;
}

async function read(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafeSlow(length), 0, length, position);
  return buffer.fill(0, bytesRead);
}

function batchesIn(payload: Buffer): Buffer[] {
  const batches: Buffer[] = [];
  for (let at = 0; at < payload.length; ) {
    const start = at + LENGTH_SIZE;
    at = start + payload.readUInt32BE(at);
    batches.push(payload.subarray(start, at));
  }
  return batches;
}

function damage(path: string, offset: number): SpinifexError {
  return new SpinifexError('corrupt', `The journal file ${path} is damaged at byte ${offset}`);
}
