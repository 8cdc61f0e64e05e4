import { createHash } from 'node:crypto';
import { secondsOf } from '../../base/timestamp.ts';
import { Coverage, type Erasure, type Scope } from '../../formats/rules/erasure.ts';
import { formsOfKey } from '../../formats/rules/key-forms.ts';
import { formsOf } from '../../formats/rules/patterns.ts';
import { parsePosition, type TablePosition, urlKeyStartAt } from '../../storage/captures/capture-table.ts';
import type { StoredCapture } from '../../storage/captures/stored-capture.ts';
import { Batch, type EntryCursor } from '../../storage/journal/batch.ts';
import { EntryReader, filterBatch } from '../../storage/journal/batch-filter.ts';
import { CaptureForms } from '../access/capture-forms.ts';

type NumberedScope = Scope & { readonly id: number };

/**
 * This thread's erasers that are in use, by signature and ids. One for 100,000 patterns takes a second to prepare, and is
 * wanted again after every change of rules, by every large load, and by every member of a group.
 */
const inUse = new Map<string, WeakRef<Eraser>>();

/** Some erasures, ready to be held against captures, aliases and loads. Each method gives the ids of those that apply. */
export class Eraser {
  /** The same for two erasers that leave the same things out of a load. */
  readonly signature: string;
  readonly #erasures: readonly NumberedScope[];
  #prepared: Coverage | undefined;
  readonly #entries = new EntryReader();
  #lastForms: CaptureForms | undefined;

  /** Gives nothing if all of them have been lifted. */
  static inForce(erasures: readonly Erasure[]): Eraser | undefined {
    const unlifted = erasures.filter(({ lifted }) => !lifted);
    return unlifted.length > 0 ? Eraser.of(unlifted) : undefined;
  }

  static of(erasures: readonly NumberedScope[]): Eraser {
    const scopes = erasures.map(({ urlPatterns, captured }) => [urlPatterns, captured]);
    const signature = createHash('sha256').update(JSON.stringify(scopes)).digest('base64');
    const key = `${signature} ${erasures.map(({ id }) => id)}`;
    const known = inUse.get(key)?.deref();
    if (known) return known;
    for (const [other, reference] of inUse) if (!reference.deref()) inUse.delete(other);
    const eraser = new Eraser(erasures, signature);
    inUse.set(key, new WeakRef(eraser));
    return eraser;
  }

  private constructor(erasures: readonly NumberedScope[], signature: string) {
    this.#erasures = erasures;
    this.signature = signature;
  }

  /** Look-ups never need it once the erasures are done. */
  get #coverage(): Coverage {
    this.#prepared ??= new Coverage(this.#erasures);
    return this.#prepared;
  }

  ofCapture(capture: StoredCapture): number[] {
    this.#lastForms = CaptureForms.of(capture, this.#lastForms);
    return this.#coverage.idsAt(this.#lastForms.toErase, secondsOf(capture.timestamp) * 1000);
  }

  ofUrl(url: string, timestamp: number): number[] {
    return this.#coverage.idsAt(formsOf(url), secondsOf(timestamp) * 1000);
  }

  mayReach(position: TablePosition): boolean {
    return this.#coverage.mayReach(urlKeyStartAt(position));
  }

  ofAlias({ alias, target }: { readonly alias: string; readonly target?: string }): number[] {
    return this.#coverage.idsNaming(target === undefined ? [alias] : [alias, target]);
  }

  /** A deletion is filtered too, since it would write an erased URL to the journal and the store once more. */
  filter(bytes: Uint8Array): { batch: Uint8Array; leftOut: number } {
    const batch = new Batch(bytes);
    const { action, aliases: given } = batch.heading;
    const aliases = given.filter(({ from, to }) => this.ofAlias({ alias: from, target: to }).length === 0);
    let leftOut = given.length - aliases.length;
    const filtered = filterBatch(batch, { aliases }, (entry) => {
      const ids =
        action === 'add' ? this.ofCapture(this.#entries.captureAt(batch, entry)) : this.#ofDeletion(batch, entry);
      if (ids.length > 0) leftOut++;
      return ids.length === 0;
    });
    return { batch: leftOut > 0 ? filtered : bytes, leftOut };
  }

  /** It has only a key. A fuzzy key may be that of other URLs too, which the erasure spares. */
  #ofDeletion({ bytes }: Batch, { keyStart, offsetOrHashStart, valueStart, end }: EntryCursor): number[] {
    const { sortKey, timestamp } = parsePosition(bytes.toString('latin1', keyStart, offsetOrHashStart));
    const urlKey = bytes.toString('latin1', valueStart, end) || sortKey;
    return urlKey.startsWith('fuzzy:') ? [] : this.#coverage.idsAt(formsOfKey(urlKey), secondsOf(timestamp) * 1000);
  }
}
