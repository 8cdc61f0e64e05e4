import { URL_KEY_HEAD } from '../../storage/captures/capture-key.ts';
import { type Key, type KeyRange, startingWith, successor } from '../../storage/store.ts';
import type { MatchType } from './query.ts';

const ADDRESS = /^\d{1,3}(?:\.\d{1,3}){3}(?=:|$)/;

/** The URL keys that a match other than an exact one covers: those in a range that `admits`, if present, allows. */
export function urlKeyRange(
  urlKey: string,
  matchType: Exclude<MatchType, 'exact'>,
): KeyRange & { admits?: (key: string) => boolean } {
  if (matchType === 'prefix') return startingWith(urlKey);
  if (matchType === 'range') return { from: urlKey || undefined };
  const host = hostOf(urlKey);
  const [address] = ADDRESS.exec(host) ?? [];
  if (matchType === 'host')
    return startingWith(address ? `${host}/` : `${host})${/^\)(:\d+)/.exec(urlKey.slice(host.length))?.[1] ?? ''}/`);
  if (!address) return { from: host || undefined, below: `${host}-` };
  // An address has no closing bracket, so longer addresses lie between its paths and its ports.
  return { from: `${address}/`, below: `${address};`, admits: (key) => '/:'.includes(key[address.length]) };
}

/** The part of a URL key before its path and its closing bracket. */
export function hostOf(urlKey: string): string {
  return /^[^)/]*/.exec(urlKey)?.[0] ?? '';
}

/** Whether a bound is longer than a store's keys can tell, so that captures must be checked one by one. */
export function isTooFine({ from = '', below = '' }: KeyRange): boolean {
  return Math.max(from.length, below.length) > URL_KEY_HEAD;
}

/** The range of a store's keys that holds a range of URL keys. */
export function storedRange({ from, below }: KeyRange): KeyRange {
  const long = below !== undefined && below.length > URL_KEY_HEAD;
  return { from: from?.slice(0, URL_KEY_HEAD), below: long ? startingWith(below.slice(0, URL_KEY_HEAD)).below : below };
}

export function narrowed<Range extends KeyRange>(range: Range, to: KeyRange | undefined): Range {
  if (!to) return range;
  const ascending = (bound: 'from' | 'below'): Key[] =>
    [range[bound], to[bound]].filter((key) => key !== undefined).sort();
  return { ...range, from: ascending('from').at(-1), below: ascending('below')[0] };
}

/** What is left of a scan when it has come to `key`. */
export function restFrom(range: KeyRange, key: Key): KeyRange {
  if (!range.reverse) return { ...range, from: key > (range.from ?? '') ? key : range.from };
  return { ...range, below: range.below === undefined || key < range.below ? successor(key) : range.below };
}
