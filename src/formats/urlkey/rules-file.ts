import { messageOf, quote, SpinifexError } from '../../base/errors.ts';
import { yaml } from '../../base/lazy-package.ts';
import { compileJavaPattern, type JavaPattern } from '../java-regex/java-pattern.ts';

/** One rule of a rules file, with its shorthands written out. */
export interface FuzzyRule {
  readonly prefixes: readonly string[];
  readonly source: string;
  readonly pattern: JavaPattern;
  /** Whether to keep every whole match instead of the first match's groups. */
  readonly findAll: boolean;
  /** The key is kept up to and including this. Undefined for `type: domain`, which keeps only the prefix. */
  readonly keepThrough: string | undefined;
}

type Mapping = Readonly<Record<string, unknown>>;

/** Reads the `fuzzy_lookup` rules of a file in the format of pywb's rules.yaml. */
export function readRulesFile(yamlText: string): { rules: FuzzyRule[]; warnings: string[] } {
  const rules: FuzzyRule[] = [];
  const warnings: string[] = [];
  for (const [index, entry] of entriesOf(yamlText).entries()) {
    const name = nameOf(entry, index);
    try {
      const rule = readRule(entry, (warning) => warnings.push(`${name}: ${warning}`));
      if (rule) rules.push(rule);
    } catch (error) {
      throw new SpinifexError('bad-setting', `${name}: ${messageOf(error)}`, { cause: error });
    }
  }
  return { rules, warnings };
}

function entriesOf(yamlText: string): unknown[] {
  let document: unknown;
  try {
    document = yaml().parse(yamlText, { logLevel: 'error' });
  } catch (error) {
    const [summary] = messageOf(error).split(/:?\n/);
    throw new SpinifexError('bad-setting', `Fuzzy rules are not valid YAML: ${summary}`, { cause: error });
  }
  if (isMapping(document) && Array.isArray(document.rules)) return document.rules;
  throw new SpinifexError('bad-setting', 'Fuzzy rules need a top-level list named "rules"');
}

function nameOf(entry: unknown, index: number): string {
  const [prefix] = isMapping(entry) ? [entry.url_prefix].flat() : [];
  return `Fuzzy rule ${index + 1}${typeof prefix === 'string' ? ` (${quote(prefix)})` : ''}`;
}

/** Undefined for an entry that changes no key. */
function readRule(entry: unknown, warn: (warning: string) => void): FuzzyRule | undefined {
  if (!isMapping(entry)) throw new Error('a rule must be a mapping with url_prefix and fuzzy_lookup');
  if (entry.fuzzy_lookup === undefined) return undefined;
  let prefixes = texts([entry.url_prefix].flat(), 'url_prefix must be a string or a list of strings');
  const lookup = isMapping(entry.fuzzy_lookup) ? entry.fuzzy_lookup : { match: entry.fuzzy_lookup };
  const { match, replace = '?', find_all: findAll = false, type } = lookup;
  if (typeof replace !== 'string') throw new Error('replace must be a string');
  if (typeof findAll !== 'boolean') throw new Error('find_all must be true or false');
  if (lookup.re_type !== undefined) warn('re_type is ignored, as it is by OutbackCDX');
  if (type !== undefined && type !== 'domain')
    warn(`type ${quote(String(type))} is ignored: only domain has an effect`);
  const source = patternSource(match);
  const pattern = searchablePattern(source);
  // pywb tries its catch-all only after a miss. In an index it would rewrite every key.
  if (prefixes.includes('') && pattern.find('') !== undefined) {
    warn('its empty prefix is skipped, because the rule would rewrite every key');
    prefixes = prefixes.filter((prefix) => prefix !== '');
  }
  const keepThrough = type === 'domain' ? undefined : replace;
  return prefixes.length === 0 ? undefined : { prefixes, source, pattern, findAll, keepThrough };
}

function patternSource(match: unknown): string {
  if (typeof match === 'string') return match;
  if (Array.isArray(match)) return parametersPattern(match);
  if (!isMapping(match) || (match.regex === undefined && match.args === undefined)) {
    throw new Error('fuzzy_lookup needs a match: a pattern, a list of parameter names, or regex and args');
  }
  const { regex = '', args = [] } = match;
  if (typeof regex !== 'string') throw new Error('regex must be a string');
  return regex + parametersPattern(args);
}

/** Captures each named parameter. The names are sorted because a key's parameters are. */
function parametersPattern(names: unknown): string {
  return texts(names, 'parameter names must be a list of strings')
    .toSorted()
    .map((name) => `[?&](${name.replace(/\W/gu, '\\$&')}=[^&]+)`)
    .join('.*');
}

function searchablePattern(source: string): JavaPattern {
  try {
    const pattern = compileJavaPattern(source);
    // Some patterns are refused only when first searched with, which must not wait for a load.
    pattern.find('');
    return pattern;
  } catch (error) {
    throw new Error(`bad pattern ${quote(source)}: ${messageOf(error)}`, { cause: error });
  }
}

function texts(value: unknown, problem: string): string[] {
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return value;
  throw new Error(problem);
}

function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
