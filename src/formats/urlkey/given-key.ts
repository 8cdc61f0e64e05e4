import { escapeAll } from './escapes.ts';

/** A key that a user gave, with whatever no key can hold escaped as the canonicaliser would escape it. */
export function givenKey(text: string): string {
  return text.replace(/[^!-~]+/g, escapeAll);
}
