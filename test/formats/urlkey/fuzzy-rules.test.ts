import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ByteWriter } from '../../../src/base/bytes/byte-writer.ts';
import { Canonicaliser } from '../../../src/formats/urlkey/canonicaliser.ts';
import { FuzzyRules } from '../../../src/formats/urlkey/fuzzy-rules.ts';
import { blocksIn } from '../../support/manual.ts';

const read = (path: string): string => readFileSync(new URL(path, import.meta.url), 'utf8');
const rule = (lookup: string, prefix = "'test,a)'"): string => `{url_prefix: ${prefix}, fuzzy_lookup: ${lookup}}`;
const rulesOf = (...rules: string[]): FuzzyRules => FuzzyRules.parse(`rules: [${rules.join(', ')}]`);

function expectKey(rules: FuzzyRules, url: string, key: string): void {
  const canonicaliser = new Canonicaliser(rules);
  const bytes = Buffer.from(url);
  const out = new ByteWriter();
  out.text('before ');
  canonicaliser.writeKey(bytes, 0, bytes.length, out);
  expect(out.toString()).toBe(`before ${key}`);
  expect(canonicaliser.keyOf(url)).toBe(key);
}

describe('keys, as in OutbackCDX', () => {
  const shapes = FuzzyRules.parse(read('../../data/fuzzy-rules.yaml'));

  test.each([
    ['http://feed.example/timeline?after=7&nonce=123&lang=en', 'fuzzy:example,feed)/timeline?after=7&lang=en'],
    ['http://feed.example/timeline?nonce=1', 'example,feed)/timeline?nonce=1'],
    ['http://feed.example/user/ann/replies?x=1&max=99', 'fuzzy:example,feed)/user/ann/replies?max=99'],
    ['http://cdn7.pics.example/2019/555_ab12_large.jpg?v=3', 'fuzzy:example,pics,cdn7)/555_ab12'],
    ['http://lib.example/combo?a/one.css&b/two.js&t=5', 'fuzzy:example,lib)/combo?one.css&two.js'],
    ['http://lib2.example/combo?é/one.css', 'fuzzy:example,lib2)/combo?one.css'],
    ['http://lib.example/combo?t=5', 'example,lib)/combo?t=5'],
    ['http://r3.video.example/play/stream?sig=abc&tag=22&id=9', 'fuzzy:example,video,?id=9&tag=22'],
    ['http://beacon.example/hit?t=1', 'fuzzy:example,beacon)/hit?'],
    ['http://beacon.example/', 'fuzzy:example,beacon)/?'],
    ['thumbnail:http://beacon.example/hit?t=1', 'thumbnail:example,beacon)/hit?t=1'],
    ['http://plain.example/?b=1&a=2', 'example,plain)/?a=2&b=1'],
  ])('%s', (url, key) => expectKey(shapes, url, key));

  test.each([
    ['a group without a value is left out', "'(x)(y)?(z)'", 'a.test/xz?1', 'fuzzy:test,a)/xz?x&z'],
    ['an absent replace keeps the whole key', "{match: '(x)', replace: Q}", 'a.test/x?1', 'fuzzy:test,a)/x?1?x'],
    ['names are not patterns', "['a.b']", 'a.test/?axb=1', 'test,a)/?axb=1'],
    ['names may hold brackets', "['a[0]']", 'a.test/?a[0]=1&b', 'fuzzy:test,a)/?a[0]=1'],
    ['args need no regex', '{match: {args: [b, a]}}', 'a.test/?a=1&b=2&c', 'fuzzy:test,a)/?a=1&b=2'],
    ['find_all ignores groups', "{match: '(x).', find_all: true}", 'a.test/x1x2?q', 'fuzzy:test,a)/x1x2?x1&x2'],
  ])('%s', (_name, lookup, url, key) => expectKey(rulesOf(rule(lookup)), url, key));

  test('the first rule whose prefix and pattern both match wins', () => {
    expectKey(rulesOf(rule('[x]'), rule('[b]'), rule('[a]')), 'a.test/?a=1&b=2', 'fuzzy:test,a)/?b=2');
  });

  test('plainKeyOf ignores the rules', () => {
    expect(new Canonicaliser(shapes).plainKeyOf('beacon.example/hit?t=1')).toBe('example,beacon)/hit?t=1');
  });
});

test('the example file gives the keys that its comments show', () => {
  const text = read('../../../config/fuzzy-rules.yaml');
  const examples = [...text.matchAll(/# +(https:\S+)\s+# +(fuzzy:\S+)/g)];
  expect(examples).toHaveLength(3);
  for (const [, url, key] of examples) expectKey(FuzzyRules.parse(text), url, key);
});

test('a catch-all rule is skipped with a warning, but a narrower rule for all hosts applies', () => {
  const rules = rulesOf(rule("{match: '()'}", "''"), rule('[id]', "''"));
  expect(rules.warnings).toEqual([expect.stringMatching(/^Fuzzy rule 1 .*empty prefix/)]);
  expectKey(rules, 'a.test/?t=1', 'test,a)/?t=1');
  expectKey(rules, 'a.test/?t=1&id=2', 'fuzzy:test,a)/?id=2');
});

test('re_type is ignored with a warning', () => {
  const rules = rulesOf(rule("{match: '(x.)', re_type: findall}"));
  expect(rules.warnings).toEqual([expect.stringContaining('re_type')]);
  expectKey(rules, 'a.test/?x1x2', 'fuzzy:test,a)/?x1');
});

test('a mistyped type is ignored with a warning', () => {
  const rules = rulesOf(rule("{match: '(x.)', type: Domain}"));
  expect(rules.warnings).toEqual([expect.stringContaining('type "Domain"')]);
  expectKey(rules, 'a.test/page?x1', 'fuzzy:test,a)/page?x1');
});

test('a pattern that runs out of time fails instead of giving another key', () => {
  const canonicaliser = new Canonicaliser(rulesOf(rule("'(?:a+)+(?=b)'")));
  expect(() => canonicaliser.keyOf(`a.test/${'a'.repeat(60)}`)).toThrow(
    expect.objectContaining({ code: 'too-costly' }),
  );
});

describe('the fingerprint', () => {
  test('is empty when no rule affects keys', () => {
    expect(FuzzyRules.NONE.fingerprint).toBe('');
    expect(rulesOf('{url_prefix: x, rewrite: {}}', rule("'()'", "''")).fingerprint).toBe('');
  });

  test('ignores spelling and other settings, and stays as collections have stored it', () => {
    const respelt = rulesOf('{url_prefix: x}', rule("{match: [b, a], replace: '?', filter: [x]}", "['test,a)']"));
    expect(respelt.fingerprint).toBe(rulesOf(rule('[a, b]')).fingerprint);
    expect(respelt.fingerprint).toBe('c9b172e5123afa0a');
  });

  test('changes with anything that affects keys', () => {
    const variants = [
      [rule('a')],
      [rule('b')],
      [rule('a', 'other')],
      [rule('{match: a, replace: /}')],
      [rule('{match: a, type: domain}')],
      [rule('{match: a, find_all: true}')],
      [rule('a'), rule('b')],
      [rule('b'), rule('a')],
    ];
    expect(new Set(variants.map((rules) => rulesOf(...rules).fingerprint)).size).toBe(variants.length);
  });
});

test.each([
  ['rules: [', /not valid YAML: .*line 1/],
  ['', /list named "rules"/],
  ['rules: {}', /list named "rules"/],
  ['rules: [text]', /^Fuzzy rule 1: .*mapping/],
  ['rules: [{fuzzy_lookup: a}]', /^Fuzzy rule 1: url_prefix/],
  [`rules: [${rule('a')}, ${rule("'(a'")}]`, /^Fuzzy rule 2 \("test,a\)"\): bad pattern "\(a": Unclosed group/],
  [`rules: [${rule("'(?<=(a))b'")}]`, /Unsupported search/],
  [`rules: [${rule('null')}]`, /needs a match/],
  [`rules: [${rule('{match: {}}')}]`, /needs a match/],
  [`rules: [${rule('[1]')}]`, /parameter names/],
  [`rules: [${rule('{match: {regex: 1}}')}]`, /regex must/],
  [`rules: [${rule('{match: a, replace: 1}')}]`, /replace must/],
  [`rules: [${rule('{match: a, find_all: often}')}]`, /find_all must/],
])('%j is refused', (text, message) => {
  expect(() => FuzzyRules.parse(text)).toThrow(
    expect.objectContaining({ code: 'bad-setting', message: expect.stringMatching(message) }),
  );
});

test('the rule and the table of keys in the manual are right', () => {
  const [page, [yaml]] = [readFileSync('docs/url-keys.md', 'utf8'), blocksIn('docs/url-keys.md', 'yaml')];
  const examples = [...page.matchAll(/^\| `(\S+)` +\| `(\S+)` +\|$/gm), /This keys `(\S+)` as `(\S+)`/.exec(page)];
  expect(examples).toHaveLength(7);
  for (const [, url, key] of examples) expectKey(FuzzyRules.parse(yaml), url, key);
});
