import { quote, SpinifexError } from '../errors.ts';
import { checkLoops, checkSupported, expandedSize, needsBacktracking } from './analysis.ts';
import {
  backtrackingSearcher,
  backtrackingTester,
  linearSearcher,
  linearTester,
  type Match,
  type Searcher,
  type Tester,
} from './engines.ts';
import { parse } from './parser.ts';
import { TIME_LIMIT_MS, withinTimeLimit } from './time-limit.ts';
import { nodesOf, refusal, type Tree } from './tree.ts';

/**
 * A regular expression with Java's syntax and meaning. A call that needs more than about 100 ms throws a
 * SpinifexError with the code `too-costly`.
 */
export interface JavaPattern {
  /** For each value, whether all of it matches, as in Java's `matches()`. */
  matchEach(values: readonly string[]): boolean[];
  /**
   * The first match, then its groups. Throws SyntaxError for the few patterns that can be tested but whose groups
   * would differ from Java's; `find('')` shows that in advance.
   */
  find(text: string): (string | undefined)[] | undefined;
  /** Every whole match. Refuses the same patterns as `find`. */
  findAll(text: string): string[];
}

const LONGEST_PATTERN = 32_768;
const LARGEST_EXPANSION = 50_000;
const CACHED_PATTERNS = 16;

/** Characters times pattern size that the linear engine gets through in some 20 ms at its worst. */
const UNWATCHED_STEPS = 100_000;
const UNWATCHED_MS = 10;

const cache = new Map<string, JavaPattern>();

/** Throws SyntaxError for a pattern that Java refuses, that is too large or that we cannot match as Java does. */
export function compileJavaPattern(source: string): JavaPattern {
  const pattern = cache.get(source) ?? compile(source);
  // A Map keeps insertion order, so the first key is the one unused for longest.
  cache.delete(source);
  cache.set(source, pattern);
  if (cache.size > CACHED_PATTERNS) cache.delete(cache.keys().next().value ?? '');
  return pattern;
}

function compile(source: string): JavaPattern {
  if (source.length > LONGEST_PATTERN)
    throw refusal(`Pattern longer than ${LONGEST_PATTERN} characters`, LONGEST_PATTERN);
  return compileStep(() => new CompiledPattern(source));
}

function compileStep<T>(step: () => T): T {
  const done = withinTimeLimit(step);
  if (!done) throw new SyntaxError('Pattern too complex to compile in time');
  return done.value;
}

class CompiledPattern implements JavaPattern {
  readonly #source: string;
  readonly #tree: Tree;
  readonly #size: number;
  /** Finds something in the texts that the linear engine cannot take. */
  readonly #needsBacktracking: RegExp | undefined;
  #linear: { test?: Tester; search?: Searcher } = {};
  readonly #backtracking: { test?: Tester; search?: Searcher } = {};

  constructor(source: string) {
    this.#source = source;
    this.#tree = parse(source);
    this.#size = expandedSize(this.#tree) + 1;
    if (this.#size > LARGEST_EXPANSION) throw new SyntaxError('Pattern too large');
    checkSupported(this.#tree);
    checkLoops(this.#tree);
    const exceptions = new Set(nodesOf(this.#tree).flatMap((node) => (node.kind === 'anchor' && node.unless) || []));
    if (needsBacktracking(this.#tree)) this.#needsBacktracking = /^/;
    else if (exceptions.size > 0) this.#needsBacktracking = new RegExp([...exceptions].join('|'));
  }

  matchEach(values: readonly string[]): boolean[] {
    const results: boolean[] = [];
    const test = this.#linear.test;
    const deadline = performance.now() + UNWATCHED_MS;
    let steps = 0;
    for (const value of values) {
      const cost = (value.length + 1) * this.#size;
      if (!test || cost > UNWATCHED_STEPS || this.#needsBacktracking?.test(value)) break;
      steps += cost;
      if (steps > UNWATCHED_STEPS) {
        if (performance.now() > deadline) break;
        steps = cost;
      }
      results.push(test(value));
    }
    if (results.length === values.length) return results;
    return this.#watched(() => {
      while (results.length < values.length) results.push(this.#test(values[results.length]));
      return results;
    });
  }

  find(text: string): Match | undefined {
    return this.#search(text, 1)[0];
  }

  findAll(text: string): string[] {
    return this.#search(text, Infinity).map(([whole]) => whole ?? '');
  }

  #test(value: string): boolean {
    if (this.#needsBacktracking?.test(value)) {
      this.#backtracking.test ??= backtrackingTester(this.#tree);
      return this.#backtracking.test(value);
    }
    this.#linear.test ??= linearTester(this.#tree, Math.min(2 ** 18 + 1024 * this.#size, 2 ** 23));
    return this.#linear.test(value);
  }

  #search(text: string, most: number): Match[] {
    if (this.#needsBacktracking?.test(text)) {
      return this.#watched(() => {
        this.#backtracking.search ??= backtrackingSearcher(this.#tree);
        return this.#backtracking.search(text, most);
      });
    }
    const cost = (text.length + 1) * this.#size * Math.min(most, text.length + 1);
    if (this.#linear.search && cost <= UNWATCHED_STEPS) return this.#linear.search(text, most);
    return this.#watched(() => {
      this.#linear.search ??= linearSearcher(this.#tree);
      return this.#linear.search(text, most);
    });
  }

  #watched<T>(work: () => T): T {
    const done = withinTimeLimit(work, () => {
      this.#linear = {};
    });
    if (done) return done.value;
    throw new SpinifexError(
      'too-costly',
      `The pattern ${quote(this.#source)} needs more than ${TIME_LIMIT_MS} ms or too much stack for these values. ` +
        'Simplify it: avoid nested repetition, large counts, lookaround and backreferences.',
    );
  }
}
