import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { launch } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';

test('the check of imports refuses each breach of the layers, and nothing else', async () => {
  const breaches = {
    'storage/a.ts': "import { b } from '../collection/b.ts';",
    'client/a.ts': "import type { b } from '../storage/b.ts';",
    'api/routes/a.ts': "await import('../../server/b.ts');",
    'collection/a.ts': "import { Db } from 'mongodb';",
    'operations/a.ts': "store.scan('captures', {});",
    'utils/a.ts': '',
  };
  const allowed = { 'api/b.ts': "import { b } from '../storage/b.ts';", 'storage/b.ts': "store.scan('captures', {});" };
  const root = scratchFolder();
  for (const [path, source] of Object.entries({ ...breaches, ...allowed })) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), source);
  }
  const { code, stderr } = await launch(process.execPath, ['scripts/check-imports.js', root]).ended;
  const named = stderr
    .trim()
    .split('\n')
    .map((line) => line.slice(root.length + 1).split(':')[0]);
  expect([code, named.sort()]).toEqual([1, Object.keys(breaches).sort()]);
});
