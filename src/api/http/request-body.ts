import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream/promises';
import { escapeInvalidUtf8 } from '../../base/bytes/utf8.ts';
import { badBody, messageOf, SpinifexError } from '../../base/errors.ts';
import { plainText } from '../../formats/cdx/plain-text.ts';

/** A request's body. Stopping early leaves the connection open, so that the reason can be sent. */
export async function* chunksOf(request: IncomingMessage): AsyncGenerator<Buffer> {
  try {
    yield* request.iterator({ destroyOnReturn: false });
  } catch (cause) {
    throw new SpinifexError('abandoned', 'The upload was cut short', { cause });
  }
}

/** Reads what is left of a body. `resume()` would do nothing while a reader that gave up is still attached. */
export async function discardBody(request: IncomingMessage): Promise<void> {
  const discard = (): void => {
    while (request.read() !== null);
  };
  request.on('readable', discard);
  discard();
  await finished(request).catch(() => {});
}

/** Enough for 200,000 rules. */
const LARGEST_DOCUMENT = 128 * 1024 * 1024;

/** A body that is read whole, however it was saved. */
export async function textOf(
  request: IncomingMessage,
  limit = LARGEST_DOCUMENT,
  notUtf8: 'refuse' | 'escape' = 'refuse',
): Promise<string> {
  const tooLarge = new SpinifexError('too-large', `The body is larger than the limit of ${limit / 2 ** 20} MiB`);
  if (Number(request.headers['content-length']) > limit) throw tooLarge;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of await plainText(chunksOf(request))) {
    size += chunk.length;
    if (size > limit) throw tooLarge;
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  // A pattern with a letter in another encoding would be accepted, and cover nothing.
  if (notUtf8 === 'refuse' && !isUtf8(bytes)) throw badBody('The body is not UTF-8. Save it in that encoding');
  return escapeInvalidUtf8(bytes)
    .toString()
    .replace(/^\ufeff/, '');
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw badBody(`The body is not valid JSON: ${messageOf(cause).replace(/\p{Cc}/gu, ' ')}`);
  }
}
