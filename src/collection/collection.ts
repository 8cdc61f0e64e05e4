import type { Canonicaliser } from '../formats/urlkey/canonicaliser.ts';
import type { Store } from '../storage/store.ts';
import { CurrentRules } from './access/current-rules.ts';
import { Aliases } from './aliases.ts';
import { FileNames } from './file-names.ts';
import type { Format } from './meta.ts';

/** One thread's view of a collection, for reading. Changes go through the `Writer`. */
export class Collection {
  readonly name: string;
  readonly store: Store;
  readonly format: Format;
  readonly canonicaliser: Canonicaliser;
  readonly files: FileNames;
  readonly aliases: Aliases;
  readonly rules: CurrentRules;

  constructor(name: string, store: Store, format: Format, canonicaliser: Canonicaliser) {
    this.name = name;
    this.store = store;
    this.format = format;
    this.canonicaliser = canonicaliser;
    this.files = new FileNames(store);
    this.aliases = new Aliases(store);
    this.rules = new CurrentRules(store);
  }
}
