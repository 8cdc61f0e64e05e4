import { groupsIn, hasEmptyRounds } from './analysis.ts';
import type { CharSet } from './char-set.ts';
import type { Repeat, Tree } from './tree.ts';

export interface Dialect {
  /** For RegExp with the flag `u`, where group N is named gN. Otherwise for RE2. */
  readonly backtracking: boolean;
  /** Whether the groups and the extent of a match are wanted, or only whether there is one. */
  readonly searching: boolean;
}

/** Writes a tree in an engine's syntax. */
export function print(root: Tree, { backtracking, searching }: Dialect): string {
  let atomicGroups = 0;

  function character(code: number): string {
    const text = String.fromCodePoint(code);
    return /\w/.test(text) ? text : `\\${backtracking ? 'u' : 'x'}{${code.toString(16)}}`;
  }

  function characters(set: CharSet): string {
    if (set.length === 0) return '[^\\s\\S]';
    if (set.length === 1 && set[0][0] === set[0][1]) return character(set[0][0]);
    return `[${set.map(([first, last]) => character(first) + (last > first ? `-${character(last)}` : '')).join('')}]`;
  }

  function repeat(tree: Repeat, capturing: boolean): string {
    const { body, min, max, lazy } = tree;
    // Java's last round is an empty one, and that is what the groups hold.
    if (searching && capturing && hasEmptyRounds(tree) && groupsIn(body).length > 0) {
      return `(?:${write(body, false)})*${write(body, true)}`;
    }
    const round = write(body, capturing);
    // RegExp's ? would discard an empty match of the body.
    if (min === 0 && max === 1) return lazy ? `(?:|${round})` : `(?:${round}|)`;
    return `(?:${round}){${min},${max === Infinity ? '' : max}}${lazy ? '?' : ''}`;
  }

  function write(tree: Tree, capturing: boolean): string {
    switch (tree.kind) {
      case 'set':
        return characters(tree.set);
      case 'anchor':
        return backtracking ? tree.exact : tree.linear;
      case 'sequence':
        return tree.parts.map((part) => write(part, capturing)).join('');
      case 'choice': {
        const parts = tree.parts.map((part) => write(part, capturing));
        // RE2 merges the prefixes of neighbours, so sorting turns a list of hosts into a trie.
        return `(?:${(backtracking || searching ? parts : parts.sort()).join('|')})`;
      }
      case 'group':
        if (!capturing) return write(tree.body, false);
        return `(${backtracking ? `?<g${tree.number}>` : ''}${write(tree.body, true)})`;
      case 'repeat':
        return repeat(tree, capturing);
      case 'look':
        return `(?${tree.sign}${write(tree.body, capturing)})`;
      case 'atomic': {
        // A lookahead is never re-entered, and the reference then consumes what it saw.
        const name = `a${atomicGroups++}`;
        return `(?=(?<${name}>${write(tree.body, capturing)}))\\k<${name}>`;
      }
      case 'reference':
        return `\\k<g${tree.number}>`;
    }
  }

  return write(root, backtracking || searching);
}
