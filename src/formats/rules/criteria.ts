import { innerUrl } from './patterns.ts';
import { RobotsTxt } from './robots-txt.ts';
import { flagLetters, type Period, type Rule, type Stored, type TimeRange } from './rule.ts';

/** A request to see a capture. Times are milliseconds since 1970. */
export interface Viewing {
  readonly url: string;
  readonly captured: number;
  readonly accessed: number;
  readonly robotflags: string;
}

/** All that a rule asks of a capture, but for its patterns. */
export class Criteria {
  readonly rule: Stored<Rule>;
  #robotsTxt: RobotsTxt | undefined;

  constructor(rule: Stored<Rule>) {
    this.rule = rule;
  }

  holdFor({ url, captured, accessed, robotflags }: Viewing): boolean {
    const { rule } = this;
    if (!isWithin(rule.captured, captured) || !isWithin(rule.accessed, accessed)) return false;
    if (rule.period && accessed >= embargoEnd(captured, rule.period)) return false;
    if (rule.robotflags && ![...flagLetters(rule.robotflags)].some((flag) => robotflags.includes(flag))) return false;
    if (rule.robotsTxt === undefined) return true;
    this.#robotsTxt ??= new RobotsTxt(rule.robotsTxt, rule.userAgent);
    return this.#robotsTxt.disallows(innerUrl(url) ?? url);
  }
}

function isWithin(range: TimeRange | null, time: number): boolean {
  return !(range?.start && time <= Date.parse(range.start)) && !(range?.end && time >= Date.parse(range.end));
}

/** A month from 31 January is the end of February. A period of nothing is no condition, as in OutbackCDX. */
export function embargoEnd(captured: number, { years, months, days }: Period): number {
  if (years === 0 && months === 0 && days === 0) return Infinity;
  const end = new Date(captured);
  const day = end.getUTCDate();
  end.setUTCMonth(end.getUTCMonth() + years * 12 + months + 1, 0);
  return end.setUTCDate(Math.min(day, end.getUTCDate()) + days);
}
