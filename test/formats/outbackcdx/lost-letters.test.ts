import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Judge } from '../../../src/collection/access/visibility.ts';
import { Eraser } from '../../../src/collection/erasure/eraser.ts';
import { urlWithLostLetters, withoutPunycode } from '../../../src/formats/outbackcdx/lost-letters.ts';
import { patternProblem } from '../../../src/formats/rules/patterns.ts';
import { BLANK_RULE } from '../../../src/formats/rules/rule.ts';
import { RuleBook } from '../../../src/formats/rules/rule-book.ts';
import { Canonicaliser } from '../../../src/formats/urlkey/canonicaliser.ts';

test.each([
  ['http://a.test/caf?', 'test,a)/caf%c3%a9', 'http://a.test/caf%c3%a9'],
  ['http://b?cher.test/', 'test,xn--bcher-kva)/', 'http://xn--bcher-kva.test/'],
  ['screenshot:http://a.test/caf?', 'screenshot:test,a)/caf%c3%a9', 'http://a.test/caf%c3%a9'],
  ['http://a.test/caf??q=%C3%A9', 'test,a)/caf%c3%a9?q=%c3%a9', 'http://a.test/caf%c3%a9?q=%c3%a9'],
  ['http://a.test/caf?', 'test,a)/caf%c3%a9?__wb_method=post&q=1', 'http://a.test/caf%c3%a9'],
  ['http://a.test/caf??id=1&t=2', 'fuzzy:test,a)/caf%c3%a9?id=1', 'http://a.test/caf%c3%a9?id=1&t=2'],
  ['screenshot:http://fa?.test/x', 'screenshot:test,fass)/x', 'http://fass.test/x'],
  ['http://me@fa?.test.?a=1', 'test,fass)/?a=1', 'http://fass.test/?a=1'],
  ['https://fa?.test/x?a=1', 'test,fass)/x?__wb_method=post&a=1', 'https://fass.test/x?a=1'],
  ['http://fa?.test/caf??id=1&t=2', 'fuzzy:test,fass)/caf%c3%a9?id=1', 'http://fass.test/caf%c3%a9?id=1&t=2'],
  ['http://gr??e.test/x?a=1', 'test,xn--grsse-kua)/x?__wb_method=post&a=1', 'http://xn--grsse-kua.test/x?a=1'],
  ['http://a.test/caf?#th?s', 'test,a)/caf%c3%a9?__wb_method=post', 'http://a.test/caf%c3%a9'],
  ['http://a.test/caf?#th%C3%A9', 'test,a)/caf%c3%a9', 'http://a.test/caf%c3%a9'],
  ['http://a.test/%D7%C5%B2%AF?id=1', 'test,a)/%d7%af%c5%b2?__wb_method=post&id=1', undefined],
  ['metadata://a.test/s?q=%E9', 'metadata://a.test/s?q=%ef%bf%bd', undefined],
  ['http://a.test/find?a=1', 'test,a)/find?__wb_method=post&a=1&q=%c3%a9', undefined],
  ['http://a.test/caf%C3%A9?t=2', 'fuzzy:test,a)/caf%c3%a9?', undefined],
  ['http://a.test/caf%25C3%25A9?id=1', 'test,a)/caf%c3%a9?__wb_method=post&id=1', undefined],
  ['http://xn--bcher-kva.test/?a=1', 'test,xn--bcher-kva)/?a=1', undefined],
])('the key of %s gives back the letters that it lost, if any', (url, urlKey, whole) => {
  expect(urlWithLostLetters(url, urlKey)).toBe(whole);
});

test.each([
  ['a.test/café', 'http://a.test/caf?', 'test,a)/caf%c3%a9', [0]],
  ['a.test/caf', 'http://a.test/caf?', 'test,a)/caf%c3%a9', []],
  ['*.straße.test', 'http://www.stra?e.test/x', 'test,strasse)/x', [0]],
  ['*.test', 'http://stra?e.test/x', 'test,strasse)/x', [0]],
  ['*.b.test', 'http://a.test?b.test', 'test,a)/?b.test', []],
  ['a.test/?*', 'http://a.test/??', 'test,a)/%e6%97%a5%e6%9c%ac', []],
  ['screenshot:http://a.test/café', 'screenshot:http://a.test/caf?', 'screenshot:test,a)/caf%c3%a9', [0]],
  ['https://a.test:80/café', 'https://a.test:80/caf?', 'test,a):80/caf%c3%a9', [0]],
  ['a.test/İz', 'http://a.test/?z', 'test,a)/i%cc%87z', [0]],
  ['a.test/é?é=1&z=2', 'http://www.a.test/?/??=1&z=2&sid=0123456789abcdef', 'test,a)/%c3%a9?z=2&%c3%a9=1', [0]],
  ['*.caf', 'http://shop.caf?.test/', 'test,xn--caf-dma,shop)/', []],
  ['*.a.test', 'metadata://a.test/caf?', 'metadata://a.test/caf%c3%a9', [0]],
  // These are stored under the key of an alias's target.
  ['*.a.test', 'http://b.test/caf?', 'test,a)/caf%c3%a9', []],
  ['*.b.test', 'http://b.test/caf?', 'test,a)/caf%c3%a9', [0]],
  ['*.bücher.test', 'http://k?che.test/', 'test,xn--bcher-kva)/', []],
  ['a.test/café', 'http://a.test/th?', 'test,a)/caf%c3%a9', []],
  ['a.test/th', 'http://a.test/th?', 'test,a)/caf%c3%a9', []],
  ['a.test/th*', 'http://a.test/th?', 'test,a)/caf%c3%a9', [0]],
  ['a.test/café', 'http://a.test/caf??from=feed', 'test,a)/caf%c3%a9', []],
  ['a.test/café', 'http://a.test/page?id=1', 'test,a)/caf%c3%a9', []],
  ['a.test/page?id=1', 'http://a.test/page?id=1', 'test,a)/caf%c3%a9', [0]],
])('an erasure of %s judges %s by the letters that it lost', (pattern, url, urlKey, ids) => {
  const eraser = Eraser.of([{ id: 0, urlPatterns: [pattern], captured: null }]);
  expect(eraser.ofCapture({ url, urlKey, timestamp: 20200101000000 })).toEqual(ids);
});

test('an erasure covers a URL that lost hundreds of letters before its query', () => {
  const eraser = Eraser.of([{ id: 0, urlPatterns: [`a.test/${'é'.repeat(300)}?b=2&a=1`], captured: null }]);
  const [url, urlKey] = [`http://a.test/${'?'.repeat(300)}?b=2&a=1`, `test,a)/${'%c3%a9'.repeat(300)}?a=1&b=2`];
  expect(eraser.ofCapture({ url, urlKey, timestamp: 20200101000000 })).toEqual([0]);
});

test('text that is too long for a label is not decoded as one', () => {
  expect(withoutPunycode(`xn--${'ba'.repeat(1000)}`)).toContain('ba'.repeat(900));
});

test('a rule for a URL as it is listed hides it, whatever its key gives back', () => {
  const text = fc
    .array(fc.constantFrom(...'aéÉßİ日。/?&=#@'.split(''), '/../', '%3F', '%E9', 'xn--'), { maxLength: 8 })
    .map((pieces) => pieces.join(''));
  const start = fc.constantFrom('http://a', 'http://a.test/', 'screenshot:http://a.test/', 'metadata://a.test/');
  const keyed = fc.constantFrom(
    (key) => key,
    (key) => `fuzzy:${key}`,
    (key) => `${key}?__wb_method=post`,
    () => 'test,target)/caf%c3%a9',
  );
  fc.assert(
    fc.property(start, text, keyed, (start, text, keyed) => {
      const whole = `${start}${text}é`;
      const url = whole.replace(/[^ -~]/g, '?');
      const capture = { url, urlKey: keyed(new Canonicaliser().keyOf(whole)), timestamp: 20200101000000 };
      fc.pre(patternProblem(url) === undefined);
      const book = new RuleBook();
      expect(new Judge(book, 'public').allows(capture)).toBe(true);
      book.setRule(0, { ...BLANK_RULE, id: 0, policyId: 2, urlPatterns: [url] });
      expect(new Judge(book, 'public').allows(capture)).toBe(false);
    }),
    { numRuns: 300 },
  );
});
