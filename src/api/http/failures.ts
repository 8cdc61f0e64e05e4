import type { ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import { type ErrorCode, hasCode, noticePassingFault, SpinifexError } from '../../base/errors.ts';
import { TEXT } from '../output/answer.ts';
import { resetConnection } from './connections.ts';
import { discardBody } from './request-body.ts';
import { ALLOW_ANY_ORIGIN } from './response-body.ts';

const STATUSES: Record<ErrorCode, number> = {
  'bad-parameter': 400,
  'bad-line': 400,
  'bad-body': 400,
  'too-costly': 400,
  abandoned: 400,
  'bad-token': 401,
  forbidden: 403,
  'not-found': 404,
  incompatible: 409,
  gone: 410,
  'too-large': 413,
  'bad-setting': 500,
  corrupt: 500,
  unsupported: 501,
  'bad-gateway': 502,
  damaged: 503,
  'in-use': 503,
  unavailable: 503,
  'disk-full': 507,
};

/** The one place where a failure becomes an answer. Only our own errors show their message. */
export async function sendFailure(thrown: unknown, response: ServerResponse, log: Logger): Promise<void> {
  const error = noticePassingFault(thrown);
  const request = response.req;
  const known = error instanceof SpinifexError ? error : undefined;
  const status = known ? STATUSES[known.code] : 500;
  // A collection's state is logged when it changes, and not for each request that it refuses.
  const isRoutine = hasCode(error, 'abandoned', 'unsupported') || (status === 503 && !known?.cause);
  if (!isRoutine && (status >= 500 || response.headersSent)) {
    log.error({ err: error, method: request.method, url: request.url?.slice(0, 1000) }, 'A request failed');
  }
  if (response.headersSent || response.destroyed) {
    if (response.socket) resetConnection(response.socket);
    response.destroy();
    return;
  }
  const message = Buffer.from(`${known?.message ?? 'Spinifex failed. Its log has the cause'}\n`);
  const headers = { ...ALLOW_ANY_ORIGIN, 'content-type': TEXT, 'content-length': message.length };
  if (status === 401) response.setHeader('www-authenticate', 'Bearer error="invalid_token"');
  response.writeHead(status, { ...headers, 'x-content-type-options': 'nosniff' }).write(message);
  // Closing on a client that is still sending would reset the connection, and it would never read why.
  if (!request.complete) await discardBody(request);
  response.end();
}
