import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const undos = [];

/** Has something undone when the test file ends, latest first. */
export function atEnd(undo) {
  undos.push(undo);
}

export async function cleanUp() {
  while (undos.length > 0) await undos.pop()();
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'spinifex-test-'));
  atEnd(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
