// Ways to spoil files, and to see that they were left alone.
import { hash } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export function filesIn(folder, pattern = /./) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return paths.filter((path) => pattern.test(path) && statSync(path, { throwIfNoEntry: false })?.isFile()).sort();
}

export function largestIn(folder, pattern) {
  return filesIn(folder, pattern).sort((a, b) => statSync(b).size - statSync(a).size)[0];
}

/** Changes a file where it is, so that a process that has it open sees the change. */
export function edit(path, change) {
  const bytes = readFileSync(path);
  change(bytes);
  writeFileSync(path, bytes, { flag: 'r+' });
}

export function flip(path, at = statSync(path).size >> 1, bit = 0) {
  edit(path, (bytes) => {
    bytes[at] ^= 1 << bit;
  });
}

/** Each file's path below the folder, and a digest of its content. */
export function fingerprint(folder, pattern) {
  return filesIn(folder, pattern).map((path) => `${path.slice(folder.length)} ${hash('md5', readFileSync(path))}`);
}

export const block = (server, name, pattern) =>
  server.postJson(`/${name}/access/rules`, { policyId: 2, urlPatterns: [pattern] });

export async function stateOf(server, name = 'c') {
  return (await server.json('/api/status')).collections.find((one) => one.name === name)?.state;
}
