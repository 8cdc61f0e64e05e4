import { badBody } from '../base/errors.ts';
import { indexFile } from './warc/index-lines.ts';

export interface IndexWarcOptions {
  /** Names the file by its path from this folder, and not by its name alone. */
  readonly relativeTo?: string;
  /** Is told of each flaw that indexing can go on past. Without it, the first one throws. */
  onFlaw?(message: string): void;
}

/**
 * Gives the CDXJ lines of a WARC, ARC or WACZ file, each with its line end, as `spinifex index` writes them.
 * At a damaged record it throws, having given the lines before it.
 *
 * @example
 * for await (const line of indexWarc('crawl.warc.gz')) process.stdout.write(line);
 */
export async function* indexWarc(
  path: string,
  { relativeTo, onFlaw = refuseFlaw }: IndexWarcOptions = {},
): AsyncGenerator<string> {
  for await (const lines of indexFile(path, 'cdxj', { relativeTo }, { onRead() {}, onFlaw }))
    yield* lines.toString().match(/[^\n]*\n/g) ?? [];
}

function refuseFlaw(message: string): never {
  throw badBody(message);
}
