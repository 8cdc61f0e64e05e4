import { type CharSet, complement, membersOf } from './char-set.ts';

/** Java's names for classes, each with the body of a JavaScript class that has the same members. */
type Table = Readonly<Record<string, string>>;

const GRAPHIC = '[^\\p{White_Space}\\p{Cc}\\p{Cs}\\p{Cn}]';
const IGNORABLE = '\\0-\\x08\\x0e-\\x1b\\x7f-\\x9f\\p{Cf}';
export const UNICODE_WORD = '\\p{Alpha}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}';

/** The POSIX classes: their ASCII meaning, then their meaning under the flag `U` or the prefix `Is`. */
const POSIX: Readonly<Record<string, readonly [ascii: string, unicode: string]>> = {
  Lower: ['a-z', '\\p{Lower}'],
  Upper: ['A-Z', '\\p{Upper}'],
  Alpha: ['A-Za-z', '\\p{Alpha}'],
  Digit: ['0-9', '\\p{Nd}'],
  Alnum: ['0-9A-Za-z', '\\p{Alpha}\\p{Nd}'],
  Punct: ['[!-~]--[0-9A-Za-z]', '\\p{P}'],
  Graph: ['!-~', GRAPHIC],
  Print: [' -~', `${GRAPHIC}\\p{Zs}`],
  Blank: [' \\t', '\\p{Zs}\\t'],
  Cntrl: ['\\0-\\x1f\\x7f', '\\p{Cc}'],
  XDigit: ['0-9A-Fa-f', '\\p{Nd}\\p{Hex_Digit}'],
  Space: [' \\t-\\r', '\\p{White_Space}'],
};

const SHORTHANDS: typeof POSIX = {
  d: POSIX.Digit,
  s: POSIX.Space,
  w: ['\\w', UNICODE_WORD],
  h: ['\\t\\p{Zs}\\u180e', '\\t\\p{Zs}\\u180e'],
  v: ['\\n-\\r\\x85\\u2028\\u2029', '\\n-\\r\\x85\\u2028\\u2029'],
};

/** Properties that follow `Is`, in any case. */
const BINARY: Table = {
  ...Object.fromEntries(Object.entries(POSIX).map(([name, [, unicode]]) => [name.toLowerCase(), unicode])),
  alphabetic: '\\p{Alpha}',
  assigned: '\\P{Cn}',
  control: '\\p{Cc}',
  hexdigit: POSIX.XDigit[1],
  ideographic: '\\p{Ideographic}',
  joincontrol: '\\p{Join_Control}',
  letter: '\\p{L}',
  lowercase: '\\p{Lower}',
  noncharactercodepoint: '\\p{NChar}',
  punctuation: '\\p{P}',
  titlecase: '\\p{Lt}',
  uppercase: '\\p{Upper}',
  whitespace: '\\p{White_Space}',
  word: UNICODE_WORD,
};

const CATEGORY = /^(?:L[ultmoC]?|M[nce]?|N[dlo]?|Z[slp]?|C[cfosn]?|P[dsecoif]?|S[mcko]?)$/;

const OTHERS: Table = {
  all: '\\p{Any}',
  ASCII: '\\0-\\x7f',
  L1: '\\0-\\xff',
  LD: '\\p{L}\\p{Nd}',
  javaAlphabetic: '\\p{Alpha}',
  javaDefined: '\\P{Cn}',
  javaDigit: '\\p{Nd}',
  javaIdentifierIgnorable: IGNORABLE,
  javaIdeographic: '\\p{Ideographic}',
  javaISOControl: '\\p{Cc}',
  javaJavaIdentifierPart: `\\p{L}\\p{Nl}\\p{Sc}\\p{Pc}\\p{Nd}\\p{Mc}\\p{Mn}${IGNORABLE}`,
  javaJavaIdentifierStart: '\\p{L}\\p{Nl}\\p{Sc}\\p{Pc}',
  javaLetter: '\\p{L}',
  javaLetterOrDigit: '\\p{L}\\p{Nd}',
  javaLowerCase: '\\p{Lower}',
  javaMirrored: '\\p{Bidi_Mirrored}',
  javaSpaceChar: '\\p{Z}',
  javaTitleCase: '\\p{Lt}',
  javaUnicodeIdentifierPart: `\\p{ID_Continue}\\u2e2f${IGNORABLE}`,
  javaUnicodeIdentifierStart: '\\p{ID_Start}\\u2e2f',
  javaUpperCase: '\\p{Upper}',
  javaWhitespace: '[\\t-\\r\\x1c-\\x1f\\p{Z}]--[\\xa0\\u2007\\u202f]',
};

function lookUp<T>(table: Readonly<Record<string, T>>, name: string | undefined): T | undefined {
  return name !== undefined && Object.hasOwn(table, name) ? table[name] : undefined;
}

/** Under the flag `i`, a class of one case stands for every case. */
function caseless(body: string, ignoreCase: boolean, titleCase: string): string {
  if (!ignoreCase) return body;
  if (body === 'a-z' || body === 'A-Z') return 'A-Za-z';
  if (body === '\\p{Lt}') return titleCase;
  return body.replace(/^\\p\{L[ul]\}$/, '\\p{LC}').replace(/^\\p\{(?:Lower|Upper)\}$/, '\\p{Cased}');
}

function script(name: string): string | undefined {
  const spelled = name.toLowerCase().replace(/(?<![a-z])[a-z]/g, (initial) => initial.toUpperCase());
  const body = `\\p{Script=${spelled.replace('Signwriting', 'SignWriting')}}`;
  try {
    return /^\w+$/.test(name) && new RegExp(body, 'v') ? body : undefined;
  } catch {
    return undefined;
  }
}

function general(name: string, ignoreCase: boolean): string | undefined {
  if (CATEGORY.test(name)) return caseless(`\\p{${name}}`, ignoreCase, '\\p{LC}');
  const body = lookUp(POSIX, name)?.[0] ?? lookUp(OTHERS, name);
  return body && caseless(body, ignoreCase, '\\p{Cased}');
}

function propertyBody(name: string, flags: string): string | undefined {
  const ignoreCase = flags.includes('i');
  const [, key, value] = /^(\w+)=(.*)$/.exec(name) ?? [];
  if (/^(?:sc|script)$/i.test(key)) return script(value);
  if (/^(?:gc|general_category)$/i.test(key)) return general(value, ignoreCase);
  const prefixed = name.startsWith('Is');
  const bare = prefixed ? name.slice(2) : name;
  const isUnicodePosix = flags.includes('U') && Object.keys(POSIX).some((n) => n.toLowerCase() === name.toLowerCase());
  const binary = prefixed || isUnicodePosix ? lookUp(BINARY, bare.toLowerCase().replaceAll('_', '')) : undefined;
  if (binary) return caseless(binary, ignoreCase, '\\p{Cased}');
  return general(bare, ignoreCase) ?? (prefixed ? script(bare) : undefined);
}

/** The class `\p{name}`, or undefined for an unknown name and for Unicode blocks, of which Node has no table. */
export function property(name: string, flags: string): CharSet | undefined {
  const body = propertyBody(name, flags);
  return body === undefined ? undefined : membersOf(body);
}

/** The class of `\d`, `\s`, `\w`, `\h` or `\v`, or for a capital letter its complement. */
export function shorthand(letter: string, flags: string): CharSet {
  const set = membersOf(SHORTHANDS[letter.toLowerCase()][flags.includes('U') ? 1 : 0]);
  return letter < 'a' ? complement(set) : set;
}

/** The characters that end a line, as the body of a class. */
export function lineEnds(flags: string): string {
  return flags.includes('d') ? '\\n' : '\\n\\r\\x85\\u2028\\u2029';
}
