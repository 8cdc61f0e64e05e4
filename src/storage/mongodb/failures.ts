import { messageOf, SpinifexError } from '../../base/errors.ts';

/** An address, or a message that quotes one, without its user, password or options. */
export function withoutCredentials(text: string): string {
  return text.replace(/(mongodb(?:\+srv)?:\/\/)(?:.*@)?([^\s?]*)\S*/gs, '$1$2');
}

/** Runs an operation. Any failure of the driver's becomes ours, so that it can never pass for an empty answer. */
export async function onCluster<T>(operation: () => Promise<T>): Promise<T> {
  try {
    return await operation();
  } catch (error) {
    if (!(error instanceof Error) || !/^(?:Mongo|PoolCleared|BSON)/.test(error.name)) throw error;
    throw new SpinifexError('unavailable', 'The cluster cannot be reached, or has failed', {
      cause: new Error(withoutCredentials(messageOf(error))),
    });
  }
}
