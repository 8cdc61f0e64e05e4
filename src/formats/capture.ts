import { ByteWriter, viewOf } from '../base/bytes/byte-writer.ts';

/** What an index line says about one archived record. Text that it lacks is empty. */
export interface Capture {
  /** Fourteen digits, `YYYYMMDDhhmmss`, which need not be a possible date. */
  readonly timestamp: number;
  readonly url: string;
  readonly mime: string;
  /** Zero when there is none. */
  readonly status: number;
  readonly digest: string;
  readonly redirect: string;
  readonly robotflags: string;
  readonly length?: number;
  readonly offset?: number;
  readonly filename: string;
  readonly originalLength?: number;
  readonly originalOffset?: number;
  readonly originalFilename: string;
  /** The further members of a CDXJ line, as JSON without the braces. */
  readonly extra: string;
}

/** Stands for a length or an offset that a line lacks, where `undefined` would be slow. */
export const ABSENT = -1;

/** A stretch of a buffer. */
export class Span {
  start = 0;
  end = 0;

  set(start: number, end: number): void {
    this.start = start;
    this.end = end;
  }

  get isEmpty(): boolean {
    return this.start === this.end;
  }
}

const TEXT_FIELDS = ['url', 'mime', 'digest', 'redirect', 'robotflags', 'filename', 'originalFilename'] as const;

/**
 * A capture that is being loaded. Its text fields are spans of the bytes that were read, so that no strings need be
 * made. A reader fills the same instance again for each line.
 */
export class IncomingCapture {
  bytes: Buffer = Buffer.alloc(0);
  view = viewOf(this.bytes);
  readonly url = new Span();
  readonly mime = new Span();
  readonly digest = new Span();
  readonly redirect = new Span();
  readonly robotflags = new Span();
  readonly filename = new Span();
  readonly originalFilename = new Span();
  timestamp = 0;
  status = 0;
  length = ABSENT;
  offset = ABSENT;
  originalLength = ABSENT;
  originalOffset = ABSENT;
  extra = '';
  readonly #storage = new ByteWriter();

  text(span: Span): string {
    return this.bytes.toString('utf8', span.start, span.end);
  }

  /** Takes on the fields of a capture that was read as strings. */
  assign(capture: Capture): this {
    const storage = this.#storage;
    storage.length = 0;
    for (const field of TEXT_FIELDS) {
      const start = storage.length;
      if (capture[field]) storage.text(capture[field]);
      this[field].set(start, storage.length);
    }
    this.bytes = storage.bytes;
    this.view = storage.view;
    this.timestamp = capture.timestamp;
    this.status = capture.status;
    this.length = capture.length ?? ABSENT;
    this.offset = capture.offset ?? ABSENT;
    this.originalLength = capture.originalLength ?? ABSENT;
    this.originalOffset = capture.originalOffset ?? ABSENT;
    this.extra = capture.extra;
    return this;
  }
}
