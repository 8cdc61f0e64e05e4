import { type Key, type KeyRange, startingWith } from '../../storage/store.ts';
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

export function narrowed<Range extends KeyRange>(range: Range, to: KeyRange | undefined): Range {
  if (!to) return range;
  const ascending = (bound: 'from' | 'below'): Key[] =>
    [range[bound], to[bound]].filter((key) => key !== undefined).sort();
  return { ...range, from: ascending('from').at(-1), below: ascending('below')[0] };
}
