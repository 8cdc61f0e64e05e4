import { expect, test } from 'vitest';
import { joinCohort, LARGEST_COHORT } from '../../../src/api/http/cohort.ts';

test('requests take each step together, a bounded number at a time', async () => {
  const steps = [];
  async function request() {
    await joinCohort();
    steps.push('read');
    await null;
    steps.push('write');
  }
  await Promise.all(Array.from({ length: LARGEST_COHORT + 1 }, request));
  await request();
  const each = (step) => Array(LARGEST_COHORT).fill(step);
  expect(steps).toEqual([...each('read'), ...each('write'), 'read', 'write', 'read', 'write']);
});
