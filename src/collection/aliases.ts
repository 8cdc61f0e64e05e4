// Aliases, in the `aliases` key space. Each is kept twice, so that it can be followed either way:
//
//   | f | alias |  ->  alias, space, target          | t | target | 00 | hash of alias |  ->  alias

import { SpinifexError } from '../base/errors.ts';
import { type Pace, pacer } from '../base/pace.ts';
import { boundedUrlKey, shortHash } from '../storage/captures/capture-key.ts';
import {
  firstRow,
  type Key,
  keyOf,
  type ReadableStore,
  type Store,
  slicesOf,
  startingWith,
  valueIn,
  type Write,
} from '../storage/store.ts';

/** The most URLs that aliases may join, in a chain or around one target. */
export const MAX_GROUP = 100_000;

export interface Alias {
  readonly alias: string;
  readonly target: string;
}

/** URL keys that aliases join. An exact query for any of them lists the captures of all under the target. */
export interface AliasGroup {
  readonly target: string;
  readonly members: readonly string[];
}

function forwardKey(alias: string): Key {
  return `f${boundedUrlKey(alias)}`;
}

function backwardPrefix(target: string): Key {
  return `t${boundedUrlKey(target)}\0`;
}

function parseAlias(value: Buffer): Alias {
  const [alias, target] = value.toString('latin1').split(' ');
  return { alias, target };
}

export async function readTarget(store: ReadableStore, alias: string): Promise<string | undefined> {
  const value = await store.get('aliases', forwardKey(alias));
  return value && parseAlias(value).target;
}

/** The writes that point an alias at a target, or without one remove it. */
export async function aliasWrites(store: ReadableStore, alias: string, target: string | undefined): Promise<Write[]> {
  const space = 'aliases';
  const former = await readTarget(store, alias);
  const writes: Write[] = former === undefined ? [] : [{ space, key: backwardPrefix(former) + shortHash(alias) }];
  if (target === undefined) return [...writes, { space, key: forwardKey(alias) }];
  return [
    ...writes,
    { space, key: forwardKey(alias), value: Buffer.from(`${alias} ${target}`) },
    { space, key: backwardPrefix(target) + shortHash(alias), value: Buffer.from(alias) },
  ];
}

/**
 * Follows aliases to their ends, for as long as they do not change. It has no limit, since a change that is in the
 * journal must not be refused, and follows each chain once.
 */
export class FinalTargets {
  readonly #store: ReadableStore;
  readonly #known = new Map<string, string>();
  readonly #pace = pacer();

  constructor(store: ReadableStore) {
    this.#store = store;
  }

  async finalTargetOf(urlKey: string): Promise<string> {
    const chain = new Set<string>();
    let target = urlKey;
    // A load that is half applied may show a cycle.
    for (let next: string | undefined = urlKey; next && !chain.has(next); next = await readTarget(this.#store, next)) {
      const known = this.#known.get(next);
      target = known ?? next;
      if (known) break;
      chain.add(next);
      await this.#pace();
    }
    for (const alias of chain) this.#known.set(alias, target);
    return target;
  }
}

/** Reads a collection's aliases. One that has none pays for no look-up. */
export class Aliases {
  readonly #store: ReadableStore;
  #emptyAt: number | undefined;
  #occupiedAt: number | undefined;

  constructor(store: ReadableStore) {
    this.#store = store;
  }

  async groupOf(urlKey: string, pace: Pace): Promise<AliasGroup> {
    const revision = this.#store.revision('aliases');
    if (revision !== this.#emptyAt && revision !== this.#occupiedAt) {
      if (await firstRow(this.#store, 'aliases', {})) this.#occupiedAt = revision;
      else this.#emptyAt = revision;
    }
    if (revision === this.#emptyAt) return { target: urlKey, members: [urlKey] };

    // These are sets because a load that is half applied may show a cycle that it goes on to undo.
    const members = new Set<string>();
    let target = urlKey;
    for (
      let next: string | undefined = urlKey;
      next && !members.has(next);
      next = await readTarget(this.#store, next)
    ) {
      target = next;
      join(members, next);
      await pace();
    }
    for (const member of members) {
      for await (const rows of slicesOf(this.#store.scan('aliases', startingWith(backwardPrefix(member))))) {
        for (const row of rows) join(members, valueIn(row).toString('latin1'));
        await pace();
      }
    }
    return { target, members: [...members] };
  }

  async leadsBack(alias: string, target: string): Promise<boolean> {
    return (await this.#store.get('aliases', backwardPrefix(target) + shortHash(alias))) !== undefined;
  }

  /** Every alias from a key on, in slices. */
  async *from(urlKey: string): AsyncGenerator<Alias[]> {
    const range = { ...startingWith('f'), from: forwardKey(urlKey), bulk: true };
    for await (const rows of slicesOf(this.#store.scan('aliases', range))) {
      yield rows.map((row) => parseAlias(valueIn(row)));
    }
  }
}

function join(members: Set<string>, member: string): void {
  members.add(member);
  if (members.size <= MAX_GROUP) return;
  throw new SpinifexError('too-costly', `Aliases join this URL to more than ${MAX_GROUP} others`);
}

/** Writes anew the rows that lead from targets back to their aliases, as is needed after some rows were lost. */
export async function mendAliases(store: Store): Promise<void> {
  for await (const rows of slicesOf(store.scan('aliases', startingWith('t'))))
    await store.writeEach(rows.map((row) => ({ space: 'aliases', key: keyOf(row) })));
  for await (const aliases of new Aliases(store).from(''))
    for (const { alias, target } of aliases) await store.writeEach(await aliasWrites(store, alias, target));
}
