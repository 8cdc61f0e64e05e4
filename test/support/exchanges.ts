import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { clientOf, startServer } from './server.ts';

function timeless(key, value) {
  if (key === 'accessPoints') return value.toSorted();
  return value && (key === 'created' || key === 'modified') ? 'a time' : value;
}

/** Readers that leave out what no client depends on. */
const READERS = {
  'application/json': (text) => JSON.parse(text, timeless),
  'application/xml': (text) => text.replace(/<enddate>\d+|(?<=>)\s+(?=<|$)/g, ''),
  'text/x-cdxj': (text) => text.split('\n').map((row) => row.replace(/{.*/, sortedMembers)),
};

function sortedMembers(json) {
  return JSON.stringify(Object.entries(JSON.parse(json)).sort());
}

/** Plays a file of recorded requests, and checks each answer. `plain` is an empty server, for a file that has no settings. */
export async function playExchanges(path, { moreFlags = [], plain }) {
  const { flags, env, steps } = JSON.parse(readFileSync(path, 'utf8'));
  const allFlags = [...flags.map((flag) => flag.replace('$HERE', dirname(path))), ...moreFlags];
  const isPlain = allFlags.length + Object.keys(env).length === 0;
  const server = isPlain ? plain : await startServer(allFlags, { env });
  const client = clientOf(new URL(server.url).origin);
  for (const { method, path: target, body, base64, headers, want } of steps) {
    const got = await client.send(method, target, base64 ? Buffer.from(base64, 'base64') : body, headers);
    const check = (value) => expect.soft(value, `${method} ${target.slice(0, 200)}`);
    const read = READERS[want.type] ?? String;
    check(got.status).toBe(want.status);
    if (want.type) check(got.headers['content-type'].split(';')[0]).toBe(want.type);
    if (want.urlkey) check(got.headers['outbackcdx-urlkey']).toBe(want.urlkey);
    if (want.matches) check(got.text).toMatch(new RegExp(want.matches, 'is'));
    if (want.lacks) check(got.text).not.toContain(want.lacks);
    if (want.body !== undefined) check(read(got.text)).toEqual(read(want.body));
  }
  if (!isPlain) await server.stop();
  else for (const name of await plain.json('/api/collections')) await plain.send('DELETE', `/${name}?confirm=${name}`);
  return steps.length;
}
