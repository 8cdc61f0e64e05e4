import { childrenOf, nodesOf, type Repeat, refusal, type Tree } from './tree.ts';

/** Whether it can match no text, where `assertionsHold` says what to assume of anchors and the like. */
function canBeEmpty(tree: Tree, assertionsHold = true): boolean {
  if (tree.kind === 'anchor' || tree.kind === 'look' || tree.kind === 'reference') return assertionsHold;
  if (tree.kind === 'set' || (tree.kind === 'atomic' && !assertionsHold)) return false;
  if (tree.kind === 'repeat' && tree.min === 0) return true;
  const empty = (child: Tree): boolean => canBeEmpty(child, assertionsHold);
  return tree.kind === 'choice' ? tree.parts.some(empty) : childrenOf(tree).every(empty);
}

/** Whether it tries every longer match before the empty one. */
function triesEmptyLast(tree: Tree): boolean {
  if (!canBeEmpty(tree) || tree.kind === 'look' || tree.kind === 'atomic') return true;
  if (tree.kind === 'repeat' && tree.lazy) return false;
  if (tree.kind === 'choice' && tree.parts.slice(0, -1).some((part) => canBeEmpty(part))) return false;
  return childrenOf(tree).every(triesEmptyLast);
}

/** A loop such as `(a*)+`. Java ends it after an empty round, while both of our engines discard that round. */
export function hasEmptyRounds(tree: Tree): tree is Repeat {
  return tree.kind === 'repeat' && tree.max > 1 && canBeEmpty(tree.body);
}

export function groupsIn(tree: Tree): number[] {
  return nodesOf(tree).flatMap((node) => (node.kind === 'group' ? [node.number] : []));
}

/** The groups that take part in every match. */
function certainGroups(tree: Tree): number[] {
  if (tree.kind === 'choice' || (tree.kind === 'look' && tree.sign !== '=')) return [];
  if (tree.kind === 'repeat' && tree.min === 0) return [];
  const inner = childrenOf(tree).flatMap(certainGroups);
  return tree.kind === 'group' ? [tree.number, ...inner] : inner;
}

/** Refuses what RegExp would match otherwise than Java. `captured` lists the groups that are sure to be set. */
export function checkSupported(tree: Tree, captured: ReadonlySet<number> = new Set()): void {
  // In RegExp a reference to a group without a value matches, and in Java it fails.
  if (tree.kind === 'reference' && !captured.has(tree.number)) {
    throw refusal('Unsupported backreference to a group that may not have matched', tree.at);
  }
  if (tree.kind === 'look' && tree.sign.startsWith('<')) {
    for (const node of nodesOf(tree.body)) {
      if (node.kind === 'repeat' && node.max === Infinity) throw refusal('Lookbehind without a limit', node.at);
      // RegExp reads a lookbehind from right to left.
      if (node.kind === 'atomic' || node.kind === 'reference') {
        throw refusal('Unsupported backreference, atomic group or possessive quantifier in a lookbehind', node.at);
      }
    }
  }
  if (hasEmptyRounds(tree) && tree.min > 1 && !canBeEmpty(tree.body, false)) {
    throw refusal('Unsupported count of something that may be only an assertion', tree.at);
  }
  const known = tree.kind === 'sequence' ? new Set(captured) : undefined;
  for (const child of childrenOf(tree)) {
    checkSupported(child, known ?? captured);
    if (known) for (const number of certainGroups(child)) known.add(number);
  }
}

/** The first loop that may try an empty round before a longer one. Java and our engines may end it differently. */
function unorderedLoop(tree: Tree): Repeat | undefined {
  return nodesOf(tree)
    .filter(hasEmptyRounds)
    .find((loop) => !triesEmptyLast(loop.body));
}

/** Refuses loops with empty rounds where the order in which they are tried decides whether a value matches. */
export function checkLoops(tree: Tree): void {
  const nodes = nodesOf(tree);
  const referenced = new Set(nodes.flatMap((node) => (node.kind === 'reference' ? [node.number] : [])));
  for (const node of nodes) {
    const isReferenced = (): boolean => referenced.size > 0 && groupsIn(node).some((number) => referenced.has(number));
    // Matching never goes back into these, so the first way that they find to match is the only one.
    const commits = node.kind === 'atomic' || (node.kind === 'look' && isReferenced());
    let loop: Repeat | undefined;
    if (commits) loop = unorderedLoop(node);
    else if (hasEmptyRounds(node) && isReferenced()) loop = node;
    if (loop) throw refusal('Unsupported repetition of something that may be empty', loop.at);
  }
}

/** Refuses the patterns for which an engine agrees with Java on whether there is a match, but not on its parts. */
export function checkSearchable(tree: Tree, backtracking: boolean): void {
  const unordered = unorderedLoop(tree);
  if (unordered)
    throw refusal('Unsupported search with a repetition of something that prefers to be empty', unordered.at);
  for (const node of nodesOf(tree)) {
    if (node.kind === 'look' && node.sign !== '=' && groupsIn(node).length > 0) {
      throw refusal('Unsupported search with a group inside a lookbehind or negative lookahead', node.at);
    }
    if (node.kind !== 'repeat' || node.max < 2 || groupsIn(node).length === 0) continue;
    const emptyRounds = canBeEmpty(node.body);
    if (emptyRounds && (node.lazy || node.max < Infinity || !canBeEmpty(node.body, false))) {
      throw refusal('Unsupported search with a repeated group that may be empty', node.at);
    }
    // Java keeps what a group captured in an earlier round, and RegExp clears it.
    if ((backtracking || emptyRounds) && certainGroups(node.body).length < groupsIn(node).length) {
      throw refusal('Unsupported search with a group that a round of its repetition may skip', node.at);
    }
  }
}
