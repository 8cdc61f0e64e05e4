import { Canonicaliser } from './urlkey/canonicaliser.ts';

const withoutFuzzyRules = new Canonicaliser();

/**
 * The key that a URL's captures are stored under, on a server without fuzzy rules.
 *
 * @example
 * urlKey('https://www.Example.org/News/?b=2&a=1'); // 'org,example)/news?a=1&b=2'
 */
export function urlKey(url: string): string {
  return withoutFuzzyRules.keyOf(url);
}
