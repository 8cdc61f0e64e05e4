import { Criteria, type Viewing } from './criteria.ts';
import { type HostAndPath, ONE_HOST, prefixesOf, SUBDOMAINS } from './patterns.ts';
import { DEFAULT_POLICIES, type Policy, type Rule, type Stored } from './rule.ts';

export interface Decision {
  readonly allowed: boolean;
  readonly rule: Stored<Rule> | null;
}

/** Each list is in order of precedence. */
export interface Candidates {
  /** A list for each of the URL's places. */
  readonly specific: readonly (readonly Criteria[])[];
  /** Those with the pattern `*`. */
  readonly universal: readonly Criteria[];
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

  #file({ site, rest }: HostAndPath, criteria: Criteria): void {
    const { byRest, lengths }: SiteRules = this.#sites.get(site) ?? { byRest: new Map(), lengths: [] };
    if (lengths.length === 0) this.#sites.set(site, { byRest, lengths });
    if (!lengths.includes(rest.length)) lengths.push(rest.length);
    lengths.sort((a, b) => b - a);
    const list = byRest.get(rest) ?? [];
    const lower = list.findIndex((one) => one.rule.id < criteria.rule.id);
    byRest.set(rest, list.toSpliced(lower < 0 ? list.length : lower, 0, criteria));
  }

  /** The rules whose patterns cover a URL. */
  rulesFor(places: readonly HostAndPath[]): Candidates {
    return {
      specific: places.map((place) => this.#covering(place)),
      universal: this.#sites.get('')?.byRest.get('') ?? [],
    };
  }

  #covering({ site, rest }: HostAndPath): Criteria[] {
    const found: Criteria[] = [];
    const take = (name: string, text: string): void => {
      const rules = this.#sites.get(name);
      for (const length of rules?.lengths ?? []) {
        if (length > text.length || (length === 0 && name === '')) continue;
        for (const criteria of rules?.byRest.get(text.slice(0, length)) ?? []) found.push(criteria);
      }
    };
    take(site, rest);
    for (let end = site.lastIndexOf(',') + 1; end > 1; end = site.lastIndexOf(',', end - 2) + 1) {
      if (site[end] !== ONE_HOST) take(site.slice(0, end) + SUBDOMAINS, '');
      take(site.slice(0, end), '');
    }
    return found;
  }

  /** Each place's own winner must allow. With no rule, access is allowed; with one whose policy is missing, it is not. */
  decide({ specific, universal }: Candidates, viewing: Viewing, accessPoint: string): Decision {
    const holds = (criteria: Criteria): boolean => criteria.holdFor(viewing);
    const allows = (rule: Rule): boolean =>
      this.policies.get(rule.policyId ?? -1)?.accessPoints.includes(accessPoint) ?? false;
    let rule: Stored<Rule> | undefined;
    for (const list of specific) if (!rule || allows(rule)) rule = list.find(holds)?.rule ?? rule;
    rule ??= universal.find(holds)?.rule;
    return { allowed: !rule || allows(rule), rule: rule ?? null };
  }
}
