import type { IncomingMessage } from 'node:http';
import { SpinifexError } from '../errors.ts';

/** A request's body. Stopping early leaves the connection open, so that the reason can be sent. */
export async function* chunksOf(request: IncomingMessage): AsyncGenerator<Buffer> {
  try {
    yield* request.iterator({ destroyOnReturn: false });
  } catch (cause) {
    throw new SpinifexError('abandoned', 'The upload was cut short', { cause });
  }
}
