import { ClientError } from '../client-error.ts';
import { chunksOf, type HttpReply, type HttpRequest, type Upload } from './transport.ts';

/** As much of XMLHttpRequest as is used. The project is compiled without a browser's types. */
interface Uploader {
  readonly status: number;
  readonly statusText: string;
  readonly responseText: string;
  readonly upload: { onprogress: (event: { readonly loaded: number }) => void };
  onloadend: () => void;
  open(method: string, url: string): void;
  setRequestHeader(name: string, value: string): void;
  getResponseHeader(name: string): string | null;
  send(body: string | Blob): void;
  abort(): void;
}

declare const XMLHttpRequest: (new () => Uploader) | undefined;

export async function sendFromBrowser(request: HttpRequest): Promise<HttpReply> {
  const { method, url, headers, signal, onProgress } = request;
  const body = request.body === undefined ? undefined : await wholeBody(request.body);
  if (body !== undefined && onProgress && typeof XMLHttpRequest !== 'undefined')
    return sendWithProgress(new XMLHttpRequest(), request, body);
  const response = await fetch(url, { method, headers, body, signal }).catch((error) => {
    throw unreachable(error);
  });
  return {
    status: response.status,
    statusText: response.statusText,
    header: (name) => response.headers.get(name) ?? undefined,
    body: chunksOf(response.body ?? new Blob([]).stream()),
  };
}

/** A browser does not tell a page why a request failed. */
function unreachable(cause?: unknown): ClientError {
  return new ClientError('The server cannot be reached.', { status: 0, code: 'unreachable', cause });
}

/** No browser streams a request over HTTP/1.1. A stream becomes a blob, which a browser keeps on disk if it is large. */
async function wholeBody(upload: Upload): Promise<string | Blob> {
  if (typeof upload === 'string' || upload instanceof Blob) return upload;
  if (upload instanceof Uint8Array) return blobOf(upload);
  const parts: Blob[] = [];
  for await (const chunk of chunksOf(upload)) parts.push(blobOf(chunk));
  return new Blob(parts);
}

/** A blob cannot be made of shared memory, so the bytes are copied first. */
function blobOf(bytes: Uint8Array): Blob {
  return new Blob([new Uint8Array(bytes)]);
}

/** Only XMLHttpRequest tells how much of an upload has gone. */
async function sendWithProgress(uploader: Uploader, request: HttpRequest, body: string | Blob): Promise<HttpReply> {
  const { method, url, headers, signal, onProgress } = request;
  signal?.throwIfAborted();
  uploader.open(method, url);
  for (const [name, value] of Object.entries(headers)) uploader.setRequestHeader(name, value);
  uploader.upload.onprogress = ({ loaded }) => onProgress?.(loaded);
  const abort = (): void => uploader.abort();
  signal?.addEventListener('abort', abort);
  await new Promise<void>((resolve) => {
    uploader.onloadend = resolve;
    uploader.send(body);
  });
  signal?.removeEventListener('abort', abort);
  if (uploader.status === 0) throw unreachable();
  return {
    status: uploader.status,
    statusText: uploader.statusText,
    header: (name) => uploader.getResponseHeader(name) ?? undefined,
    body: chunksOf(new Blob([uploader.responseText]).stream()),
  };
}
