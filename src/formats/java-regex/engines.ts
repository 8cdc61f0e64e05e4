import { RE2JS } from 're2js';
import { checkSearchable, groupsIn } from './analysis.ts';
import { print } from './printer.ts';
import type { Tree } from './tree.ts';

/** The whole match, then each group. */
export type Match = (string | undefined)[];

/** Whether the whole of a value matches. */
export type Tester = (value: string) => boolean;

/** The first matches in a text, up to a number. */
export type Searcher = (text: string, most: number) => Match[];

export function linearTester(tree: Tree, size: number): Tester {
  const program = RE2JS.compile(print(tree, { backtracking: false, searching: false }));
  // re2js has no option for this, and would let the states of every pattern grow to 8 MiB.
  const { dfa } = program.re2();
  dfa.stateBudget = dfa.memBudget = Math.min(2 ** 18 + 1024 * size, 2 ** 22);
  return (value) => program.testExact(value);
}

export function linearSearcher(tree: Tree): Searcher {
  checkSearchable(tree, false);
  const program = RE2JS.compile(print(tree, { backtracking: false, searching: true }));
  const numbers = [0, ...groupsIn(tree)];
  return (text, most) => {
    const matcher = program.matcher(text);
    const matches: Match[] = [];
    while (matches.length < most && matcher.find()) matches.push(numbers.map((n) => matcher.group(n) ?? undefined));
    return matches;
  };
}

export function backtrackingTester(tree: Tree): Tester {
  const program = new RegExp(`^(?:${print(tree, { backtracking: true, searching: false })})$`, 'u');
  return (value) => program.test(value);
}

export function backtrackingSearcher(tree: Tree): Searcher {
  checkSearchable(tree, true);
  const program = new RegExp(print(tree, { backtracking: true, searching: true }), 'gu');
  const names = groupsIn(tree).map((number) => `g${number}`);
  return (text, most) => {
    const matches: Match[] = [];
    for (const match of text.matchAll(program)) {
      matches.push([match[0], ...names.map((name) => match.groups?.[name])]);
      if (matches.length === most) break;
    }
    return matches;
  };
}
