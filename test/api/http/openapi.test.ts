import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { templateOf } from '../../../src/api/http/openapi/document.ts';
import { ROUTES } from '../../../src/api/routes/route-table.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { startServer } from '../../support/server.ts';

const flags = [
  '-c',
  '/cdx',
  '--checkpoint-dir',
  scratchFolder(),
  '--warc-base-url',
  'sample',
  '--service-worker',
  'bin/spinifex.js',
];
const server = await startServer(flags);
const { paths, servers } = await server.json('/swagger.json');
const operations = Object.entries(paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
);

test('the document has every route, and nothing else', () => {
  expect(operations.map(({ method, path }) => `${method} ${path}`).sort()).toEqual(
    ROUTES.map((route) => `${route.method} ${templateOf(route)}`).sort(),
  );
  expect(servers).toEqual([{ url: '/cdx' }]);
});

test("every route's example works on the sample", async () => {
  await server.post('/demo', readFileSync('sample/herbarium.cdx'));
  await server.postJson('/demo/access/rules', { policyId: 0, urlPatterns: ['other.example'] });
  const { headers } = await server.send('GET', '/demo/sequence');
  const destructiveLast = ({ method, path }) =>
    method === 'DELETE' ? 1000 - path.length : Number(path.includes('truncate'));
  for (const operation of operations.toSorted((a, b) => destructiveLast(a) - destructiveLast(b))) {
    const example = Object.values(operation.requestBody?.content ?? {})[0]?.example;
    const target = operation['x-example'].replace('since=0&epoch=x', `since=1&epoch=${headers['spinifex-epoch']}`);
    const answer = await server.send(
      operation.method,
      target,
      typeof example === 'object' ? JSON.stringify(example) : example,
    );
    const [type] = Object.keys(Object.values(operation.responses)[0].content);
    expect.soft(answer.status, `${operation.method} ${target}: ${answer.text.slice(0, 200)}`).toBeLessThan(400);
    if (type !== '*/*') expect.soft(answer.headers['content-type'], target).toContain(type);
  }
});
