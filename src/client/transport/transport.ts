/** What can be sent. A stream is read once, and never held whole in memory. */
export type Upload = string | Uint8Array | Blob | ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>;

export interface HttpRequest {
  readonly method: string;
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Upload;
  readonly signal?: AbortSignal;
  /** Is told how many bytes of the body have gone so far. */
  readonly onProgress?: (bytes: number) => void;
}

export interface HttpReply {
  readonly status: number;
  readonly statusText: string;
  header(name: string): string | undefined;
  /** Fails if the answer is cut short. Leaving it early ends the request. */
  readonly body: AsyncIterable<Uint8Array>;
}

/** Fails with the body's own error if that cannot be read, and otherwise with a `ClientError`. */
export type Transport = (request: HttpRequest) => Promise<HttpReply>;

/** Safari cannot iterate over a stream by itself. */
export async function* chunksOf(
  stream: ReadableStream<Uint8Array> | AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  if (!('getReader' in stream)) return yield* stream;
  const reader = stream.getReader();
  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) yield read.value;
  } finally {
    await reader.cancel().catch(() => {});
  }
}
