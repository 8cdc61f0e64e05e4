import { quote } from '../../base/errors.ts';
import { type CharSet, complement, intersection, literalRange, membersOf, union } from './char-set.ts';
import { lineEnds, property, shorthand } from './named-classes.ts';
import { anchor, refusal, type Tree } from './tree.ts';

const DEEPEST_NESTING = 50;
const CONTROLS: Readonly<Record<string, number>> = { a: 7, t: 9, n: 10, v: 11, f: 12, r: 13, e: 27 };

// The pieces of syntax that are too long to read where they are used. Each is tried at the parser's position.
/** The start of any atom but a character or a named class. It matches the empty text before a `{`. */
const SPECIAL_ATOM = /[(.[*+?^$]|(?=\{)|\\(?:b\{g\}|[AzZbBRGXk1-9])/y;
/** Captures the bounds of `{n}`, `{n,}` or `{n,m}`. It also matches a stray `{`, which is then refused. */
const QUANTIFIER = /[*+?]|\{(\d+)(?:,(\d*))?\}|\{/y;
/** What may follow `(`: the sign of a lookaround or an atomic group, a name, or flags to set and to clear. */
const GROUP_OPENING = /\?(?:(<?[=!]|>)|<([A-Za-z][A-Za-z\d]*)>|([imsxudU]*)(?:-([imsxudU]*))?([:)]))/y;
/** Captures the letter of a shorthand such as `\d`, or else `p` or `P` and a name with or without braces. */
const NAMED_CLASS = /\\(?:([dswhvDSWHV])|([pP])(?:\{([^}]*)\}|(.)))/y;
const SURROGATE_PAIR_ESCAPE = /u([dD][89abAB][\da-fA-F]{2})\\u([dD][c-fC-F][\da-fA-F]{2})/y;
const HEX_ESCAPE = /x[\da-fA-F]{2}|u[\da-fA-F]{4}|x\{0*(?:10[\da-fA-F]{4}|[\da-fA-F]{1,5})\}/y;
const OCTAL_ESCAPE = /0(?:[0-3][0-7]{2}|[0-7]{1,2})/y;
/** What the flag `x` ignores. With the flag `d` too, only a line feed ends a comment. */
const SPACE_OR_COMMENT = /[ \t-\r]+|#(?:(?!\x85).)*/y;
const SPACE_OR_UNIX_COMMENT = /[ \t-\r]+|#[^\n]*/y;

/** Reads the syntax of java.util.regex.Pattern. Throws SyntaxError. */
export function parse(source: string): Tree {
  return new Parser(source).pattern();
}

function single(code: number): Tree {
  return { kind: 'set', set: [[code, code]] };
}

/** The fewest and the most rounds that a match of `QUANTIFIER` allows. */
function boundsOf([sign, least, most]: RegExpExecArray): { min: number; max: number } {
  if (sign === '?') return { min: 0, max: 1 };
  if (least === undefined) return { min: sign === '+' ? 1 : 0, max: Infinity };
  return { min: Number(least), max: most === '' ? Infinity : Number(most ?? least) };
}

class Parser {
  readonly #source: string;
  readonly #groupNames = new Map<string, number>();
  #at = 0;
  #flags = '';
  #quoting = false;
  #groups = 0;
  #depth = 0;

  constructor(source: string) {
    this.#source = source;
  }

  pattern(): Tree {
    const tree = this.#choice();
    if (!this.#atEnd()) throw refusal('Unmatched )', this.#at);
    return tree;
  }

  #choice(): Tree {
    const parts = [this.#sequence()];
    while (this.#take(/\|/y)) parts.push(this.#sequence());
    return parts.length === 1 ? parts[0] : { kind: 'choice', parts };
  }

  #sequence(): Tree {
    const parts: Tree[] = [];
    while (!this.#atEnd() && !this.#take(/(?=[|)])/y)) {
      const atom = this.#atom();
      if (atom) parts.push(this.#repeated(atom));
    }
    return parts.length === 1 ? parts[0] : { kind: 'sequence', parts };
  }

  /** Gives undefined for `(?flags)`, which takes no quantifier. */
  #atom(): Tree | undefined {
    const at = this.#at;
    const sign = this.#take(SPECIAL_ATOM)?.[0];
    switch (sign) {
      case undefined: {
        const set = this.#namedClass();
        if (set) return { kind: 'set', set };
        const code = this.#character();
        return { kind: 'set', set: literalRange(code, code, this.#flags) };
      }
      case '':
        // Java lets a count stand with nothing before it, as the second does in a{2}{3}, and it has no effect.
        return { kind: 'sequence', parts: [] };
      case '(':
        return this.#nested(at, () => this.#group(at));
      case '[':
        return { kind: 'set', set: this.#nested(at, () => this.#class(at)) };
      case '.':
        return { kind: 'set', set: complement(this.#flags.includes('s') ? [] : membersOf(lineEnds(this.#flags))) };
      case '\\R': {
        const pair: Tree = { kind: 'sequence', parts: [single(13), single(10)] };
        const body: Tree = { kind: 'choice', parts: [pair, { kind: 'set', set: shorthand('v', '') }] };
        // Once it is repeated, Java's \R no longer gives back the \n of a pair.
        return this.#take(/(?=[*+?{])/y) ? { kind: 'atomic', body, at } : body;
      }
    }
    if ('*+?'.includes(sign)) throw refusal(`Nothing for ${sign} to repeat`, at);
    if (/[GXg]/.test(sign)) throw refusal(`Unsupported escape ${sign}`, at);
    return /[k1-9]/.test(sign) ? this.#reference(sign[1], at) : anchor(sign, this.#flags);
  }

  #repeated(body: Tree): Tree {
    const quantifier = this.#take(QUANTIFIER);
    if (!quantifier) return body;
    const at = quantifier.index;
    const { min, max } = boundsOf(quantifier);
    const largestCount = max === Infinity ? min : max;
    if (quantifier[0] === '{' || min > max || largestCount >= 2 ** 31) throw refusal('Bad repetition', at);
    const mode = this.#take(/[?+]/y)?.[0];
    if (mode !== '+') return { kind: 'repeat', body, min, max, lazy: mode === '?', at };
    // A possessive quantifier goes back on neither the number of rounds nor any one round.
    const round: Tree = body.kind === 'set' ? body : { kind: 'atomic', body, at };
    return { kind: 'atomic', body: { kind: 'repeat', body: round, min, max, lazy: false, at }, at };
  }

  #group(at: number): Tree | undefined {
    const outerFlags = this.#flags;
    const opening = this.#take(GROUP_OPENING);
    if (!opening && this.#take(/\?/y)) throw refusal('Unknown or unsupported kind of group, flag or group name', at);
    const [, sign, name, on, off = '', ending] = opening ?? [];
    if (ending) {
      const cleared = off.replace('U', 'Uu');
      const flags = new Set(outerFlags + on.replace('U', 'Uu'));
      this.#flags = [...flags].filter((flag) => !cleared.includes(flag)).join('');
      if (ending === ')') return undefined;
    }
    const number = sign || ending ? 0 : ++this.#groups;
    if (this.#groupNames.has(name)) throw refusal(`Second group named ${quote(name)}`, at);
    if (name) this.#groupNames.set(name, number);
    const body = this.#choice();
    if (!this.#take(/\)/y)) throw refusal('Unclosed group', at);
    this.#flags = outerFlags;
    if (sign) return sign === '>' ? { kind: 'atomic', body, at } : { kind: 'look', body, sign, at };
    return number ? { kind: 'group', body, number } : body;
  }

  #reference(first: string, at: number): Tree {
    if (this.#flags.includes('i')) throw refusal('Unsupported backreference that ignores case', at);
    let number = first === 'k' ? this.#groupNames.get(this.#take(/<(\w+)>/y)?.[1] ?? '') : Number(first);
    if (number === undefined) throw refusal('No such named group', at);
    // A further digit belongs to the number only while there is such a group.
    while (first !== 'k' && number * 10 + Number(this.#take(/(?=(\d))/y)?.[1]) <= this.#groups) {
      number = number * 10 + Number(this.#source[this.#at++]);
    }
    return { kind: 'reference', number, at };
  }

  #class(at: number): CharSet {
    const negated = this.#takeHere(/\^/y);
    const operands: CharSet[][] = [[]];
    // The first ] of a class is one of its members.
    do {
      if (this.#atEnd()) throw refusal('Unclosed character class', at);
      const members = operands[operands.length - 1];
      const and = this.#take(/&&/y);
      if (!and) members.push(this.#member());
      else if (members.length > 0 && !this.#take(/[\]&]/y)) operands.push([]);
      else throw refusal('Unsupported && without a class on each side', and.index);
    } while (!this.#take(/\]/y));
    const set = intersection(...operands.map((members) => union(...members)));
    return negated ? complement(set) : set;
  }

  #member(): CharSet {
    const at = this.#at;
    if (this.#take(/\[/y)) return this.#nested(at, () => this.#class(at));
    // Next to a hyphen \v has its older meaning, the vertical tab.
    const set = this.#take(/(?=\\v-)/y) ? undefined : this.#namedClass();
    if (set) return set;
    const first = this.#character();
    const last = this.#take(/-(?![[\]]|$)/y) ? this.#character() : first;
    if (last < first) throw refusal('Backward character range', at);
    return literalRange(first, last, this.#flags);
  }

  #namedClass(): CharSet | undefined {
    const found = this.#take(NAMED_CLASS);
    if (!found) return undefined;
    const [, letter, sign, name = found[4]] = found;
    if (letter) return shorthand(letter, this.#flags);
    const set = property(name, this.#flags);
    if (!set) throw refusal(`Unknown or unsupported character property ${quote(name)}`, found.index);
    return sign === 'P' ? complement(set) : set;
  }

  /** One character, plain or escaped. */
  #character(): number {
    if (this.#atEnd()) throw refusal('Unexpected end', this.#at);
    const at = this.#at;
    if (!this.#take(/\\/y)) return this.#codePoint();
    const pair = this.#takeHere(SURROGATE_PAIR_ESCAPE);
    if (pair) return 0x10000 + ((Number(`0x${pair[1]}`) & 0x3ff) << 10) + (Number(`0x${pair[2]}`) & 0x3ff);
    const hex = this.#takeHere(HEX_ESCAPE);
    if (hex) return Number.parseInt(hex[0].replace(/[xu{}]/g, ''), 16);
    const octal = this.#takeHere(OCTAL_ESCAPE);
    if (octal) return Number.parseInt(octal[0], 8);
    if (this.#takeHere(/c(?=.)/sy)) return this.#codePoint() ^ 0x40;
    const control = this.#takeHere(/[atnvfre]/y);
    if (control) return CONTROLS[control[0]];
    const unknown = this.#takeHere(/[A-Za-z\d]|$/y);
    if (unknown) throw refusal(`Bad or unsupported escape \\${unknown[0]}`, at);
    return this.#codePoint();
  }

  #codePoint(): number {
    const code = this.#source.codePointAt(this.#at) ?? 0;
    this.#at += code > 0xffff ? 2 : 1;
    return code;
  }

  #nested<T>(at: number, read: () => T): T {
    if (++this.#depth > DEEPEST_NESTING) throw refusal(`Nesting deeper than ${DEEPEST_NESTING} levels`, at);
    const result = read();
    this.#depth--;
    return result;
  }

  /** Passes over \Q and \E, and under the flag `x` over spaces and comments, then says whether anything is left. */
  #atEnd(): boolean {
    while (this.#skipQuoteMark() || this.#skipSpaceOrComment());
    return this.#at >= this.#source.length;
  }

  #skipQuoteMark(): boolean {
    if (this.#source[this.#at] !== '\\' || !this.#takeHere(this.#quoting ? /\\E/y : /\\Q/y)) return false;
    this.#quoting = !this.#quoting;
    return true;
  }

  #skipSpaceOrComment(): boolean {
    if (this.#quoting || !this.#flags.includes('x')) return false;
    return this.#takeHere(this.#flags.includes('d') ? SPACE_OR_UNIX_COMMENT : SPACE_OR_COMMENT) !== null;
  }

  /** Consumes the next piece of syntax if it matches. Quoted text is never syntax. */
  #take(syntax: RegExp): RegExpExecArray | null {
    return this.#atEnd() || this.#quoting ? null : this.#takeHere(syntax);
  }

  #takeHere(syntax: RegExp): RegExpExecArray | null {
    syntax.lastIndex = this.#at;
    const found = syntax.exec(this.#source);
    if (found) this.#at = syntax.lastIndex;
    return found;
  }
}
