import { expect, test } from 'vitest';
import { Cohorts, LARGEST_COHORT } from '../../../src/api/http/cohort.ts';

test('requests take each step together, a bounded number at a time', async () => {
  const cohorts = new Cohorts();
  const steps = [];
  async function request() {
    await cohorts.join();
    steps.push('read');
    await null;
    steps.push('write');
  }
  await Promise.all(Array.from({ length: LARGEST_COHORT + 1 }, request));
  await request();
  const each = (step) => Array(LARGEST_COHORT).fill(step);
  expect(steps).toEqual([...each('read'), ...each('write'), 'read', 'write', 'read', 'write']);
});
