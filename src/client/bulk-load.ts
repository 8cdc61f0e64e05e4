import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { SpinifexError } from '../base/errors.ts';
import { Refusal, type RemoteCollection, reasonOf } from './remote-collection.ts';

/** A file's index lines. They can be read again, for another try. */
export interface IndexSource {
  readonly path: string;
  readonly size: number;
  /** `onRead` is told how many more of the file's bytes have been read. */
  read(onRead: (bytes: number) => void): AsyncIterable<Uint8Array>;
}

export interface BulkOptions {
  readonly jobs: number;
  readonly retries: number;
  readonly skipBadLines: boolean;
  onProgress(bytes: number): void;
  onNote(source: IndexSource, note: string): void;
}

export interface BulkReport {
  records: number;
  skippedLines: number;
  loaded: number;
  failed: number;
}

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;

/** Posts each file as one load. That is all or nothing and harmless to repeat, so any failure can be tried again. */
export async function bulkLoad(
  collection: RemoteCollection,
  sources: readonly IndexSource[],
  options: BulkOptions,
): Promise<BulkReport> {
  const report: BulkReport = { records: 0, skippedLines: 0, loaded: 0, failed: 0 };
  const queue = sources.values();
  let hopeless = false;
  async function work(): Promise<void> {
    for (const source of queue) {
      try {
        const [added, ...skipped] = (await postWithRetries(collection, source, options)).trimEnd().split('\n');
        const [, records] = /^Added (\d+) records/.exec(added) ?? [];
        if (!records) throw new SpinifexError('incompatible', 'The server did not answer as a CDX server does');
        report.records += Number(records);
        report.skippedLines += Number(/\d+/.exec(skipped[0] ?? '') ?? 0);
        report.loaded++;
        if (skipped.length > 0) options.onNote(source, skipped.join('\n'));
      } catch (error) {
        report.failed++;
        options.onNote(source, reasonOf(error));
        hopeless ||= !isFaultOfFile(error);
      }
      if (hopeless) return;
    }
  }
  await Promise.all(Array.from({ length: options.jobs }, work));
  return report;
}

async function postWithRetries(
  collection: RemoteCollection,
  source: IndexSource,
  options: BulkOptions,
): Promise<string> {
  for (let attempt = 0; ; attempt++) {
    let read = 0;
    const body = source.read((bytes) => {
      read += bytes;
      options.onProgress(bytes);
    });
    try {
      return await text(await collection.send('POST', options.skipBadLines ? '?badLines=skip' : '', { body }));
    } catch (error) {
      if (attempt === options.retries || !mayPass(error)) throw error;
      options.onProgress(-read);
      options.onNote(source, `${reasonOf(error)}. Trying again`);
      await sleep(Math.min(FIRST_PAUSE_MS * 2 ** attempt, LONGEST_PAUSE_MS));
    }
  }
}

function isFaultOfFile(error: unknown): boolean {
  if (error instanceof Refusal) return error.status === 400 || error.status === 413;
  return error instanceof SpinifexError ? error.code === 'bad-body' : error instanceof Error && 'path' in error;
}

function mayPass(error: unknown): boolean {
  return error instanceof Refusal
    ? error.status >= 500 || error.status === 408 || error.status === 429
    : !isFaultOfFile(error);
}
