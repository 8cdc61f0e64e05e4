import { pacer } from '../../base/pace.ts';
import { RuleBook } from '../../formats/rules/rule-book.ts';
import type { ReadableStore } from '../../storage/store.ts';
import { type HistoryEntry, lastId, recordsOf } from './records.ts';

/** Up to this many changes are made to the book in one go. More would hold the thread, so a new book is read. */
const MOST_CHANGES = 1000;

/** One thread's copy of a collection's rules. It follows their history. */
export class CurrentRules {
  readonly #store: ReadableStore;
  #book: RuleBook | undefined;
  #lastChange = 0;
  #revision: number | undefined;
  #refreshing: Promise<void> | undefined;

  constructor(store: ReadableStore) {
    this.#store = store;
  }

  /** A book that has every change that was acknowledged before the call. */
  async book(): Promise<RuleBook> {
    const wanted = this.#store.revision('access');
    // A refresh that was already under way may have missed the change. The one after it cannot.
    for (let tries = 0; !this.#book || (this.#revision !== wanted && tries < 2); tries++) {
      this.#refreshing ??= this.#refresh().finally(() => {
        this.#refreshing = undefined;
      });
      await this.#refreshing;
    }
    return this.#book;
  }

  async #refresh(): Promise<void> {
    const revision = this.#store.revision('access');
    const last = await lastId(this.#store, 'h');
    const current = last - this.#lastChange > MOST_CHANGES ? undefined : this.#book;
    const book = current ?? (await this.#readAll());
    // A book that was read just now lacks only the changes that were made while it was being read.
    const after = current ? this.#lastChange : last;
    const changes: HistoryEntry[] = [];
    for await (const slice of recordsOf(this.#store, 'h', { after })) changes.push(...slice);
    for (const change of changes) {
      if (change.kind === 'rule') book.setRule(change.id, change.after);
      else if (change.after) book.policies.set(change.id, change.after);
      else book.policies.delete(change.id);
    }
    this.#book = book;
    this.#lastChange = changes.at(-1)?.number ?? last;
    this.#revision = revision;
  }

  async #readAll(): Promise<RuleBook> {
    const book = new RuleBook();
    const pace = pacer();
    for await (const policies of recordsOf(this.#store, 'p'))
      for (const policy of policies) book.policies.set(policy.id, policy);
    for await (const rules of recordsOf(this.#store, 'r')) {
      for (const rule of rules) book.setRule(rule.id, rule);
      await pace();
    }
    return book;
  }
}
