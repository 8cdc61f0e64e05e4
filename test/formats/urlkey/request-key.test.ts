import { expect, test } from 'vitest';
import { Canonicaliser } from '../../../src/formats/urlkey/canonicaliser.ts';
import { FuzzyRules } from '../../../src/formats/urlkey/fuzzy-rules.ts';
import { requestFromKey, urlWithRequest } from '../../../src/formats/urlkey/request-key.ts';

const canonicaliser = new Canonicaliser();

test.each([
  ['http://a.test/p', 'POST', 'b=2&A=1', 'test,a)/p?__wb_method=post&a=1&b=2'],
  ['http://a.test/p?z=1', 'PUT', undefined, 'test,a)/p?__wb_method=put&z=1'],
  ['http://a.test/p#top?', 'POST', 'a=1', 'test,a)/p?__wb_method=post&a=1'],
  ['http://a.test/p', 'get', 'a=1', 'test,a)/p'],
  ['http://a.test/p', undefined, 'a=1', 'test,a)/p'],
])('%s with method %s and body %s is keyed as %s', (url, method, body, key) => {
  expect(canonicaliser.keyOf(urlWithRequest(url, method, body))).toBe(key);
});

test.each([
  ['test,a)/?__wb_method=post&a=1&z=2', 'http://a.test/?Z=2', { method: 'POST', requestBody: 'a=1' }],
  ['test,a)/?__wb_method=post&a=1&a=1', 'http://a.test/?a=1', { method: 'POST', requestBody: 'a=1' }],
  ['test,a)/?__wb_method=put', 'http://a.test/', { method: 'PUT' }],
  ['test,a)/?__wb_method=post&a=1', 'http://a.test/?__wb_method=POST', undefined],
  ['test,a)/?__wb_method=', 'http://a.test/', undefined],
  ['test,a)/?x__wb_method=post', 'http://a.test/', undefined],
  ['test,a)/?a=1', 'http://a.test/', undefined],
])('the line key %s of %s shows the request %j', (lineKey, url, request) => {
  expect(requestFromKey(lineKey, url, canonicaliser)).toEqual(request);
});

test('a parameter that a fuzzy rule drops is not taken for the body', () => {
  const fuzzy = new Canonicaliser(FuzzyRules.parse("rules: [{url_prefix: 'test,a)', fuzzy_lookup: '()'}]"));
  expect(requestFromKey('test,a)/?__wb_method=post&t=1', 'http://a.test/?t=1', fuzzy)).toEqual({ method: 'POST' });
});
