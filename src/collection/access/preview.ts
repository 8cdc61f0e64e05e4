import { formatTimestamp } from '../../base/timestamp.ts';
import { formsOf } from '../../formats/rules/patterns.ts';
import type { Rule } from '../../formats/rules/rule.ts';
import { RuleBook } from '../../formats/rules/rule-book.ts';
import type { Collection } from '../collection.ts';
import { list, type ReadContext } from '../query/listing.ts';
import { plainQuery, type Query } from '../query/query.ts';
import { viewingOf } from './visibility.ts';

export interface Preview {
  /** How many captures the rule would decide. */
  decided: number;
  /** How many more it covers, but would leave to a rule that takes precedence. */
  overridden: number;
  /** False if there were too many to look at them all. */
  isComplete: boolean;
  readonly examples: { url: string; timestamp: string; overriddenBy: number | null }[];
}

const MOST_SCANNED = 20_000;
const EXAMPLES = 25;

/** What a rule would do if it were saved. It looks under the patterns' own keys, so it misses wrapped and fuzzy ones. */
export async function previewRule(collection: Collection, rule: Rule, { pace }: ReadContext): Promise<Preview> {
  const draft = { ...rule, id: rule.id ?? Number.MAX_SAFE_INTEGER };
  const current = await collection.rules.book();
  const preview: Preview = { decided: 0, overridden: 0, isComplete: true, examples: [] };
  const [alone, together] = [new RuleBook(), new RuleBook()];
  for (const book of [alone, together]) book.setRule(draft.id, draft);
  const seen = new Set<string>();
  for (const pattern of rule.urlPatterns) {
    const query = { ...queryFor(collection, pattern), limit: MOST_SCANNED - seen.size, findNext: true };
    const { slices, ending } = list(collection, query, { scanCap: Infinity, accessPoint: undefined, pace });
    for await (const captures of slices) {
      for (const capture of captures) {
        if (seen.has(capture.key)) continue;
        seen.add(capture.key);
        const { url } = capture;
        const [forms, viewing] = [formsOf(url), viewingOf(capture, url, Date.now())];
        if (!alone.decide(alone.rulesFor(forms), viewing, '').rule) continue;
        for (const { rule: rival } of current.rulesFor(forms).specific.flat())
          if (!together.rules.has(rival.id)) together.setRule(rival.id, rival);
        const winner = together.decide(together.rulesFor(forms), viewing, '').rule?.id ?? draft.id;
        preview[winner === draft.id ? 'decided' : 'overridden']++;
        const example = {
          url,
          timestamp: formatTimestamp(capture.timestamp),
          overriddenBy: winner === draft.id ? null : winner,
        };
        if (preview.examples.length < EXAMPLES) preview.examples.push(example);
      }
    }
    preview.isComplete &&= !ending.position;
  }
  return preview;
}

function queryFor({ canonicaliser }: Collection, pattern: string): Query {
  if (pattern === '*') return plainQuery('', 'range');
  const urlKey = canonicaliser.plainKeyOf(pattern.replace(/^(?:\*\.)+|\*$/g, ''));
  return plainQuery(urlKey, pattern.startsWith('*.') ? 'domain' : pattern.endsWith('*') ? 'prefix' : 'exact');
}
