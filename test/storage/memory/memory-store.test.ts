import { memoryEngine } from '../../../src/storage/memory/memory-store.ts';
import { conformanceSuite } from '../conformance.ts';

const engine = memoryEngine();

conformanceSuite(() => engine);
