import type { StoredCapture } from '../../storage/captures/stored-capture.ts';

/** The captures of one URL key. */
export interface UrlSummary {
  readonly first: StoredCapture;
  last: StoredCapture;
  captures: number;
  /** How many runs of one digest they make. */
  versions: number;
}

export async function* urlSummaries(slices: AsyncIterable<readonly StoredCapture[]>): AsyncGenerator<UrlSummary[]> {
  let current: UrlSummary | undefined;
  for await (const captures of slices) {
    const finished: UrlSummary[] = [];
    for (const capture of captures) {
      if (current && capture.hasUrlKeyOf(current.last)) {
        current.captures++;
        if (capture.digest !== current.last.digest) current.versions++;
        current.last = capture;
      } else {
        if (current) finished.push(current);
        current = { first: capture, last: capture, captures: 1, versions: 1 };
      }
    }
    yield finished;
  }
  if (current) yield [current];
}
