import fc from 'fast-check';
import { afterAll } from 'vitest';
import { cleanUp } from './scratch.ts';

// A fixed seed keeps runs repeatable. Set SEED to explore other cases.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1996) });

afterAll(cleanUp);
