import { secondsOf } from '../../base/timestamp.ts';
import type { Viewing } from '../../formats/rules/criteria.ts';
import { formsOf, hostAndPathOf } from '../../formats/rules/patterns.ts';
import type { Candidates, RuleBook } from '../../formats/rules/rule-book.ts';
import { urlOfKey } from '../../formats/urlkey/pywb-key.ts';
import { METHOD_PARAMETER } from '../../formats/urlkey/request-key.ts';
import type { StoredCapture } from '../../storage/captures/stored-capture.ts';
import type { Collection } from '../collection.ts';

/** Takes a slice, and gives the captures that may be seen. */
export type VisibilityFilter = (captures: StoredCapture[]) => Promise<StoredCapture[]>;

/** Hides the captures of withdrawn files, and at an access point those that its rules block. */
export function visibilityFilterOf(
  collection: Collection,
  accessPoint: string | undefined,
  askedKey: string,
): VisibilityFilter {
  // Both are asked for again for each slice, so that a takedown also stops a scan that is under way.
  return async (scanned) => {
    const withdrawn = await collection.files.withdrawn();
    const captures = withdrawn.size > 0 ? scanned.filter(({ fileId }) => !withdrawn.has(fileId)) : scanned;
    if (accessPoint === undefined) return captures;
    const book = await collection.rules.book();
    if (book.rules.size === 0) return captures;
    return new Judge(book, accessPoint, collection.store.traits.movesAliasedCaptures).keepAllowed(captures, askedKey);
  };
}

class Judge {
  readonly #book: RuleBook;
  readonly #accessPoint: string;
  /** Whether an aliased capture is stored under its target's key, as OutbackCDX has it. */
  readonly #areAliasesMoved: boolean;
  readonly #now = Date.now();
  #url: string | undefined;
  #urlKey: string | undefined;
  #rules: Candidates = { specific: [], universal: [] };

  constructor(book: RuleBook, accessPoint: string, areAliasesMoved: boolean) {
    this.#areAliasesMoved = areAliasesMoved;
    this.#book = book;
    this.#accessPoint = accessPoint;
  }

  keepAllowed(captures: readonly StoredCapture[], askedKey: string): StoredCapture[] {
    return captures.filter((capture) => {
      if (!this.#allows(capture)) return false;
      if (capture.listedUnder === undefined) return !this.#areAliasesMoved || this.#allowsAs(capture.urlKey, capture);
      // An alias must not answer for a blocked URL, nor name one.
      if (!this.#allowsAs(capture.listedUnder, capture)) capture.listedUnder = askedKey;
      return this.#allowsAs(askedKey, capture);
    });
  }

  #allows(capture: StoredCapture): boolean {
    const { url, urlKey } = capture;
    if (url !== this.#url || urlKey !== this.#urlKey) {
      // Only the key has the request of a POST capture.
      this.#rules = this.#book.rulesFor([
        ...(urlKey.includes(METHOD_PARAMETER) ? [hostAndPathOf(urlKey)] : []),
        ...formsOf(url),
      ]);
      this.#url = url;
      this.#urlKey = urlKey;
    }
    if (!this.#decide(this.#rules, url, capture)) return false;
    return !hasLostLetters(url, urlKey) || this.#allowsAs(urlKey, capture);
  }

  #allowsAs(urlKey: string, capture: StoredCapture): boolean {
    const form = hostAndPathOf(urlKey);
    if (!form.site || urlKey.includes(METHOD_PARAMETER)) return true;
    return this.#decide(this.#book.rulesFor([form]), urlOfKey(urlKey), capture);
  }

  #decide(rules: Candidates, url: string, capture: StoredCapture): boolean {
    return this.#book.decide(rules, viewingOf(capture, url, this.#now), this.#accessPoint).allowed;
  }
}

/** OutbackCDX stored a question mark for each letter beyond ASCII, and only the key still has those letters. */
function hasLostLetters(url: string, urlKey: string): boolean {
  if (!url.includes('?')) return false;
  const keyHasLetters = /%[c-f].%[89ab]/.test(urlKey);
  return keyHasLetters && !/[^ -~]|%[c-f]/i.test(url);
}

export function viewingOf(capture: StoredCapture, url: string, accessedAt: number): Viewing {
  return {
    url,
    capturedAt: secondsOf(capture.timestamp) * 1000,
    accessedAt,
    robotflags: capture.robotflags,
  };
}
