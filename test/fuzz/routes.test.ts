// Requests made from the OpenAPI document: mostly as its schemas allow, and partly not.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/server.ts';
import { FUZZ_TIMEOUT, fuzz, mutationsOf } from './mutations.ts';

vi.setConfig({ testTimeout: FUZZ_TIMEOUT });
const server = await startServer(['--checkpoint-dir', scratchFolder(), '--warc-base-url', 'sample']);
await server.post('/demo', readFileSync('sample/herbarium.cdx'));
const { paths, components } = await server.json('/swagger.json');

const TEXTS = [
  ...['herbarium.example', '*.herbarium.example', 'https://herbarium.example/grasses/*', 'example,herbarium)/', '*'],
  ...['2020', '20200301093000', 'digest', 'urlkey:9', 'status:2..', '!~mime:html', 'url,timestamp', '(', '', 'public'],
  ...['constructor', '__proto__', 'type:urlquery url:herbarium.example', 'type:prefixquery url:a limit:1'],
];
const text = fc.oneof(fc.constantFrom(...TEXTS), mutationsOf(TEXTS).map(String));

function valuesOf(schema) {
  if (schema.$ref) return valuesOf(components.schemas[schema.$ref.split('/').pop()]);
  if (schema.allOf || schema.anyOf) return fc.oneof(...(schema.allOf ?? schema.anyOf).map(valuesOf));
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.type === 'boolean') return fc.boolean();
  if (schema.type === 'integer') return fc.oneof(fc.integer({ min: -2, max: 20 }), fc.maxSafeInteger());
  if (schema.type === 'array') return fc.array(mostly(schema.items), { maxLength: 3 });
  if (schema.type !== 'object') return text;
  if (!schema.properties) return fc.dictionary(text, mostly(schema.additionalProperties), { maxKeys: 3 });
  const members = Object.entries(schema.properties).map(([name, member]) => [name, mostly(member)]);
  return fc.record(Object.fromEntries(members), { requiredKeys: [] });
}

function mostly(schema) {
  return fc.oneof({ arbitrary: valuesOf(schema), weight: 9 }, fc.jsonValue({ maxDepth: 1 }));
}

const escaped = (value) =>
  encodeURIComponent((typeof value === 'string' ? value : JSON.stringify(value)).toWellFormed());

function requestsFor(template, method, { parameters, requestBody, 'x-example': example }) {
  const [examplePath, exampleQuery = ''] = example.split('?');
  const steps = template.split('/').map((step) => (step.startsWith('{') && step !== '{collection}' ? text : undefined));
  const otherPath = fc.tuple(...steps.map((step) => step ?? fc.constant(undefined))).map((values) =>
    template
      .replace('{collection}', 'demo')
      .split('/')
      .map((step, at) => (steps[at] ? escaped(values[at]) : step))
      .join('/'),
  );
  const pairs = parameters
    // Dropping the sample, or waiting a minute for a change, would leave little to test.
    .filter(({ name, in: place }) => place === 'query' && name !== 'confirm' && name !== 'wait')
    .map(({ name, schema }) => mostly(schema).map((value) => [value].flat().map((one) => `${name}=${escaped(one)}`)));
  const [{ schema, example: body } = {}] = Object.values(requestBody?.content ?? {});
  const bodies =
    typeof body === 'object'
      ? [mostly(schema).map((value) => JSON.stringify(value)), mutationsOf([JSON.stringify(body)])]
      : [body ? mutationsOf([body]) : fc.constant(undefined)];
  const keepsSample = method === 'delete' && template === '/{collection}';
  return fc
    .tuple(
      fc.oneof(fc.constant(examplePath), otherPath),
      fc.array(fc.oneof(fc.constant([]), ...pairs), { maxLength: 5 }),
      fc.constantFrom(keepsSample ? '' : exampleQuery, ''),
      fc.oneof(...bodies),
    )
    .map(([path, query, more, body]) => [method.toUpperCase(), `${path}?${[...query.flat(), more].join('&')}`, body]);
}

test('no request gets a 500, breaks its connection or hangs', async () => {
  const requests = Object.entries(paths).flatMap(([template, methods]) =>
    Object.entries(methods).map(([method, operation]) => requestsFor(template, method, operation)),
  );
  const statuses = new Set();
  await fuzz(
    fc.asyncProperty(fc.noBias(fc.oneof(...requests)), async (request) => {
      const { status, text } = await server.send(...request);
      statuses.add(status);
      // A route may be switched off, and a line that was loaded may name a WARC that is not there.
      const isExpected = status === 501 || (status === 502 && text.includes('Cannot read offset'));
      expect(isExpected ? 400 : status, text).toBeLessThan(500);
    }),
    3000,
  );
  expect([...statuses]).toEqual(expect.arrayContaining([200, 400, 404]));
});
