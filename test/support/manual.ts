import { readFileSync } from 'node:fs';

/** The code blocks in one language on a page of the manual, so that a test runs what readers see. */
export function blocksIn(page, language) {
  const blocks = readFileSync(page, 'utf8').matchAll(new RegExp(`^\`{3}${language}\\n(.*?)^\`{3}`, 'gms'));
  return Array.from(blocks, ([, block]) => block);
}
