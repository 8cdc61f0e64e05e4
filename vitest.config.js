import { availableParallelism } from 'node:os';
import { configDefaults, defineConfig } from 'vitest/config';

const common = { testTimeout: 60_000, hookTimeout: 60_000, setupFiles: ['test/support/setup.ts'] };

/** Suites that need more than Node, or more than a minute. Each has a script, `npm run test:NAME`. */
const slowSuites = ['clients', 'shared', 'system', 'browser', 'cluster'];

export default defineConfig({
  test: {
    // Most tests wait for a server, so even two cores can run two files.
    maxWorkers: Math.max(availableParallelism() - 1, 2),
    projects: [
      {
        test: {
          ...common,
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [...configDefaults.exclude, ...slowSuites.map((name) => `test/${name}/**`)],
        },
      },
      ...slowSuites.map((name) => ({
        test: { ...common, name, include: [`test/${name}/**/*.test.ts`], hookTimeout: 600_000 },
      })),
    ],
  },
});
