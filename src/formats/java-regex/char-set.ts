type Range = readonly [first: number, last: number];

/** Code points as sorted ranges that do not touch. Both engines are given these, never named classes. */
export type CharSet = readonly Range[];

const LAST_CODE_POINT = 0x10ffff;

export function union(...sets: CharSet[]): CharSet {
  const merged: [number, number][] = [];
  for (const [first, last] of ([] as Range[]).concat(...new Set(sets)).sort((a, b) => a[0] - b[0])) {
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

/** The parts of Unicode that hold characters, cut so that high surrogates do not pair with low ones. */
const SCANNED: CharSet = [
  [0, 0xdbff],
  [0xdc00, 0xffff],
  [0x10000, 0x3ffff],
  [0xe0000, 0xeffff],
];

/** The other planes are unassigned or private, so all but their last two code points are alike. */
const SAMPLED = [4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 16].flatMap((plane): CharSet => {
  const start = plane << 16;
  return [
    [start, start + 0xfffd],
    [start + 0xfffe, start + 0xffff],
  ];
});

function textOf([first, last]: Range): string {
  let text = '';
  for (let start = first; start <= last; start += 1024) {
    text += String.fromCodePoint(...new Array<number>(1024).fill(start).map((code, i) => code + i));
  }
  return text;
}

// These are tables of facts about Unicode. They are filled on first use because they are slow to make.
let scannedTexts: string[] | undefined;
const resolved = new Map<string, CharSet>();

/** The members of a JavaScript class, given without its brackets, found by trying it on all of Unicode. */
export function membersOf(body: string): CharSet {
  const known = resolved.get(body);
  if (known) return known;
  const runs = new RegExp(`([${body}]+)|[^${body}]+`, 'gv');
  // Only a class with a property, such as \p{L}, has members above U+2029 and needs all of Unicode scanned.
  if (body.includes('{')) scannedTexts ??= SCANNED.map(textOf);
  const ranges = SAMPLED.filter(([first]) => String.fromCodePoint(first).replace(runs, '$1'));
  for (const [i, text] of (scannedTexts ?? [textOf([0, 0x2029])]).entries()) {
    const [start] = SCANNED[i];
    const width = start > 0xffff ? 2 : 1;
    for (const { index, 1: run } of text.matchAll(runs)) {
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
    const otherCase = [0x41, 0x61]
      .map((a): Range => [Math.max(first, a), Math.min(last, a + 25)])
      .filter(([from, to]) => from <= to)
      .map(([from, to]): Range => [from ^ 0x20, to ^ 0x20]);
    return union(range, otherCase);
  }
  unicodeCases ??= listCases();
  const cases = unicodeCases;
  const forms = first === last ? caseForms(first) : [...cases.keys()].filter((form) => form >= first && form <= last);
  const others = forms.flatMap((form) => cases.get(form) ?? []).map((code): Range => [code, code]);
  return union(range, others);
}
