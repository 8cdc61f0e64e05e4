import type { CollectionState } from '../../base/collection-state.ts';
import { hasCode, SpinifexError } from '../../base/errors.ts';

export interface CollectionHealth {
  readonly name: string;
  readonly state: CollectionState;
  /** If it is not serving, or is closed to access points: the cause, and the next step. */
  readonly problem: string | null;
}

/** Damage that is known to be one collection's. */
export class DamageTo extends SpinifexError {
  readonly collection: string;

  constructor(collection: string, damage: SpinifexError) {
    super('damaged', damage.message, { cause: damage.cause });
    this.collection = collection;
  }
}

export function blamedOn(collection: string, error: unknown): unknown {
  return hasCode(error, 'damaged') && !(error instanceof DamageTo) ? new DamageTo(collection, error) : error;
}

export function setAside(name: string, cause: string, remedy: string): SpinifexError {
  return new SpinifexError('damaged', `Collection ${name} is damaged, and is set aside. ${cause}. ${remedy}`);
}

export function outOfService(name: string, predicament: string, cause: string): SpinifexError {
  return new SpinifexError(
    'unavailable',
    `Collection ${name} ${predicament}. ${cause}. It recovers once that is mended`,
  );
}
