// Searching, sorting and exporting rules.
import { prefixesOf } from './patterns.ts';
import type { Policy, Rule, Stored } from './rule.ts';

export const RULE_ORDERS = ['id', '-id', 'surt', '-surt'] as const;

export function mentions(
  { urlPatterns, privateComment, publicMessage, externalId, reason }: Rule,
  words: string,
): boolean {
  const sought = words.toLowerCase();
  return [...urlPatterns, privateComment, publicMessage, externalId, reason].some((text) =>
    text?.toLowerCase().includes(sought),
  );
}

/** By `surt`, pinned rules come first. */
export function sortRules(rules: readonly Stored<Rule>[], order: (typeof RULE_ORDERS)[number]): Stored<Rule>[] {
  const keyed = rules.map((rule) => {
    const [prefix] = order.endsWith('surt') ? prefixesOf(rule.urlPatterns[0] ?? '') : [];
    return { rule, key: prefix ? `${Number(!rule.pinned)}${prefix.site}${prefix.rest}` : '' };
  });
  const sorted = keyed
    .sort((a, b) => (a.key === b.key ? a.rule.id - b.rule.id : a.key < b.key ? -1 : 1))
    .map(({ rule }) => rule);
  return order.startsWith('-') ? sorted.reverse() : sorted;
}

export const CSV_HEADER =
  'ruleId,policyId,patterns,accessedFrom,accessedTo,capturedFrom,capturedTo,period,' +
  'publicMessage,privateComment,externalId,reason,pinned,created,creator,modified,modifier\r\n';

/** An apostrophe keeps a spreadsheet from running text as a formula. */
function cell(text: string | null | undefined): string {
  return text === null || text === undefined
    ? ''
    : `"${text.replace(/^(?=\s*[=+@-]|[\t\r])/, "'").replaceAll('"', '""')}"`;
}

export function csvRow(rule: Stored<Rule>, policy: Policy | undefined): string {
  const { accessed, captured, period } = rule;
  const duration =
    period && `P${`${period.years}Y${period.months}M${period.days}D`.replace(/(?<!\d)0\D/g, '') || '0D'}`;
  const criteria = [
    policy?.name,
    rule.urlPatterns.join(' '),
    accessed?.start,
    accessed?.end,
    captured?.start,
    captured?.end,
    duration,
  ];
  const notes = [rule.publicMessage, rule.privateComment, rule.externalId, rule.reason];
  const authorship = [rule.created, rule.creator, rule.modified, rule.modifier];
  return `${[rule.id, ...[...criteria, ...notes].map(cell), rule.pinned ? 'Y' : 'N', ...authorship.map(cell)].join()}\r\n`;
}
