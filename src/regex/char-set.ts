type Range = readonly [first: number, last: number];

/** Code points as sorted ranges that do not touch. Both engines get these, so neither's idea of a class matters. */
export type CharSet = readonly Range[];

const LAST_CODE_POINT = 0x10ffff;

export function union(...sets: CharSet[]): CharSet {
  const merged: [number, number][] = [];
  for (const [first, last] of [...new Set(sets)].flat().sort((a, b) => a[0] - b[0])) {
    const previous = merged.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else merged.push([first, last]);
  }
  return merged;
}

export function complement(set: CharSet): CharSet {
  const starts = [0, ...set.map(([, last]) => last + 1)];
  const gaps = starts.map((start, i): Range => [start, (set[i]?.[0] ?? LAST_CODE_POINT + 1) - 1]);
  return gaps.filter(([first, last]) => first <= last);
}

export function intersection(...sets: CharSet[]): CharSet {
  return complement(union(...sets.map(complement)));
}

/** Where the scan of Unicode is cut: high surrogates must not pair with low ones, and planes keep the strings small. */
const STRETCHES = [0, 0xdc00, ...Array.from({ length: 17 }, (_, plane) => (plane + 1) << 16)];

function textOf(start: number, end: number): string {
  const bytes = Buffer.allocUnsafe(4 * (end - start));
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  let length = 0;
  for (let code = start; code < end; code++) {
    if (code > 0xffff) view.setUint16(2 * length++, 0xd7c0 + (code >> 10), true);
    view.setUint16(2 * length++, code > 0xffff ? 0xdc00 + (code & 0x3ff) : code, true);
  }
  return bytes.toString('utf16le', 0, 2 * length);
}

const resolved = new Map<string, CharSet>();

/** The members of a JavaScript class, given without its brackets, found by trying it on every code point. */
export function membersOf(body: string): CharSet {
  const known = resolved.get(body);
  if (known) return known;
  const runs = new RegExp(`([${body}]+)|[^${body}]+`, 'gv');
  const ranges: Range[] = [];
  // Only properties, which have braces, reach beyond the ideographic space.
  const cuts = body.includes('{') ? STRETCHES : [0, 0x3001];
  for (const [i, start] of cuts.slice(0, -1).entries()) {
    const width = start > 0xffff ? 2 : 1;
    for (const { index, 1: run } of textOf(start, cuts[i + 1]).matchAll(runs)) {
      if (run) ranges.push([start + index / width, start + (index + run.length) / width - 1]);
    }
  }
  const set = union(ranges);
  resolved.set(body, set);
  return set;
}

/** For each upper or lower case form, the characters that Java maps to it. */
let unicodeCases: Map<number, number[]> | undefined;

/** Java maps one character to one, where JavaScript makes SS of ß and adds a dot to the i of İ. */
function caseForms(code: number): [upper: number, lower: number] {
  const mapped = String.fromCodePoint(code).toUpperCase();
  const upper = [...mapped].length === 1 ? mapped : String.fromCodePoint(code);
  return [upper.codePointAt(0) ?? code, upper.toLowerCase().codePointAt(0) ?? code];
}

function listCases(): Map<number, number[]> {
  const cases = new Map<number, number[]>();
  for (const [first, last] of membersOf('\\p{Changes_When_Casemapped}')) {
    for (let code = first; code <= last; code++) {
      for (const form of caseForms(code)) cases.set(form, [...(cases.get(form) ?? []), code]);
    }
  }
  return cases;
}

/** A range of characters under the given flags: `i` adds the other case of ASCII letters, and `iu` of all letters. */
export function literalRange(first: number, last: number, flags: string): CharSet {
  const range: CharSet = [[first, last]];
  if (!flags.includes('i')) return range;
  if (!flags.includes('u')) {
    const letters = intersection(range, membersOf('A-Za-z'));
    return union(range, ...letters.map(([from, to]): CharSet => [[from ^ 0x20, to ^ 0x20]]));
  }
  unicodeCases ??= listCases();
  const cases = unicodeCases;
  const forms = first === last ? caseForms(first) : [...cases.keys()].filter((form) => form >= first && form <= last);
  const others = forms.flatMap((form) => cases.get(form) ?? []).map((code): Range => [code, code]);
  return union(range, others);
}
