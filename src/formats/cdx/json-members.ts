const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/**
 * The members of a valid JSON object, given without its braces, each with its value as it was written.
 * Parsing a value and printing it again would round large numbers and reorder keys.
 */
export function jsonMembers(members: string): Map<string, string> {
  const found = new Map<string, string>();
  let depth = 0;
  let start = 0;
  let colon = -1;
  for (let at = 0; at <= members.length; at++) {
    // A comma is imagined after the last member, so that it ends as the others do.
    const character = members[at] ?? ',';
    if (character === '"') at = stringEnd(members, at);
    else if (character === '{' || character === '[') depth++;
    else if (character === '}' || character === ']') depth--;
    else if (depth === 0 && character === ':') colon = at;
    else if (depth === 0 && character === ',' && colon > start) {
      found.set(JSON.parse(members.slice(start, colon)), members.slice(colon + 1, at).trim());
      start = at + 1;
    }
  }
  return found;
}

function stringEnd(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text.charCodeAt(at) !== QUOTE) at += text.charCodeAt(at) === BACKSLASH ? 2 : 1;
  return at;
}
