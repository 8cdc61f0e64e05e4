import { json } from 'node:stream/consumers';
import type { Alias } from '../collection/aliases.ts';
import { Canonicaliser } from '../formats/urlkey/canonicaliser.ts';
import { pywbKey, urlOfKey } from '../formats/urlkey/pywb-key.ts';
import { requestFromKey, urlWithRequest } from '../formats/urlkey/request-key.ts';
import { sortLines } from './line-sort.ts';
import { linesOf } from './lines.ts';
import { Refusal, type RemoteCollection } from './remote-collection.ts';

export const EXPORT_FORMATS = ['cdxj', 'cdx', 'dump'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

export const CDX11_HEADER = ' CDX N b a m s k r M S V g';
const CDX11_FIELDS = 'urlkey,timestamp,url,mime,status,digest,redirecturl,robotflags,length,offset,filename';
const ALIASES_A_PAGE = 10_000;
const plain = new Canonicaliser();

export interface ExportOptions {
  readonly format: ExportFormat;
  /** A URL or a wildcard. Without it, everything. */
  readonly url?: string;
  onCaptures(count: number): void;
}

/** A collection's lines, as Latin-1 text. */
export async function* exportLines(collection: RemoteCollection, options: ExportOptions): AsyncGenerator<string[]> {
  const { format } = options;
  if (format === 'dump') {
    yield* captureLines(collection, 'output=cdxj&fl=*', options);
    if (!options.url && (await listsAliases(collection))) yield* aliasLines(collection);
    return;
  }
  async function* rekeyed(): AsyncGenerator<string[]> {
    if (format === 'cdx') yield [CDX11_HEADER];
    for await (const lines of captureLines(
      collection,
      format === 'cdx' ? `fl=${CDX11_FIELDS}` : 'output=cdxj',
      options,
    )) {
      yield lines.map(format === 'cdx' ? cdxForPywb : cdxjForPywb);
    }
  }
  yield* sortLines(rekeyed());
}

/** Follows resume keys, which a server with a scan cap gives. */
async function* captureLines(
  collection: RemoteCollection,
  output: string,
  { url, onCaptures }: ExportOptions,
): AsyncGenerator<string[]> {
  const target = url ? `url=${encodeURIComponent(url)}` : 'urlkey=&matchType=range';
  for (let resumeKey: string | undefined = ''; resumeKey !== undefined; ) {
    const path: string = `?${target}&${output}&omitSelfRedirects=false&showResumeKey=true&resumeKey=${resumeKey}`;
    resumeKey = undefined;
    for await (const lines of linesOf(await collection.send('GET', path))) {
      // Unlike a capture, a resume key and the blank line before it hold no space.
      while (lines.length > 0 && !lines[lines.length - 1].includes(' ')) resumeKey = lines.pop() || resumeKey;
      onCaptures(lines.length);
      yield lines;
    }
  }
}

/** An access point and the public listener do not, since that would name blocked URLs. */
async function listsAliases(collection: RemoteCollection): Promise<boolean> {
  if (/\/ap\/[^/]+$/.test(collection.url)) return false;
  try {
    await json(await collection.send('GET', '/aliases?limit=1'));
    return true;
  } catch (error) {
    if (error instanceof Refusal && error.message.startsWith('404 There is no route')) return false;
    throw error;
  }
}

async function* aliasLines(collection: RemoteCollection): AsyncGenerator<string[]> {
  for (let last: string | undefined; ; ) {
    const path = `/aliases?limit=${ALIASES_A_PAGE}&key=${encodeURIComponent(last ?? '')}`;
    const page = (await json(await collection.send('GET', path))) as Alias[];
    yield page.filter(({ alias }) => alias !== last).map(aliasLine);
    if (page.length < ALIASES_A_PAGE) return;
    last = page[page.length - 1].alias;
  }
}

function aliasLine({ alias, target }: Alias): string {
  const [from, to] = [urlOfKey(alias), urlOfKey(target)];
  const isFaithful = plain.keyOf(from) === alias && plain.keyOf(to) === target && !from.endsWith('*');
  return isFaithful ? `@alias ${from} ${to}` : `@alias-keys ${alias} ${target}`;
}

const asText = (latin1: string): string =>
  /[\x80-\xff]/.test(latin1) ? Buffer.from(latin1, 'latin1').toString() : latin1;

function keyForPywb(ourKey: string, url: string): string {
  const request = requestFromKey(ourKey, url, plain);
  return Buffer.from(pywbKey(urlWithRequest(url, request?.method, request?.requestBody))).toString('latin1');
}

function cdxForPywb(line: string): string {
  const [key, timestamp, url, mime, status, ...rest] = line.split(' ');
  return [keyForPywb(key, asText(url)), timestamp, url, mime, status === '0' ? '-' : status, ...rest].join(' ');
}

function cdxjForPywb(line: string): string {
  const keyEnd = line.indexOf(' ');
  const { url } = JSON.parse(asText(line.slice(line.indexOf(' ', keyEnd + 1))));
  return (
    keyForPywb(line.slice(0, keyEnd), url) +
    line.slice(keyEnd).replace(',"status":"0"', '').replace(',"redirecturl":', ',"redirect":')
  );
}
