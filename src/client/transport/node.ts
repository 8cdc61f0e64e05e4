// Requests by Node's own HTTP client. Its fetch will not do: it gives up on a server that is silent for 300 seconds,
// as one is while it stores a large load, it keeps all of a streamed body in case of a redirect, and it refuses
// some ports. Node's modules are fetched at run time, so that a bundler for browsers finds no import of them.

import type { ClientRequest, IncomingMessage, RequestOptions } from 'node:http';
import { unreachable } from '../client-error.ts';
import { chunksOf, type HttpReply, type HttpRequest, type Upload } from './transport.ts';

export function openRequest(url: string, options: RequestOptions): ClientRequest {
  const { request } = url.startsWith('https:')
    ? process.getBuiltinModule('node:https')
    : process.getBuiltinModule('node:http');
  // Without this, the shared agent's time limit would apply.
  return request(url, { timeout: 0, ...options }).on('socket', (socket) => {
    socket.off('error', ignoreLateAbort).on('error', ignoreLateAbort);
  });
}

/**
 * An abort that comes after a whole answer has arrived fails the socket just as Node stops listening to it, and
 * would end the process.
 */
function ignoreLateAbort(): void {}

/** Sends a request's body, and waits for the start of the answer, which may come before the body has all gone. */
export function responseTo(request: ClientRequest, body?: AsyncIterable<Uint8Array>): Promise<IncomingMessage> {
  const { Readable, promises } = process.getBuiltinModule('node:stream');
  // The listener stays, since a failure after the answer has begun is for the answer's stream to report.
  const answered = new Promise<IncomingMessage>((resolve, reject) =>
    request.on('response', resolve).on('error', reject),
  );
  if (!body) {
    request.end();
    return answered;
  }
  const sent = promises.pipeline(Readable.from(body, { objectMode: false }), request).then(() => answered);
  // A body that fails also fails the request, but its own reason is the one to give.
  return Promise.race([answered.catch(() => sent), sent]);
}

export async function sendFromNode({
  method,
  url,
  headers,
  body,
  signal,
  onProgress,
}: HttpRequest): Promise<HttpReply> {
  let faultOfBody: { readonly error: unknown } | undefined;
  async function* counted(upload: Upload): AsyncGenerator<Uint8Array> {
    let sent = 0;
    for await (const chunk of noticingFault(upload)) {
      yield chunk;
      sent += chunk.length;
      onProgress?.(sent);
    }
  }
  // Apart from `counted`, into which Node throws the connection's failures too.
  async function* noticingFault(upload: Upload): AsyncGenerator<Uint8Array> {
    try {
      yield* piecesOf(upload);
    } catch (error) {
      faultOfBody = { error };
      throw error;
    }
  }

  const size = body === undefined ? undefined : sizeOf(body);
  const request = openRequest(url, {
    method,
    headers: size === undefined ? headers : { ...headers, 'content-length': size },
    signal,
  });
  const response = await responseTo(request, body === undefined ? undefined : counted(body)).catch((error) => {
    throw faultOfBody ? faultOfBody.error : unreachable(error);
  });
  async function* answer(): AsyncGenerator<Uint8Array> {
    try {
      yield* response;
    } finally {
      // The rest of a body that has been refused need not be sent.
      if (!request.writableEnded) request.destroy();
    }
  }
  return {
    status: response.statusCode ?? 0,
    statusText: response.statusMessage ?? '',
    header: (name) => response.headers[name]?.toString(),
    body: answer(),
  };
}

/** With a length, the server can refuse a load that is too large before any of it is sent. */
function sizeOf(upload: Upload): number | undefined {
  if (typeof upload === 'string' || upload instanceof Uint8Array) return Buffer.byteLength(upload);
  return upload instanceof Blob ? upload.size : undefined;
}

function piecesOf(upload: Upload): Iterable<Uint8Array> | AsyncIterable<Uint8Array> {
  if (typeof upload === 'string') return [Buffer.from(upload)];
  if (upload instanceof Uint8Array) return [upload];
  return chunksOf(upload instanceof Blob ? upload.stream() : upload);
}
