import { createHash } from 'node:crypto';
import { type FuzzyRule, readRulesFile } from './rules-file.ts';

/** A trie of the rules' prefixes, indexed by byte. */
interface PrefixNode {
  endsPrefix: boolean;
  readonly next: (PrefixNode | undefined)[];
}

/** Rules that give one key to URLs that differ only in parts that do not matter, such as cache busters. */
export class FuzzyRules {
  static readonly NONE = new FuzzyRules([], []);

  /** A hash of whatever in the rules affects keys, or '' if nothing does. Collections store it. */
  readonly fingerprint: string;
  /** The parts of the file that are not followed, for the operator. */
  readonly warnings: readonly string[];
  readonly #rules: readonly FuzzyRule[];
  readonly #prefixes: PrefixNode;

  private constructor(rules: readonly FuzzyRule[], warnings: readonly string[]) {
    this.fingerprint = fingerprintOf(rules);
    this.warnings = warnings;
    this.#rules = rules;
    this.#prefixes = trieOf(rules.flatMap((rule) => rule.prefixes));
  }

  /** Reads the format of pywb's rules.yaml. Throws a SpinifexError with the code `bad-setting`. */
  static parse(yamlText: string | undefined): FuzzyRules {
    if (yamlText === undefined) return FuzzyRules.NONE;
    const { rules, warnings } = readRulesFile(yamlText);
    return new FuzzyRules(rules, warnings);
  }

  /** Whether a key starts with any rule's prefix. Most do not, and then no string need be made for `apply`. */
  mayApply(key: Uint8Array, start: number, end: number): boolean {
    let node: PrefixNode | undefined = this.#prefixes;
    for (let at = start; node !== undefined && !node.endsPrefix && at < end; at++) node = node.next[key[at]];
    return node?.endsPrefix ?? false;
  }

  /** The key as the first rule that matches it rewrites it, or else unchanged. */
  apply(key: string): string {
    for (const rule of this.#rules) {
      const prefix = rule.prefixes.find((candidate) => key.startsWith(candidate));
      if (prefix === undefined) continue;
      const parts = capturedParts(rule, key);
      if (parts) return `fuzzy:${keptStartOf(key, prefix, rule.keepThrough)}${parts.join('&')}`;
    }
    return key;
  }
}

function capturedParts({ pattern, findAll }: FuzzyRule, key: string): string[] | undefined {
  if (findAll) {
    const matches = pattern.findAll(key);
    return matches.length > 0 ? matches : undefined;
  }
  const groups = pattern.find(key)?.slice(1);
  return groups?.filter((group) => group !== undefined);
}

function keptStartOf(key: string, prefix: string, keepThrough: string | undefined): string {
  if (keepThrough === undefined) return `${prefix}?`;
  const at = key.indexOf(keepThrough);
  return at < 0 ? `${key}?` : key.slice(0, at + keepThrough.length);
}

/** Persisted: a change to what is hashed makes every collection with fuzzy rules look stale. */
function fingerprintOf(rules: readonly FuzzyRule[]): string {
  if (rules.length === 0) return '';
  const effects = rules.map(({ prefixes, source, findAll, keepThrough }) => [prefixes, source, findAll, keepThrough]);
  return createHash('sha256').update(JSON.stringify(effects)).digest('hex').slice(0, 16);
}

function trieOf(prefixes: readonly string[]): PrefixNode {
  const root: PrefixNode = { endsPrefix: false, next: [] };
  for (const prefix of prefixes) {
    let node = root;
    for (const byte of Buffer.from(prefix)) {
      node.next[byte] ??= { endsPrefix: false, next: [] };
      node = node.next[byte];
    }
    node.endsPrefix = true;
  }
  return root;
}
