// A member keeps a record of its groups and a copy of their erasures, so that they go wherever it is copied to.

import { matcherOf } from '../../base/collection-name.ts';
import { type Erasure, identityOf } from '../../formats/rules/erasure.ts';
import type { BatchHeading } from '../../storage/journal/batch.ts';
import type { ReadableStore } from '../../storage/store.ts';
import { readErasures, readOutcome } from '../erasure/records.ts';
import { readGroups, readMembers } from './records.ts';

export interface GroupState {
  readonly members: readonly string[];
  readonly erasures: readonly Erasure[];
}

/** Gives nothing if a repair has lost its members. */
export async function readGroupState(store: ReadableStore): Promise<GroupState | undefined> {
  const members = await readMembers(store);
  return members && { members, erasures: await readErasures(store) };
}

export interface Binding {
  /** Absent if the member's records are right. */
  readonly changes: Partial<BatchHeading> | undefined;
  /** The groups in its record that do not list it. */
  readonly left: readonly string[];
  /** False if something must be done later. */
  readonly isComplete: boolean;
}

/** `expected` are the groups that it is thought to be in. One that `stateOf` cannot read goes on binding it. */
export async function bindingOf(
  member: string,
  store: ReadableStore,
  expected: readonly string[],
  stateOf: (group: string) => Promise<GroupState | undefined>,
): Promise<Binding> {
  const recorded = await readGroups(store);
  const own = await readErasures(store);
  const inForce = new Map(own.filter(({ lifted }) => !lifted).map((erasure) => [identityOf(erasure), erasure]));
  let nextId = (own.at(-1)?.id ?? -1) + 1;
  const groups: string[] = [];
  const erasures: Erasure[] = [];
  let isComplete = true;
  for (const group of [...new Set([...expected, ...recorded])].sort()) {
    const state = await stateOf(group);
    if (state && !matcherOf(state.members)(member)) continue;
    groups.push(group);
    for (const erasure of state?.erasures ?? []) {
      const copy = inForce.get(identityOf(erasure));
      if (!copy && !erasure.lifted) erasures.push({ ...erasure, id: nextId++, group });
      if (!copy || !erasure.lifted) continue;
      // Lifting it now would bring back the captures that the sweep has not reached.
      if ((await readOutcome(store, copy.id)).stage === 'sweeping') isComplete = false;
      else erasures.push({ ...copy, lifted: erasure.lifted });
    }
  }
  const changes = { ...(groups.join() !== recorded.join() && { groups }), ...(erasures.length > 0 && { erasures }) };
  const left = recorded.filter((group) => !groups.includes(group));
  return { changes: Object.keys(changes).length > 0 ? changes : undefined, left, isComplete };
}
