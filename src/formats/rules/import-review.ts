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
  const { knownIds, notices } = repeatsIn(found.lacksIds ? found.rules : [], book);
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

/** A rule that was read from this collection has the stored one's time of creation. One written by hand has no times. */
function isAnotherRule(posted: Rule, stored: Rule, hasForeignId = false): boolean {
  if (isDeepStrictEqual(posted.urlPatterns, stored.urlPatterns)) return false;
  if (hasForeignId) return true;
  if (posted.created === null) return posted.modified !== null && stored.created !== null;
  return Date.parse(posted.created) !== Date.parse(stored.created ?? '');
}

/** Finds the rules that an earlier import has stored, and that need not be stored again. */
function repeatsIn(rules: readonly Rule[], book: RuleBook) {
  const knownIds = new Map<Rule, number>();
  const notices: string[] = [];
  for (const [pattern, wanted] of byPattern(rules)) {
    const copy = storedCopyOf(wanted, pattern, book);
    if (!copy || needsRestoring(wanted, copy.later)) continue;
    for (const [index, rule] of wanted.entries()) knownIds.set(rule, copy.ids[index]);
    if (copy.later.length > 0)
      notices.push(`Rule ${copy.ids[0]} is stored already, and rule ${copy.later[0].id} still takes precedence`);
  }
  return { knownIds, notices };
}

/**
 * Whether to add an entry's rules again, over the later rules for their pattern. That is done if those show what the
 * entry hides, unless it would lift a takedown.
 */
function needsRestoring(wanted: readonly Rule[], later: readonly Rule[]): boolean {
  if (wanted.every(({ policyId }) => policyId === NO_ACCESS))
    return later.some(({ policyId }) => policyId !== NO_ACCESS);
  const opening = later.findIndex(({ policyId }) => policyId === PUBLIC);
  if (opening < 0 || wanted.every(({ policyId }) => policyId === PUBLIC)) return false;
  // Another version of a dated entry has a block too, but one that has a date or lies under the opening.
  const isTakedown = (rule: Rule, rank: number): boolean =>
    rule.policyId !== PUBLIC && (!looksImported(rule, wanted[0]) || (rank < opening && !rule.captured && !rule.period));
  return !later.some(isTakedown);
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
    const start = stored.findIndex((_, at) => wanted.every((rule, index) => isCopyOf(rule, stored[at + index])));
    if (start < 0) return undefined;
    later.push(...stored.slice(0, start));
    ids = stored.slice(start, start + wanted.length).map(({ id }) => id);
  }
  return { ids, later };
}

const NEVER_IMPORTED = ['accessed', 'robotsTxt', 'robotflags', 'publicMessage', 'externalId', 'reason'] as const;

/** An import must not lean on a curator's own rule, which may be changed or deleted for reasons of its own. */
function looksImported(stored: Rule, { urlPatterns, privateComment }: Rule): boolean {
  const hasSameText = isDeepStrictEqual(stored.urlPatterns, urlPatterns) && stored.privateComment === privateComment;
  return hasSameText && NEVER_IMPORTED.every((member) => (stored[member] ?? null) === null);
}

function isCopyOf(wanted: Rule, stored: Rule | undefined): boolean {
  if (!stored || !looksImported(stored, wanted)) return false;
  return (['policyId', 'captured', 'period'] as const).every((member) =>
    isDeepStrictEqual(wanted[member], stored[member]),
  );
}
