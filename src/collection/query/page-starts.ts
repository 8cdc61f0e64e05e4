import type { Position } from './query.ts';

const MOST_REMEMBERED = 1000;
const REMEMBERED_MS = 10 * 60_000;
const LONGEST_ID = 4096;

/** Where the numbered pages begin that clients are likely to ask for next, so that a listing is not read anew for each. */
export class PageStarts {
  readonly #starts = new Map<string, { position: Position; until: number }>();

  get(listingId: string, page: number): Position | undefined {
    const start = this.#starts.get(`${page} ${listingId}`);
    return start && start.until > Date.now() ? start.position : undefined;
  }

  set(listingId: string, page: number, position: Position): void {
    if (listingId.length >= LONGEST_ID) return;
    if (this.#starts.size > MOST_REMEMBERED) this.#starts.clear();
    this.#starts.set(`${page} ${listingId}`, { position, until: Date.now() + REMEMBERED_MS });
  }
}
