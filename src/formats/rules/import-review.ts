// Compares the rules that were posted with those that are stored, so that none is replaced or doubled by accident.
import { isDeepStrictEqual } from 'node:util';
import { quote } from '../../base/errors.ts';
import { prefixesOf } from './patterns.ts';
import { NO_ACCESS, PUBLIC, type Rule, type Stored } from './rule.ts';
import type { RuleBook } from './rule-book.ts';
import type { RuleImport } from './rule-json.ts';

export interface Review {
  /** The rules that may be saved, in order. */
  readonly rules: Rule[];
  /** For each of them that need not be, the id of the stored rule that says the same. */
  readonly knownIds: ReadonlyMap<Rule, number>;
  readonly problems: RuleImport['problems'];
  readonly notices: string[];
}

/** With `isDeliberate`, the sender has shown by an ETag that it knows which rule it replaces. */
export function reviewImport(found: RuleImport, book: RuleBook, isDeliberate: boolean): Review {
  const { knownIds, overruled, notices } = repeatsIn(found.lacksIds ? found.rules : [], book);
  const review: Review = {
    rules: [],
    knownIds,
    problems: [...found.problems],
    notices: [...(found.notices ?? []), ...notices],
  };
  const listedIds = new Set<number>();

  function clashOf(rule: Rule): string | undefined {
    const { id, policyId } = rule;
    if (!book.policies.has(policyId ?? -1)) return `there is no policy ${policyId}`;
    const overruler = overruled.get(rule);
    if (overruler) return `it is stored already, but rule ${overruler.id} takes precedence. Remove one or the other`;
    if (id === null) return undefined;
    if (listedIds.has(id)) return `an earlier one in the list has its id, ${id}`;
    listedIds.add(id);
    const stored = book.rules.get(id);
    if (!stored || isDeliberate || !isAnotherRule(rule, stored, found.hasForeignIds)) return undefined;
    return `it would replace rule ${id}, for ${quote(stored.urlPatterns[0])}. Remove its id, or give ids=new`;
  }

  for (const rule of found.rules) {
    const clash = clashOf(rule);
    if (clash) {
      const message = `The rule for ${quote(rule.urlPatterns[0])}: ${clash}`;
      review.problems.push({ ruleId: rule.id, patternIndex: -1, message });
    } else {
      review.rules.push(rule);
    }
  }
  return review;
}

/** An edited rule comes with the time of creation that it was read with, or with none. One from elsewhere does not. */
function isAnotherRule(posted: Rule, stored: Rule, hasForeignId = false): boolean {
  if (isDeepStrictEqual(posted.urlPatterns, stored.urlPatterns)) return false;
  if (hasForeignId) return true;
  return posted.created !== null && Date.parse(posted.created) !== Date.parse(stored.created ?? '');
}

/**
 * Finds the rules that an earlier import has stored. A later rule for the same pattern may have overruled them. If so,
 * adding them again must not lift that rule's takedown, and leaving them out must not show what the list hides.
 */
function repeatsIn(rules: readonly Rule[], book: RuleBook) {
  const knownIds = new Map<Rule, number>();
  const overruled = new Map<Rule, Stored<Rule>>();
  const notices: string[] = [];
  for (const [pattern, wanted] of byPattern(rules)) {
    const copy = storedCopyOf(wanted, pattern, book);
    if (!copy) continue;
    const opening = copy.later.find(({ policyId }) => policyId !== NO_ACCESS);
    const onlyAllows = wanted.every(({ policyId }) => policyId === PUBLIC);
    const onlyBlocks = wanted.every(({ policyId }) => policyId === NO_ACCESS);
    if (opening && !onlyAllows) {
      if (!onlyBlocks) for (const rule of wanted) overruled.set(rule, opening);
      continue;
    }
    for (const [index, rule] of wanted.entries()) knownIds.set(rule, copy.ids[index]);
    if (copy.later.length > 0)
      notices.push(`Rule ${copy.ids[0]} is stored already, and rule ${copy.later[0].id} still takes precedence`);
  }
  return { knownIds, overruled, notices };
}

/** Each list is in order of precedence, which is the reverse of the import's. */
function byPattern(rules: readonly Rule[]): Map<string, Rule[]> {
  const lists = new Map<string, Rule[]>();
  for (const rule of rules) lists.set(rule.urlPatterns[0], [rule, ...(lists.get(rule.urlPatterns[0]) ?? [])]);
  return lists;
}

/** The ids of stored rules that say what the wanted ones do, and the rules that take precedence over them. */
function storedCopyOf(wanted: readonly Rule[], pattern: string, book: RuleBook) {
  const later: Stored<Rule>[] = [];
  let ids: number[] = [];
  for (const prefix of prefixesOf(pattern)) {
    const stored = book.rulesUnder(prefix);
    const start = stored.findIndex((_, at) => wanted.every((rule, index) => decidesAlike(rule, stored[at + index])));
    if (start < 0) return undefined;
    later.push(...stored.slice(0, start));
    ids = stored.slice(start, start + wanted.length).map(({ id }) => id);
  }
  return { ids, later };
}

const DECIDING_MEMBERS = [
  'policyId',
  'captured',
  'accessed',
  'period',
  'robotsTxt',
  'userAgent',
  'robotflags',
] as const;

function decidesAlike(one: Rule, other: Rule | undefined): boolean {
  return other !== undefined && DECIDING_MEMBERS.every((member) => isDeepStrictEqual(one[member], other[member]));
}
