import { readdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { run } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/server.ts';
import { pythonWith } from './python.ts';

const programs = await pythonWith('openapi-generator.txt');
const server = await startServer();

test('a Python client that is generated from /swagger.json loads, queries and posts a rule', async () => {
  const folder = scratchFolder();
  const document = await server.get('/swagger.json');
  writeFileSync(join(folder, 'swagger.json'), document);
  const env = { PATH: programs + delimiter + process.env.PATH, PYTHONPATH: folder };
  const flags = ['--path', 'swagger.json', '--meta', 'none', '--output-path', 'spinifex_client'];
  await run(join(programs, 'openapi-python-client'), ['generate', ...flags], { cwd: folder, env });

  // The generator passes over an operation that it cannot understand, with only a warning.
  const modules = readdirSync(join(folder, 'spinifex_client/api'), { recursive: true });
  expect(modules.filter((name) => /[a-z]\.py$/.test(name))).toHaveLength(document.match(/"operationId":"/g).length);

  const printed = await run(join(programs, 'python'), ['test/clients/generated_client.py', server.url], { env });
  expect(JSON.parse(printed)).toEqual({
    loaded: 'Added 288 records\n',
    closest: await server.get('/demo?url=herbarium.example&sort=closest&closest=2020&limit=3'),
    captures: 288,
    rule: [['*.herbarium.example'], 500, null],
    decision: [false, true],
    public: '',
    missing: [404, 'not-found'],
  });
});
