import { copyFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { run } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { install, packTarball } from './tarball.ts';

test('a TypeScript program outside the checkout compiles against the tarball, and runs', {
  timeout: 300_000,
}, async () => {
  const cwd = scratchFolder();
  await install(await packTarball(), cwd);
  copyFileSync('test/system/library-user.mts', join(cwd, 'program.mts'));
  // With a browser's types and none of Node's, and with the declarations themselves checked.
  const compilerOptions = { strict: true, module: 'nodenext', target: 'es2022', types: [], skipLibCheck: false };
  writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['program.mts'] }));
  await run(resolve('node_modules/.bin/tsc'), ['-p', cwd]);
  expect(JSON.parse(await run(process.execPath, ['program.mjs'], { cwd }))).toEqual({
    key: 'example,herbarium)/',
    read: 288,
    loaded: 288,
    found: 288,
    visible: 0,
    message: 'Withdrawn',
    failure: [404, 'not-found'],
  });
});
