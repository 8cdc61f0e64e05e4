import { messageOf } from '../../base/errors.ts';
import { BLANK_RULE, type Policy, type Rule, type Stored, type Time, type TimeRange, timeOf } from '../rules/rule.ts';
import { readTime } from '../rules/rule-json.ts';
import { damaged } from './cursor.ts';

/** A rule that cannot be read is an error, since passing over it would show what it hides. */
function parse<T>(kind: string, key: Buffer, value: Buffer, read: (given: Record<string, never>) => T): Stored<T> {
  const id = idIn(key);
  try {
    return { ...read(JSON.parse(value.toString())), id };
  } catch (error) {
    throw damaged(`access ${kind} ${id} cannot be read: ${messageOf(error)}`);
  }
}

export function idIn(key: Buffer): number {
  if (key.length !== 8 || key[0] !== 0) throw damaged('the id of a rule or a policy is out of range');
  return Number(key.readBigUInt64BE());
}

/** Older releases of OutbackCDX left out members that were null, and wrote times in other ways. */
export function ruleIn(key: Buffer, value: Buffer): Stored<Rule> {
  const time = (name: string, given: unknown): Time | null =>
    typeof given === 'number' ? timeOf(given) : readTime(name, given);
  const range = (given: TimeRange | undefined): TimeRange | null =>
    given ? { start: time('start', given.start), end: time('end', given.end) } : null;
  return parse('rule', key, value, (given) => ({
    ...BLANK_RULE,
    ...given,
    urlPatterns: given.urlPatterns ?? [],
    captured: range(given.captured),
    accessed: range(given.accessed),
    period: given.period ? { years: 0, months: 0, days: 0, ...Object(given.period) } : null,
    created: time('created', given.created),
    modified: time('modified', given.modified),
  }));
}

export function policyIn(key: Buffer, value: Buffer): Stored<Policy> {
  return parse('policy', key, value, ({ name, accessPoints }) => ({
    id: null,
    name: name ?? '',
    accessPoints: accessPoints ?? [],
  }));
}
