// pywb's access lists: lines of `SURT-PREFIX - {JSON}`.

import { badBody, quote } from '../../base/errors.ts';
import { parseBound, secondsOf } from '../../base/timestamp.ts';
import { urlOfKey } from '../urlkey/pywb-key.ts';
import { NO_ACCESS, PUBLIC, timeOf } from './rule.ts';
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

/** `defaultAccess` is pywb's setting `default_access`, which the file does not hold. */
export function importAclj(text: string, defaultAccess?: (typeof DEFAULT_ACCESSES)[number]): RuleImport {
  const found: RuleImport = { rules: [], problems: [] };
  const fallback = POLICIES.get(defaultAccess ?? '');
  if (fallback === NO_ACCESS) importRule(found, 'defaultAccess', () => ({ policyId: fallback, urlPatterns: ['*'] }));
  for (const [index, line] of text.split(/\r\n|[\r\n]/).entries()) {
    if (!BLANK_OR_COMMENT.test(line)) importRule(found, `Line ${index + 1}`, () => rulesOf(line.trim(), fallback));
  }
  return found;
}

function rulesOf(line: string, fallback: number | undefined): unknown[] {
  const [key] = line.split(/\s/, 1);
  const { access = 'exclude', user, before, after, newer, older } = entryOf(line);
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

function entryOf(line: string): Record<string, unknown> {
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
