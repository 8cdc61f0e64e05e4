import { describe, expect, test } from 'vitest';
import { compileJavaPattern } from '../../../src/formats/java-regex/java-pattern.ts';

const { raw } = String;

// The expected values in these three tables are those of java.util.regex in Java 17.
const WHOLE_VALUES: [pattern: string, matching: string[], failing: string[]][] = [
  ['2..|404', ['200', '404'], ['2000', 'x404', '']],
  ['.', ['a', '😀'], ['\n', '\r', '\x85', '\u2028']],
  ['(?s).', ['\n'], ['']],
  ['(?d).', ['\r'], ['\n']],
  [raw`a$\n?`, ['a', 'a\n'], ['a\r']],
  [raw`a\z\n?`, ['a'], ['a\n']],
  [raw`(?m)a$\s+^b`, ['a\nb', 'a\r\nb'], ['a b']],
  [raw`\w\d\s`, ['_1 '], ['é1 ', 'a٣ ', 'a1\xa0']],
  [raw`(?U)\w\d\s`, ['é٣\xa0'], ['-1 ']],
  [raw`\h\v`, ['\xa0\n'], ['\n\n']],
  [raw`a\Rb`, ['a\r\nb', 'a\nb'], ['a\n\nb']],
  [raw`.\b.`, ['a-', 'é-'], ['ab', 'aé']],
  ['(?i)aé', ['Aé'], ['AÉ']],
  ['(?iu)aék', ['AÉ\u212a'], ['aek']],
  ['a(?i)b|c', ['aB', 'C'], ['Ab']],
  ['(?i:a)b', ['Ab'], ['AB']],
  ['(?x) a b # note', ['ab'], ['a b']],
  [raw`\Qa.*\E+`, ['a.*', 'a.**'], ['ab']],
  ['[a-f&&[^c]]', ['a'], ['c', 'g']],
  ['[^a[b]]', ['c'], ['a', 'b']],
  ['[]a-]', [']', '-'], ['b']],
  ['[[:alpha:]]', [':', 'h'], ['b']],
  [raw`\p{Alpha}\p{IsAlphabetic}`, ['aé'], ['éa']],
  [raw`\p{IsGreek}\P{Lu}\pN\p{Punct}`, ['Σa1$'], ['ΣA1$']],
  [raw`\x41\u0042\0103\x{1F600}\cA\e`, ['ABC😀\x01\x1b'], ['ABC']],
  ['a{2}{3}', ['aa'], ['aaaaaa']],
  ['a{1001}', ['a'.repeat(1001)], ['a'.repeat(1000)]],
  ['a*+a|b++c', ['bbc'], ['aa']],
  ['(?>a|ab)c', ['ac'], ['abc']],
  ['(?!warc/).*', ['text/html'], ['warc/revisit']],
  [raw`.*(?<!\.js)`, ['a.css'], ['a.js']],
  [raw`(?<x>[ab])\k<x>\11`, ['aaa1'], ['aba1']],
];

const FIRST_MATCHES: [pattern: string, text: string, match: (string | undefined)[] | undefined][] = [
  ['(a)|(b)', 'xb', ['b', undefined, 'b']],
  ['(a|ab)(c?)', 'abc', ['a', 'a', '']],
  ['(a+?)(a*)', 'aaa', ['aaa', 'a', 'aa']],
  ['(?:(a)|b)+', 'ab', ['ab', 'a']],
  ['(a*)+', 'aa', ['aa', '']],
  [raw`(?<==)(\d+)`, '1=23', ['23', '23']],
  ['()', 'a', ['', '']],
  ['x', 'a', undefined],
];

const ALL_MATCHES: [pattern: string, text: string, matches: string[]][] = [
  ['a*', 'baa', ['', 'aa', '']],
  [raw`\d(?=,)`, '1,2,3', ['1', '2']],
  ['x', 'a', []],
];

test.each(WHOLE_VALUES)('%s matches whole values as in Java', (source, matching, failing) => {
  const expected = [...matching.map(() => true), ...failing.map(() => false)];
  expect(compileJavaPattern(source).matchEach([...matching, ...failing])).toEqual(expected);
});

test.each(FIRST_MATCHES)('%s finds its groups in %j as in Java', (source, text, match) => {
  expect(compileJavaPattern(source).find(text)).toEqual(match);
});

test.each(ALL_MATCHES)('%s finds every match in %j as in Java', (source, text, matches) => {
  expect(compileJavaPattern(source).findAll(text)).toEqual(matches);
});

test('short and long values, which go to different engines, get the same answers', () => {
  const values = [10, 5000].flatMap((length) => ['.PDF', '.pdf\n'].map((ending) => 'a'.repeat(length) + ending));
  expect(compileJavaPattern(raw`(?i).*\.pdf$`).matchEach(values)).toEqual([true, false, true, false]);
});

describe('refusals', () => {
  test.each([
    ['(a', 'Unclosed group at character 1'],
    ['a)', 'Unmatched ) at character 2'],
    ['[a', 'Unclosed character class'],
    ['*.pdf', 'Nothing for * to repeat'],
    ['a{', 'Bad repetition'],
    ['a{2,1}', 'Bad repetition'],
    ['[b-a]', 'Backward character range'],
    [raw`\y`, 'Bad or unsupported escape'],
    [raw`\p{Nothing}`, 'character property'],
    ['(?P<x>a)', 'kind of group'],
    ['(?<x>a)(?<x>b)', 'Second group named'],
    [raw`\k<x>`, 'No such named group'],
  ])('%s is refused, as Java refuses it', (source, message) => {
    expect(() => compileJavaPattern(source)).toThrow(SyntaxError);
    expect(() => compileJavaPattern(source)).toThrow(message);
  });

  test.each([
    [raw`\Ga`, 'Unsupported escape'],
    [raw`\X`, 'Unsupported escape'],
    [raw`\p{InGreek}`, 'character property'],
    [raw`(a)?\1`, 'may not have matched'],
    [raw`(?i)(a)\1`, 'ignores case'],
    ['(?<=a*)b', 'Lookbehind without a limit'],
    ['(?<=(?>a))b', 'in a lookbehind'],
    ['(?:^|a){2}', 'only an assertion'],
    ['(?>(?:|a)*)', 'may be empty'],
    ['(?:a{1000}){1000}', 'Pattern too large'],
  ])('%s is refused rather than matched differently', (source, message) => {
    expect(() => compileJavaPattern(source)).toThrow(message);
  });

  test('length and nesting are limited', () => {
    expect(() => compileJavaPattern('a'.repeat(32_769))).toThrow('Pattern too long');
    expect(() => compileJavaPattern(`${'('.repeat(51)}${')'.repeat(51)}`)).toThrow('Nesting deeper');
  });

  test.each(['(?<=(a))b|b', '(?:|b)*', '(?=b)(?:(a)|b)+'])('%s can test values but not search', (source) => {
    const pattern = compileJavaPattern(source);
    expect(pattern.matchEach(['b'])).toEqual([true]);
    expect(() => pattern.find('')).toThrow('Unsupported search');
  });
});

describe('catastrophic patterns', () => {
  const letters = 'a'.repeat(60);

  test.each([
    ['(.*a){20}b', letters, false],
    ['(a+)+b', letters, false],
    ['(a|aa)*b', letters, false],
    [`${'a?'.repeat(60)}${letters}`, letters, true],
    ['(.|x)*', 'a'.repeat(5000), true],
  ])('%s is answered', (source, value, answer) => {
    expect(compileJavaPattern(source).matchEach([value])).toEqual([answer]);
  });

  test.each(['(?=a)(a+)+b', raw`(a)(?:a+)+\1b`])('%s is too costly, and still usable afterwards', (source) => {
    const pattern = compileJavaPattern(source);
    const tooCostly = expect.objectContaining({ code: 'too-costly' });
    expect(() => pattern.matchEach([letters])).toThrow(tooCostly);
    expect(() => pattern.find(letters)).toThrow(tooCostly);
    expect(pattern.matchEach(['aaab'])).toEqual([true]);
  });
});
