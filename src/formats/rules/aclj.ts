// pywb's access lists: lines of `SURT-PREFIX - {JSON}`.

import { badBody, quote } from '../../base/errors.ts';
import { parseBound, secondsOf } from '../../base/timestamp.ts';
import { urlOfKey } from '../urlkey/pywb-key.ts';
import { prefixesOf } from './patterns.ts';
import { NO_ACCESS, PUBLIC, type Rule, timeOf } from './rule.ts';
import { importRule, type RuleImport } from './rule-json.ts';

/** pywb's `block` still lists a capture and only refuses to replay it. Here it hides the capture, as `exclude` does. */
const POLICIES = new Map([
  ['allow', PUBLIC],
  ['allow_ignore_embargo', PUBLIC],
  ['block', NO_ACCESS],
  ['exclude', NO_ACCESS],
]);
export const DEFAULT_ACCESSES = ['allow', 'block', 'exclude'] as const;
/** Ends a key that matches one URL, and not all that start with it. */
const EXACT = '###';
const BLANK_OR_COMMENT = /^\s*(?:#|$)/;
/** Labels with no `)` after them, as in `org,example,`. */
const DOMAIN_KEY = /^[^)]+,$/;
/** Our patterns disregard a final slash or question mark, and cannot end within a host's name. */
const EXPRESSIBLE_PREFIX = /\)(?:\/(?:.*[^/?])?)?$/;
/** Members of a CDXJ line, which looks much like an entry that gives no access. */
const CAPTURE_MEMBERS = ['filename', 'offset', 'length', 'digest', 'mime', 'status'];
const DEFAULT_RULE_COMMENT = "Added by an import, to stand for pywb's default_access";

interface Entry {
  readonly line: number;
  readonly rules: readonly Rule[];
}

/** `defaultAccess` is pywb's setting `default_access`, which the file does not hold. */
export function importAclj(text: string, defaultAccess?: (typeof DEFAULT_ACCESSES)[number]): RuleImport {
  const notices: string[] = [];
  const found: RuleImport = { rules: [], problems: [], lacksIds: true, notices };
  const fallback = POLICIES.get(defaultAccess ?? '');
  if (fallback === NO_ACCESS) {
    const rule = { policyId: fallback, urlPatterns: ['*'], privateComment: DEFAULT_RULE_COMMENT };
    importRule(found, 'defaultAccess', () => rule);
    notices.push(`A rule that blocks * stands for defaultAccess=${defaultAccess}`);
  }
  const entries = new Map<string, Entry>();
  for (const [index, content] of text.split(/\r\n|[\r\n]/).entries()) {
    if (BLANK_OR_COMMENT.test(content)) continue;
    const entry = { line: index + 1, rules: [], problems: found.problems };
    importRule(entry, `Line ${entry.line}`, () => rulesOf(content.trim(), fallback));
    if (entry.rules.length === 0) continue;
    if (hidesByStartOfQuery(entry))
      notices.push(`Line ${entry.line} has a prefix that ends within a query, and may hide less than in pywb`);
    const place = placeOf(entry);
    const earlier = entries.get(place);
    entries.set(place, earlier ? stricterOf(earlier, entry, found) : entry);
  }
  for (const { rules } of entries.values()) found.rules.push(...rules);
  return found;
}

/** pywb sorts `id=1` before `id2=3`, and our keys sort it after, so the same prefix starts different URLs. */
function hidesByStartOfQuery({ rules }: Entry): boolean {
  return rules.some(({ policyId, urlPatterns }) => policyId === NO_ACCESS && /\?.*\*$/.test(urlPatterns[0]));
}

/** The same for entries that cover the same URLs, however their keys are spelt. */
function placeOf({ rules }: Entry): string {
  return JSON.stringify(prefixesOf(rules[0].urlPatterns[0]));
}

/** Which of two entries for the same URLs pywb obeys depends on their spelling and on the reader, so a block wins. */
function stricterOf(earlier: Entry, later: Entry, { problems, notices }: RuleImport): Entry {
  const effectOf = ({ rules }: Entry): string => JSON.stringify(rules.map((rule) => ({ ...rule, urlPatterns: [] })));
  if (effectOf(earlier) === effectOf(later)) return earlier;
  const pair = [earlier, later];
  const allHave = (policy: number, { rules }: Entry): boolean => rules.every(({ policyId }) => policyId === policy);
  const stricter =
    pair.find((entry) => allHave(NO_ACCESS, entry)) ?? pair.find((_, at) => allHave(PUBLIC, pair[1 - at]));
  if (stricter) {
    notices?.push(`Lines ${earlier.line} and ${later.line} cover the same URLs, and line ${stricter.line} is obeyed`);
    return stricter;
  }
  const message = `Line ${later.line}: line ${earlier.line} covers the same URLs, with other dates`;
  problems.push({ ruleId: null, patternIndex: -1, message });
  return earlier;
}

function rulesOf(line: string, fallback: number | undefined): unknown[] {
  const [key, timestamp] = line.split(/\s+/, 2);
  const members = membersOf(line);
  const looksLikeCapture = /^\d+$/.test(timestamp) || CAPTURE_MEMBERS.some((name) => name in members);
  if (looksLikeCapture && !('access' in members))
    throw badBody(`${quote(line)} is a line of an index, not of an access list`);
  const { access = 'exclude', user, before, after, newer, older } = members;
  const policyId = POLICIES.get(String(access));
  if (policyId === undefined) throw badBody(`the access ${quote(String(access))} is unknown`);
  if (user)
    throw badBody(
      `the user ${quote(String(user))} of ${quote(key)} cannot be expressed. Make a policy for that access point`,
    );
  const rule = { policyId, urlPatterns: [patternOf(key)] };
  if (!(before || after || newer || older)) return [rule];
  if (fallback === undefined) {
    throw badBody(
      `the date of ${quote(key)} cannot be expressed without pywb's default_access. Give it as defaultAccess`,
    );
  }
  // When an entry's date does not match, pywb applies its default access and does not try a shorter prefix. So the
  // entry becomes two rules for one pattern, of which the second has the date and takes precedence.
  const otherwise = { ...rule, policyId: fallback };
  if (before) return [otherwise, { ...rule, captured: { end: endOf(before) } }];
  if (after) return [otherwise, { ...rule, captured: { start: endOf(after) } }];
  if (newer) return [otherwise, { ...rule, period: periodOf(newer) }];
  return [rule, { ...otherwise, period: periodOf(older) }];
}

function membersOf(line: string): Record<string, unknown> {
  try {
    return JSON.parse(/\s(\{.*)$/s.exec(line)?.[1] ?? '');
  } catch {
    throw badBody(`${quote(line)} is not an entry such as org,example)/ - {"access": "block"}`);
  }
}

function patternOf(key: string): string {
  if (key === '*,') return '*';
  if (DOMAIN_KEY.test(key)) {
    const labels = key.slice(0, -1).split(',');
    return `${labels.length > 1 ? '*.*.' : '*.'}${labels.reverse().join('.')}`;
  }
  if (key.includes(')/') && key.endsWith(EXACT)) return urlOfKey(key.slice(0, -EXACT.length)).replaceAll('*', '%2A');
  if (!EXPRESSIBLE_PREFIX.test(key)) throw badBody(`the prefix ${quote(key)} cannot be expressed as a URL pattern`);
  return `${urlOfKey(key.endsWith(')') ? `${key}/` : key).replaceAll('*', '%2A')}*`;
}

function endOf(date: unknown): string {
  const timestamp = parseBound(String(date), 'end');
  if (timestamp === undefined) throw badBody(`${quote(String(date))} is not a date`);
  return timeOf(secondsOf(timestamp) * 1000);
}

function periodOf(given: unknown): unknown {
  const { weeks = 0, days = 0, ...rest } = Object(given);
  const period = { ...rest, days: Number(weeks) * 7 + Number(days) };
  if (Object.values(period).every((part) => !part)) throw badBody('a period of nothing cannot be expressed');
  return period;
}
