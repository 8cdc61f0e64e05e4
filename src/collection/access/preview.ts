import type { Pace } from '../../base/pace.ts';
import { formatTimestamp } from '../../base/timestamp.ts';
import type { Rule, Stored } from '../../formats/rules/rule.ts';
import { RuleBook } from '../../formats/rules/rule-book.ts';
import type { TablePosition } from '../../storage/captures/capture-table.ts';
import type { StoredCapture } from '../../storage/captures/stored-capture.ts';
import type { Holdings } from '../holdings.ts';
import { candidatesIn } from './candidates.ts';
import { CaptureForms } from './capture-forms.ts';
import { Judge, viewingOf } from './visibility.ts';

export interface PreviewRequest {
  readonly rule: Rule;
  /** Whether the stored rule of its id is to be deleted, rather than replaced. */
  readonly deletes: boolean;
  /** Whether to list only the captures that would become hidden or visible. */
  readonly onlyChanges: boolean;
  readonly limit: number;
  readonly from: TablePosition | undefined;
}

interface Example {
  readonly url: string;
  readonly timestamp: string;
  readonly overriddenBy: number | null;
  readonly hiddenAt: readonly string[];
  readonly visibleAt: readonly string[];
}

export interface Preview {
  /** How many captures the rule would decide. */
  decided: number;
  /** How many more it covers, but would leave to a rule that takes precedence. */
  overridden: number;
  /** False if there were too many to look at them all. */
  isComplete: boolean;
  /** How many captures would become hidden, and how many visible. */
  readonly accessPoints: { readonly name: string; hidden: number; visible: number }[];
  readonly examples: Example[];
  /** Where the next page begins, if there may be one. */
  next?: TablePosition;
}

const MOST_SCANNED = 20_000;

/** What saving a rule would do, to the captures that it covers and to those that it covered before. */
export async function previewRule(
  holdings: Holdings,
  book: RuleBook,
  request: PreviewRequest,
  pace: Pace,
): Promise<Preview> {
  const trial = new Trial(book, request);
  // A capture must be allowed by all of its rules, so the others may keep it hidden whatever becomes of this one.
  const otherBooks = new Map<string, RuleBook[]>();
  for (const collection of holdings.collections) {
    const binding = await collection.blaming(collection.bindingRules());
    otherBooks.set(
      collection.name,
      binding.filter(({ owner }) => owner !== holdings.name).map((rules) => rules.book),
    );
  }
  const policies = [book, ...otherBooks.values()].flat().flatMap((one) => [...one.policies.values()]);
  const points = [...new Set(policies.flatMap(({ accessPoints }) => accessPoints))].sort();
  const accessPoints = points.map((name) => ({ name, hidden: 0, visible: 0 }));
  const preview: Preview = { decided: 0, overridden: 0, isComplete: true, accessPoints, examples: [] };

  let scanned = 0;
  for await (const captures of candidatesIn(holdings, {
    patterns: trial.patterns,
    readsWholeHosts: false,
    from: request.from,
    pace,
  })) {
    for (const capture of captures) {
      if (++scanned > MOST_SCANNED) return { ...preview, isComplete: false, next: preview.next ?? capture.key };
      await pace();
      const outcome = trial.outcomeFor(capture, points, otherBooks.get(capture.origin?.member ?? holdings.name) ?? []);
      if (!outcome) continue;
      tally(preview, outcome);
      const { isCovered, ...effects } = outcome;
      const isChanged = effects.hiddenAt.length + effects.visibleAt.length > 0;
      if (!isChanged && (request.onlyChanges || !isCovered)) continue;
      if (preview.examples.length >= request.limit) preview.next ??= capture.key;
      else preview.examples.push({ url: capture.url, timestamp: formatTimestamp(capture.timestamp), ...effects });
    }
  }
  return preview;
}

interface Outcome extends Pick<Example, 'overriddenBy' | 'hiddenAt' | 'visibleAt'> {
  /** Whether the rule would cover the capture, and did not only use to. */
  readonly isCovered: boolean;
}

function tally(preview: Preview, { isCovered, overriddenBy, hiddenAt, visibleAt }: Outcome): void {
  if (isCovered) preview[overriddenBy === null ? 'decided' : 'overridden']++;
  for (const point of preview.accessPoints) {
    if (hiddenAt.includes(point.name)) point.hidden++;
    if (visibleAt.includes(point.name)) point.visible++;
  }
}

/** A book of rules before and after one change. */
class Trial {
  readonly patterns: readonly string[];
  readonly #id: number;
  readonly #before: RuleBook;
  /** Copying a large book would be slow, so this takes only the rules that the captures bring up. */
  readonly #after = new RuleBook();
  /** Each has one rule at most: the stored one, and the one to be saved. */
  readonly #former: RuleBook;
  readonly #draft: RuleBook;

  constructor(book: RuleBook, { rule, deletes }: PreviewRequest) {
    const id = rule.id ?? Number.MAX_SAFE_INTEGER;
    const [former, draft] = [book.rules.get(id) ?? null, deletes ? null : { ...rule, id }];
    this.patterns = [...(former?.urlPatterns ?? []), ...(draft?.urlPatterns ?? [])];
    this.#id = id;
    this.#before = book;
    this.#former = bookOf(id, former);
    this.#draft = bookOf(id, draft);
    this.#after.setRule(id, draft);
    for (const policy of book.policies.values()) this.#after.policies.set(policy.id, policy);
  }

  /** Gives nothing for a capture that the rule has nothing to do with. */
  outcomeFor(capture: StoredCapture, points: readonly string[], otherBooks: readonly RuleBook[]): Outcome | undefined {
    const { url, toHide: forms } = CaptureForms.of(capture);
    const viewing = viewingOf(capture, url, Date.now());
    const winnerIn = (book: RuleBook): number | undefined => book.decide(book.rulesFor(forms), viewing, '').rule?.id;
    const isCovered = winnerIn(this.#draft) !== undefined;
    if (!isCovered && winnerIn(this.#former) === undefined) return undefined;

    const { specific, universal } = this.#before.rulesFor(forms);
    for (const { rule } of [...specific.flat(), ...universal])
      if (rule.id !== this.#id && !this.#after.rules.has(rule.id)) this.#after.setRule(rule.id, rule);
    const allows = (book: RuleBook, point: string): boolean => new Judge(book, point).allows(capture);
    const changed = points.filter(
      (point) =>
        allows(this.#before, point) !== allows(this.#after, point) && otherBooks.every((book) => allows(book, point)),
    );
    const hiddenAt = changed.filter((point) => allows(this.#before, point));
    const winner = isCovered ? winnerIn(this.#after) : undefined;
    return {
      isCovered,
      overriddenBy: winner === undefined || winner === this.#id ? null : winner,
      hiddenAt,
      visibleAt: changed.filter((point) => !hiddenAt.includes(point)),
    };
  }
}

function bookOf(id: number, rule: Stored<Rule> | null): RuleBook {
  const book = new RuleBook();
  book.setRule(id, rule);
  return book;
}
