// Posting and lifting erasures.
import { setTimeout as sleep } from 'node:timers/promises';
import { SpinifexError } from '../../base/errors.ts';
import { type Erasure, identityOf, type Scope } from '../../formats/rules/erasure.ts';
import { timeOf } from '../../formats/rules/rule.ts';
import type { ReadableStore } from '../../storage/store.ts';
import { checkErasable, checkMembersKnown, checkOwn, type Keeping } from '../groups/changes.ts';
import { erasuresAt, noSuchErasure, readErasures } from './records.ts';

export interface ErasureRequest extends Scope {
  readonly reason: string;
  readonly user: string;
}

const PATIENCE_MS = 30_000;
const LOOK_MS = 50;

async function membersOf({ groups }: Keeping, name: string): Promise<readonly string[]> {
  await groups.refresh();
  return groups.membership.entryOf(name)?.collections ?? [];
}

/** By the time that it finishes, the captures are hidden, and no load can bring them back. */
export async function erase(keeping: Keeping, name: string, request: ErasureRequest): Promise<number> {
  const { backends, groups } = keeping;
  checkOwn(backends, name);
  checkErasable(backends, await membersOf(keeping, name));
  await checkMembersKnown(keeping, name);
  let id = 0;
  await backends.capability(name, 'writes').revise(name, async (store) => {
    const last = (await readErasures(store)).at(-1);
    id = (last?.id ?? -1) + 1;
    // Its time tells it from an earlier one of the same captures.
    const time = timeOf(Math.max(Date.now(), last ? Date.parse(last.time) + 1 : 0));
    return { erasures: [{ id, ...request, time }] };
  });
  if (groups.membership.entryOf(name)) await groups.bindAll();
  return id;
}

/** Lets later loads store what an erasure covers. What it has erased stays so. */
export async function lift(keeping: Keeping, name: string, id: number, user: string): Promise<void> {
  const { backends, groups } = keeping;
  checkOwn(backends, name);
  const inForce = async (store: ReadableStore): Promise<Erasure> => {
    const erasure = (await readErasures(store)).find((one) => one.id === id && !one.lifted);
    if (!erasure) throw noSuchErasure(id);
    return erasure;
  };
  const erasure = await inForce(await backends.of(name).storeOf(name));
  const members = await membersOf(keeping, name);
  if (erasure.group && groups.membership.groupsOf(name).includes(erasure.group)) {
    const ofGroup = (await groups.stateOf(erasure.group))?.erasures ?? [erasure];
    if (ofGroup.some((one) => identityOf(one) === identityOf(erasure)))
      throw new SpinifexError('incompatible', `Erasure ${id} is one of group ${erasure.group}. Lift it there`);
  }
  await waitForSweeps(keeping, [name, ...members], erasure);
  await backends.capability(name, 'writes').revise(name, async (store) => ({
    erasures: [{ ...(await inForce(store)), lifted: { time: timeOf(Date.now()), user } }],
  }));
  if (members.length > 0) await groups.bindAll();
}

async function waitForSweeps({ backends }: Keeping, names: readonly string[], erasure: Erasure): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  const isSweeping = async (name: string): Promise<boolean> =>
    (await erasuresAt(await backends.of(name).storeOf(name), 'sweeping')).some(
      (one) => identityOf(one) === identityOf(erasure),
    );
  for (const name of names) {
    for (; await isSweeping(name); await sleep(LOOK_MS)) {
      if (Date.now() > deadline)
        throw new SpinifexError(
          'incompatible',
          `Erasure ${erasure.id} is still running in ${name}. Lift it once it is done`,
        );
    }
  }
}
