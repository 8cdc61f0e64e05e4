import type { Canonicaliser } from '../formats/urlkey/canonicaliser.ts';
import { CaptureTable } from '../storage/captures/capture-table.ts';
import type { ReadableStore } from '../storage/store.ts';
import { CurrentRules } from './access/current-rules.ts';
import { Aliases } from './aliases.ts';
import { FileNames, type NameBudget } from './file-names.ts';
import type { Format } from './meta.ts';
import type { CaptureSource, ReadContext, VisibleCaptures } from './query/capture-source.ts';
import { LongHistories } from './query/closest-scan.ts';
import { CollectionCaptures } from './query/collection-captures.ts';
import { PageStarts } from './query/page-starts.ts';
import { planOf } from './query/plan.ts';
import type { Query } from './query/query.ts';

/** One thread's view of a collection, for reading, with that thread's caches. Changes go through the `Writer`. */
export class Collection implements CaptureSource {
  readonly name: string;
  readonly store: ReadableStore;
  readonly format: Format;
  readonly canonicaliser: Canonicaliser;
  readonly captures: CaptureTable;
  readonly files: FileNames;
  readonly aliases: Aliases;
  readonly rules: CurrentRules;
  readonly longHistories = new LongHistories();
  readonly pageStarts = new PageStarts();

  constructor(name: string, store: ReadableStore, format: Format, canonicaliser: Canonicaliser, names?: NameBudget) {
    this.name = name;
    this.store = store;
    this.format = format;
    this.canonicaliser = canonicaliser;
    this.captures = new CaptureTable(store);
    this.files = new FileNames(store, names);
    this.aliases = new Aliases(store);
    this.rules = new CurrentRules(store);
  }

  async visibleCaptures(query: Query, context: ReadContext): Promise<VisibleCaptures> {
    return new CollectionCaptures(this, await planOf(this, query, context.pace), query, context);
  }
}
