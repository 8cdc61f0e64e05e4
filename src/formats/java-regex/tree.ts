import type { CharSet } from './char-set.ts';
import { lineEnds, UNICODE_WORD } from './named-classes.ts';

/** A parsed pattern. Flags are gone: they have been worked into the sets and anchors. */
export type Tree =
  | { kind: 'set'; set: CharSet }
  | { kind: 'sequence' | 'choice'; parts: Tree[] }
  | { kind: 'group'; body: Tree; number: number }
  | { kind: 'atomic'; body: Tree; at: number }
  | { kind: 'look'; body: Tree; sign: string; at: number }
  | { kind: 'reference'; number: number; at: number }
  | Repeat
  | Anchor;

export type Repeat = { kind: 'repeat'; body: Tree; min: number; max: number; lazy: boolean; at: number };

/**
 * `exact` is for RegExp. RE2 has no lookaround, so `linear` means the same only in texts where the pattern `unless`
 * finds nothing. The other texts, rare in an index, go to the backtracking engine.
 */
export type Anchor = { kind: 'anchor'; exact: string; linear: string; unless?: string };

export function refusal(problem: string, at: number): SyntaxError {
  return new SyntaxError(`${problem} at character ${at + 1}`);
}

export function childrenOf(tree: Tree): Tree[] {
  if ('parts' in tree) return tree.parts;
  return 'body' in tree ? [tree.body] : [];
}

export function nodesOf(tree: Tree, nodes: Tree[] = []): Tree[] {
  nodes.push(tree);
  for (const child of childrenOf(tree)) nodesOf(child, nodes);
  return nodes;
}

function wordBoundary(sign: string, flags: string): Anchor {
  // Java 17 counts all letters and digits here, with the accents that follow them, although its \w is ASCII.
  const [before, after] = flags.includes('U')
    ? [`[${UNICODE_WORD}]`, `[${UNICODE_WORD}]`]
    : ['_|[\\p{L}\\p{Nd}]\\p{Mn}*', '[_\\p{L}\\p{Nd}]|\\p{Mn}(?<=[\\p{L}\\p{Nd}]\\p{Mn}+)'];
  // At a boundary, a word's character is followed by none, and anything else is followed by one. \B is the reverse.
  const [inWord, outside] = sign === '\\b' ? ['!', '='] : ['=', '!'];
  const exact = `(?:(?<=${before})(?${inWord}${after})|(?<!${before})(?${outside}${after}))`;
  return { kind: 'anchor', exact, linear: sign, unless: '[^\\0-\\x7f]' };
}

/** The meaning of `^`, `$`, `\A`, `\z`, `\Z`, `\b` or `\B`. */
export function anchor(sign: string, flags: string): Anchor {
  const kind = 'anchor';
  const end = `[${lineEnds(flags)}]`;
  const [outsidePair, finalEnd] = flags.includes('d') ? ['', end] : ['(?!(?<=\\r)\\n)', `(?:\\r\\n|${end})`];
  if (sign === '^' && flags.includes('m')) {
    return { kind, exact: `(?<=^|${end})(?!$)${outsidePair}`, linear: '\\A', unless: `^$|${end}` };
  }
  if (sign === '$' && flags.includes('m')) {
    return { kind, exact: `(?=$|${end})${outsidePair}`, linear: '\\z', unless: end };
  }
  if (sign === '$' || sign === '\\Z') {
    return { kind, exact: `(?=${finalEnd}?$)${outsidePair}`, linear: '\\z', unless: `${end}$` };
  }
  if (sign === '^' || sign === '\\A') return { kind, exact: '^', linear: '\\A' };
  return sign === '\\z' ? { kind, exact: '$', linear: '\\z' } : wordBoundary(sign, flags);
}
