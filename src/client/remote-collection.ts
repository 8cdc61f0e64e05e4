import { once } from 'node:events';
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { messageOf, quote, SpinifexError } from '../base/errors.ts';

/** A server's answer other than a success. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(`${status} ${message}`);
    this.status = status;
  }
}

export interface Sending {
  readonly body?: AsyncIterable<Uint8Array>;
  readonly signal?: AbortSignal;
  /** Gives up on a server that is silent for this long. */
  readonly idleSeconds?: number;
}

const LONGEST_REFUSAL = 1000;

/** Takes a URL, or a host and port without the scheme. */
function parseAddress(address: string): URL | undefined {
  const text = /^[\w.-]+:\d+(?:\/|$)/.test(address) ? `http://${address}` : address;
  const url = /^https?:/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  return url?.search ? undefined : url;
}

function badAddress(address: string, wanted: string): SpinifexError {
  return new SpinifexError('bad-setting', `${quote(address.replace(/\/\/[^/]*@/, '//'))} is not ${wanted}`);
}

/** A server, ours or OutbackCDX, or a part of one. */
export class RemoteServer {
  /** Without any user or password, so that it can be logged. */
  readonly url: string;
  readonly #headers: Record<string, string> = {};

  constructor(address: string, token?: string) {
    const url = parseAddress(address);
    if (!url) throw badAddress(address, "a server's URL, such as http://localhost:8080");
    this.url = url.origin + url.pathname.replace(/\/+$/, '');
    const credentials = `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
    if (token) this.#headers.authorization = `Bearer ${token.trim()}`;
    else if (url.username) this.#headers.authorization = `Basic ${Buffer.from(credentials).toString('base64')}`;
  }

  /** Sends a request to a path below the URL. Reading a body that was cut short fails. */
  async send(method: string, path: string, { body, signal, idleSeconds = 0 }: Sending = {}): Promise<IncomingMessage> {
    const open = this.url.startsWith('https:') ? secureRequest : plainRequest;
    const request = open(this.url + path, { method, headers: this.#headers, signal, timeout: idleSeconds * 1000 });
    request.on('timeout', () => idleSeconds > 0 && request.destroy(new Error(`No answer for ${idleSeconds} seconds`)));
    // Once the answer has begun, its stream reports the failure.
    request.on('error', () => {});
    const answered = once(request, 'response') as Promise<[IncomingMessage]>;
    const sent = body ? pipeline(Readable.from(body, { objectMode: false }), request) : Promise.resolve(request.end());
    // A body that fails also fails the request, but its own reason is the one to give.
    const [response] = await Promise.race([answered.catch(() => sent.then(() => answered)), sent.then(() => answered)]);
    if ((response.statusCode ?? 0) < 300) return response;
    const reason = await firstLine(response);
    request.destroy();
    throw new Refusal(response.statusCode ?? 0, reason);
  }
}

export class RemoteCollection extends RemoteServer {
  readonly name: string;

  constructor(address: string, token?: string) {
    if (!/[^/]/.test(parseAddress(address)?.pathname ?? ''))
      throw badAddress(address, "a collection's URL, such as http://localhost:8080/demo");
    super(address, token);
    this.name = this.url.slice(this.url.lastIndexOf('/') + 1);
  }
}

/** The server may keep its answer open until the upload ends, so this does not wait for the end. */
async function firstLine(response: IncomingMessage): Promise<string> {
  let text = '';
  for await (const chunk of response) {
    text += chunk;
    if (text.includes('\n') || text.length > LONGEST_REFUSAL) break;
  }
  return (
    text
      .split('\n')[0]
      .slice(0, LONGEST_REFUSAL)
      .replace(/\p{Cc}/gu, ' ') || String(response.statusMessage)
  );
}

/** Node reports a refused connection to a name with several addresses as an error with no message. */
export function reasonOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}
