import { Criteria, type Viewing } from './criteria.ts';
import { ONE_HOST, type Place, prefixesOf, SUBDOMAINS } from './patterns.ts';
import { DEFAULT_POLICIES, type Policy, type Rule, type Stored } from './rule.ts';

export interface Decision {
  readonly allowed: boolean;
  readonly rule: Stored<Rule> | null;
}

/** The rules of one site, by the rest of their prefixes. Each list has the highest id first. */
interface SiteRules {
  readonly byRest: Map<string, Criteria[]>;
  /** The lengths that its prefixes have had, longest first. */
  readonly lengths: number[];
}

/** A collection's rules and policies, in memory. Finding a URL's rules takes no longer for there being many. */
export class RuleBook {
  readonly policies = new Map(DEFAULT_POLICIES.map((policy): [number, Stored<Policy>] => [policy.id, policy]));
  readonly rules = new Map<number, Stored<Rule>>();
  readonly #sites = new Map<string, SiteRules>();

  /** Stores, replaces or, given null, removes a rule. */
  setRule(id: number, rule: Stored<Rule> | null): void {
    for (const { site, rest } of this.rules.get(id)?.urlPatterns.flatMap(prefixesOf) ?? []) {
      const byRest = this.#sites.get(site)?.byRest;
      byRest?.set(rest, byRest.get(rest)?.filter((one) => one.rule.id !== id) ?? []);
    }
    this.rules.delete(id);
    if (!rule) return;
    this.rules.set(id, rule);
    const criteria = new Criteria(rule);
    for (const prefix of rule.urlPatterns.flatMap(prefixesOf)) this.#file(prefix, criteria);
  }

  #file({ site, rest }: Place, criteria: Criteria): void {
    const { byRest, lengths }: SiteRules = this.#sites.get(site) ?? { byRest: new Map(), lengths: [] };
    if (lengths.length === 0) this.#sites.set(site, { byRest, lengths });
    if (!lengths.includes(rest.length)) lengths.push(rest.length);
    lengths.sort((a, b) => b - a);
    const list = byRest.get(rest) ?? [];
    const lower = list.findIndex((one) => one.rule.id < criteria.rule.id);
    byRest.set(rest, list.toSpliced(lower < 0 ? list.length : lower, 0, criteria));
  }

  /** The rules whose patterns cover any of a URL's places, in order of precedence. */
  rulesFor(places: readonly Place[]): Criteria[] {
    const found: Criteria[] = [];
    const take = (site: string, rest: string, shortest: number): void => {
      const rules = this.#sites.get(site);
      for (const length of rules?.lengths ?? []) {
        if (length < shortest || length > rest.length) continue;
        for (const criteria of rules?.byRest.get(rest.slice(0, length)) ?? []) found.push(criteria);
      }
    };
    for (const { site, rest } of places) {
      // With neither a site nor a rest, it is the pattern `*`, which comes last of all.
      take(site, rest, site ? 0 : 1);
      for (let end = site.lastIndexOf(',') + 1; end > 1; end = site.lastIndexOf(',', end - 2) + 1) {
        if (site[end] !== ONE_HOST) take(site.slice(0, end) + SUBDOMAINS, '', 0);
        take(site.slice(0, end), '', 0);
      }
    }
    take('', '', 0);
    return found;
  }

  /** With no rule, access is allowed. With a rule whose policy is missing, it is not. */
  decide(candidates: readonly Criteria[], viewing: Viewing, accessPoint: string): Decision {
    const rule = candidates.find((criteria) => criteria.holdFor(viewing))?.rule ?? null;
    const policy = this.policies.get(rule?.policyId ?? -1);
    return { allowed: !rule || (policy?.accessPoints.includes(accessPoint) ?? false), rule };
  }
}
