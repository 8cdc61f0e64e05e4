import { childrenOf, type Tree } from './tree.ts';

/** RE2 takes no larger count, nor nested counts with a larger product. */
const LARGEST_LINEAR_COUNT = 1000;

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function copiesOf(tree: Tree): number {
  return tree.kind === 'repeat' ? Math.max(1, tree.max === Infinity ? tree.min : tree.max) : 1;
}

/** The number of characters, classes and operators once every count is written out. */
export function expandedSize(tree: Tree): number {
  return (tree.kind === 'sequence' ? 0 : 1) + copiesOf(tree) * sum(childrenOf(tree).map(expandedSize));
}

export function needsBacktracking(tree: Tree, outerCopies = 1): boolean {
  const copies = outerCopies * copiesOf(tree);
  if (copies > LARGEST_LINEAR_COUNT || ['look', 'atomic', 'reference'].includes(tree.kind)) return true;
  return childrenOf(tree).some((child) => needsBacktracking(child, copies));
}

function isWordBoundary(tree: Tree): boolean {
  return tree.kind === 'anchor' && tree.linear.toLowerCase() === '\\b';
}

/** Roughly the microseconds that V8 needs to compile it, which no timeout can cut short. */
export function regExpWeight(tree: Tree, outerCopies = 1): number {
  // V8 unrolls small counts, to at most six copies in all.
  const copies = tree.kind === 'repeat' && tree.max > 1 ? Math.min(6, outerCopies * (copiesOf(tree) + 1)) : outerCopies;
  if (tree.kind === 'set') {
    const needsSurrogates = (tree.set.at(-1)?.[1] ?? 0) > 0xffff;
    return copies * (tree.set.length + (needsSurrogates ? 15 : 0));
  }
  if (tree.kind === 'anchor') return copies * (isWordBoundary(tree) ? 2000 : 50);
  const own = tree.kind === 'sequence' ? 0 : 20 * copies;
  return own + sum(childrenOf(tree).map((child) => regExpWeight(child, copies)));
}

/** Upper bounds for backtracking over `length` characters: the ways to match, and the steps to try them all. */
function effort(tree: Tree, length: number): { ways: number; steps: number } {
  if (isWordBoundary(tree)) return { ways: 1, steps: Infinity };
  const parts = childrenOf(tree).map((child) => effort(child, length));
  if (tree.kind === 'choice') return { ways: sum(parts.map((p) => p.ways)), steps: sum(parts.map((p) => p.steps)) };
  if (tree.kind === 'repeat') {
    const [{ ways, steps }] = parts;
    if (tree.max <= 1) return { ways: ways + 1, steps };
    const rounds = Math.min(tree.max, tree.min + length);
    return ways > 1 ? { ways, steps: Infinity } : { ways: rounds - tree.min + 1, steps: rounds * steps };
  }
  const total = { ways: 1, steps: 1 };
  for (const { ways, steps } of parts) {
    total.steps += total.ways * steps;
    total.ways *= ways;
  }
  return total;
}

/** How many steps of RegExp fit, with room to spare, in the time of a slow step of re2js. */
const REGEXP_ADVANTAGE = 32;

/**
 * The length up to which RegExp at its worst is no slower than the linear engine at its worst, or -1.
 * It is several times faster on ordinary values, and has no states to build first.
 */
export function longestCheapValue(tree: Tree): number {
  const size = expandedSize(tree);
  const isCheap = (length: number): boolean => {
    const { ways, steps } = effort(tree, length);
    return ways + steps <= REGEXP_ADVANTAGE * size * length;
  };
  // A pattern such as a?a?a?… is costly even on short values, which a test of long ones alone would miss.
  if (!isCheap(4)) return -1;
  return [2048, 512, 256, 128, 64].find(isCheap) ?? -1;
}
