import { expect, test, vi } from 'vitest';
import { withinTimeLimit } from '../../../src/formats/java-regex/time-limit.ts';

function spin(): never {
  for (;;);
}

test('work that has used its CPU time is stopped once and for all', () => {
  const onStop = vi.fn();
  const clock = vi.fn().mockReturnValueOnce(0).mockReturnValue(5);
  expect(withinTimeLimit(spin, 5, onStop, clock)).toBeUndefined();
  expect(onStop).toHaveBeenCalledOnce();
});

test('work that was kept waiting for a core is tried again', () => {
  let stopped = false;
  const onStop = (): void => {
    stopped = true;
  };
  const work = (): string => (stopped ? 'done' : spin());
  expect(withinTimeLimit(work, 20, onStop, () => 0)).toEqual({ value: 'done' });
});

test('a stack overflow counts as running out, and other errors pass through', () => {
  const recurse = (): number => recurse() + 1;
  expect(withinTimeLimit(recurse, 1000)).toBeUndefined();
  expect(() => withinTimeLimit(() => JSON.parse('{'), 1000)).toThrow(SyntaxError);
});
