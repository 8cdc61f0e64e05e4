// Rules and policies, in the shape of OutbackCDX's JSON. They are stored and sent as they stand here.

/** A time as in `2008-05-31T14:00:00.000+00:00`. */
export type Time = string;

/** Excludes both of its ends. */
export interface TimeRange {
  readonly start: Time | null;
  readonly end: Time | null;
}

export interface Period {
  readonly years: number;
  readonly months: number;
  readonly days: number;
}

export interface Rule {
  /** Null until it is stored. */
  readonly id: number | null;
  readonly policyId: number | null;
  readonly urlPatterns: readonly string[];
  readonly captured: TimeRange | null;
  readonly accessed: TimeRange | null;
  /** An embargo: the rule holds for this long after a capture. */
  readonly period: Period | null;
  readonly publicMessage: string | null;
  /** Has no effect. OutbackCDX's stored rules say false, and are in force. */
  readonly enabled: boolean;
  readonly pinned: boolean;
  readonly privateComment: string | null;
  readonly externalId: string | null;
  readonly reason: string | null;
  readonly created: Time | null;
  readonly creator: string | null;
  readonly modified: Time | null;
  readonly modifier: string | null;
  readonly robotsTxt?: string;
  readonly userAgent?: string;
  /** Letters, or a list of letters or directives. */
  readonly robotflags?: string | readonly string[];
}

export interface Policy {
  readonly id: number | null;
  readonly name: string;
  /** Where the captures that it covers may be seen. */
  readonly accessPoints: readonly string[];
}

export type Stored<T> = T & { readonly id: number };

interface ChangeOf<Kind, T> {
  readonly time: Time;
  readonly user: string;
  readonly kind: Kind;
  readonly id: number;
  readonly before: Stored<T> | null;
  /** Null for a deletion. */
  readonly after: Stored<T> | null;
}

export type AccessChange = ChangeOf<'rule', Rule> | ChangeOf<'policy', Policy>;

export const BLANK_RULE: Rule = {
  id: null,
  policyId: null,
  urlPatterns: [],
  captured: null,
  accessed: null,
  period: null,
  publicMessage: null,
  enabled: false,
  pinned: false,
  privateComment: null,
  externalId: null,
  reason: null,
  created: null,
  creator: null,
  modified: null,
  modifier: null,
};

export const PUBLIC = 0;
export const STAFF_ONLY = 1;
export const NO_ACCESS = 2;

/** In force in every collection, until a stored policy takes the id. */
export const DEFAULT_POLICIES: readonly Stored<Policy>[] = [
  { id: PUBLIC, name: 'Public', accessPoints: ['public', 'staff'] },
  { id: STAFF_ONLY, name: 'Staff Only', accessPoints: ['staff'] },
  { id: NO_ACCESS, name: 'No Access', accessPoints: [] },
];

export function timeOf(milliseconds: number): Time {
  return new Date(milliseconds).toISOString().replace('Z', '+00:00');
}

export const ROBOT_DIRECTIVES: Readonly<Record<string, string>> = { NOARCHIVE: 'A', NOFOLLOW: 'F', NOINDEX: 'I' };

/** The letters of a CDX line's robot flags that a rule names. */
export function flagLetters(robotflags: string | readonly string[]): string {
  const words = [robotflags]
    .flat()
    .join()
    .toUpperCase()
    .split(/[\s,]+/);
  return words.map((word) => ROBOT_DIRECTIVES[word] ?? word).join('');
}
