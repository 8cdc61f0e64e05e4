import { type Key, MAX_KEY_LENGTH } from './store.ts';

/** After a prefix, this stands for the last of the keys that start with it. */
const LAST = '\xff'.repeat(8);

/**
 * Finds the lowest key above `from` that passes a test, given that the test fails from there up to some key and passes
 * for a while after it. It looks nearby first, so as not to leap to the end of a later run of failures.
 */
export async function firstPassing(from: Key, passes: (key: Key) => Promise<boolean>): Promise<Key | undefined> {
  let shared = from.length;
  while (shared >= 0 && !(await passes(from.slice(0, shared) + LAST))) shared--;
  if (shared < 0) return undefined;
  let prefix = from.slice(0, shared);
  let lowest = shared < from.length ? from.charCodeAt(shared) + 1 : 0;
  for (; lowest <= 0xff && prefix.length < MAX_KEY_LENGTH - LAST.length; lowest = 0) {
    const start = prefix;
    prefix += String.fromCharCode(await firstByte(lowest, (byte) => passes(start + String.fromCharCode(byte) + LAST)));
    if (await passes(prefix)) return prefix;
  }
  return prefix + LAST;
}

/** Takes longer and longer steps, and then halves the last. The highest byte is taken to pass. */
async function firstByte(lowest: number, passes: (byte: number) => Promise<boolean>): Promise<number> {
  let [low, high] = [lowest, lowest];
  for (let step = 1; high < 0xff && !(await passes(high)); step *= 2)
    [low, high] = [high + 1, Math.min(high + step, 0xff)];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (await passes(middle)) high = middle;
    else low = middle + 1;
  }
  return high;
}
