import fc from 'fast-check';
import { expect, test } from 'vitest';
import { embargoEnd } from '../../../src/formats/rules/criteria.ts';
import { formsOf, patternProblem } from '../../../src/formats/rules/patterns.ts';
import { RobotsTxt } from '../../../src/formats/rules/robots-txt.ts';
import { BLANK_RULE } from '../../../src/formats/rules/rule.ts';
import { RuleBook } from '../../../src/formats/rules/rule-book.ts';

function winner(patterns, url) {
  const book = new RuleBook();
  for (const [id, pattern] of patterns.entries()) book.setRule(id, { ...BLANK_RULE, id, urlPatterns: [pattern] });
  return book.decide(book.rulesFor(formsOf(url)), { url, capturedAt: 0, accessedAt: 0, robotflags: '' }, 'public').rule
    ?.id;
}

test.each([
  [
    '*.a.test',
    [
      'https://u:p@WWW.a.test.:8080/x',
      'http://b.c.a.test/',
      'dns:a.test',
      'urn:pageinfo:https://a.test/',
      'youtube-dl:00001:http://a.test/v',
      'metadata://a.test/x',
      'ftp://a.test/',
    ],
    ['http://aa.test/', 'http://a.test.org/', 'http://b.test/http://a.test/'],
  ],
  ['*.*.a.test', ['http://b.a.test/'], ['http://a.test/', 'http://www.a.test/']],
  ['*.www.a.test', ['http://www.a.test/', 'http://b.www.a.test/'], ['http://b.a.test/']],
  ['*.10.0.0.1', ['http://10.0.0.1:81/', 'http://167772161/'], ['http://10.0.0.11/']],
  [
    'a.test/Café',
    ['http://a.test/caf%c3%a9/#x', 'http://a.test/%43af%C3%A9', 'http://a.test/x/../café'],
    ['http://a.test/cafés', 'dns:a.test'],
  ],
  ['a.test/é', ['http://a.test/É'], []],
  ['a.test/p?b=1&a=2', [`http://a.test/p?a=2&b=1&PHPSESSID=${'a'.repeat(32)}`], ['http://a.test/p']],
  ['http://[2001:db8::1]/*', ['http://[2001:DB8:0::1]/x'], ['http://[2001:db8::2]/']],
  ['screenshot:http://a.test/*', ['screenshot:https://a.test/x'], ['http://a.test/x']],
  ['a.test:443/*', ['https://a.test/x'], ['http://a.test:444/']],
  ['a.test/p', ['http://a.test/p?__wb_method=post&x=1'], ['http://a.test/p?x=1']],
  ['a.test/?*', ['http://a.test/', 'http://a.test/?x=1'], ['http://a.test/staff']],
  ['a.test/p/?*', ['http://a.test/p/?x=1'], ['http://a.test/page', 'http://a.test/p/q']],
  [`a.test/p?PHPSESSID=${'a'.repeat(32)}*`, ['http://a.test/p'], ['http://a.test/page']],
  ['a.test/#about*', ['http://a.test/'], ['http://a.test/staff', 'http://a.test/?x=1']],
  ['a.test/x/%C3*', ['http://a.test/x/é'], ['http://a.test/x/e', 'http://a.test/xé']],
  ['a.test/caf%E9*', ['http://a.test/caf%E9s'], ['http://a.test/cafe']],
  ['dns:*', ['dns:a.test'], ['http://a.test/']],
])('%s covers what it should, and no more', (pattern, covered, spared) => {
  expect(patternProblem(pattern)).toBeUndefined();
  expect([...covered, ...spared].filter((url) => winner([pattern], url) === 0)).toEqual(covered);
});

test.each([
  '',
  '*.a.test/x',
  '*.a.test:80',
  '*.a.test*',
  'http://*.a.test/',
  '*a.test',
  'org,a)/',
  'a.test b.test',
  'http://*',
  'a.test/*.pdf',
  '.a.test',
  '192.168.*',
  '*.a.test;',
  '"a.test/"',
  '<http://a.test/>',
  'http:/a.test/*',
  'a.test/x,http://b.test/',
])('the pattern %j is refused', (pattern) => expect(patternProblem(pattern)).toBeDefined());

test('the most specific pattern wins, and then the highest id', () => {
  const narrowing = [
    '*',
    '*.test',
    '*.a.test',
    '*.*.a.test',
    '*.b.a.test',
    'https://www.b.a.test/*',
    'b.a.test/x*',
    'b.a.test/x',
  ];
  fc.assert(
    fc.property(fc.array(fc.nat(narrowing.length - 1), { minLength: 1 }), (ranks) => {
      expect(
        winner(
          ranks.map((rank) => narrowing[rank]),
          'http://b.a.test/x',
        ),
      ).toBe(ranks.lastIndexOf(Math.max(...ranks)));
    }),
  );
});

test.each([
  ['Disallow: /tmp', { '/tmpfile.html': true, '/tmp/a': true, '/Tmp': false }],
  ['Disallow: /tmp/', { '/tmp': false, '/tmp/': true }],
  ['Disallow: /%7ejoe\nDisallow: /~ann', { '/~joe': true, '/%7Ejoe': true, '/%7eann': true }],
  ['Disallow: /a%2fb\nDisallow: /c/d', { '/a/b': false, '/a%2Fb': true, '/c%2Fd': false }],
  ['Disallow: /ツ', { '/%E3%83%84': true }],
  ['Crawl-delay: 5\r# no\rDISALLOW : /a # why\nDisallow:', { '/a': true, '/b': false }],
  [
    'Disallow: /\nAllow: /a\nDisallow: /a\nDisallow: /a/b',
    { '': true, '/a': false, '/a/b': true, '/robots.txt': false },
  ],
  [
    'Disallow: /*.gif$\nDisallow: /*?\nDisallow: /%2A',
    { '/a.gif.gif': true, '/a.gifs': false, '/a?b': true, '/*': true },
  ],
])('robots.txt with %j', (rules, verdicts) => {
  const robots = new RobotsTxt(`\ufeffUser-agent: *\n${rules}`, 'archiver');
  expect(
    Object.fromEntries(Object.keys(verdicts).map((path) => [path, robots.disallows(`http://a.test${path}`)])),
  ).toEqual(verdicts);
});

test("an agent obeys all of its own groups, and only without any the others'", () => {
  const text =
    'Disallow: /x\nUser-agent: *\nDisallow: /a\nUser-agent: Bot\nUser-agent: b\nDisallow: /b\nUser-agent: bot/2\nDisallow: /c\nUser-agent: free';
  const disallowed = (agent) =>
    [...'abcx'].filter((path) => new RobotsTxt(text, agent).disallows(`http://a.test/${path}`)).join('');
  expect(['BOT/1.0', 'bo', 'free', undefined].map(disallowed)).toEqual(['bc', 'a', '', 'a']);
});

test('a period is counted in calendar months', () => {
  expect(embargoEnd(Date.UTC(2019, 0, 31, 12), { years: 1, months: 1, days: 1 })).toBe(Date.UTC(2020, 2, 1, 12));
});
