import { expect, test } from 'vitest';
import { parameterReader } from '../../../src/api/http/parameters.ts';
import { QueryString } from '../../../src/api/http/query-string.ts';
import * as declare from '../../../src/client/contract/parameter.ts';

const reader = parameterReader({
  word: declare.text(''),
  words: declare.texts(''),
  on: declare.flag(''),
  wait: declare.capped(declare.whole('', 0), 60),
  count: declare.needed(declare.wholeBetween('', 1, 9, 'that is too many'), 'give one'),
  order: declare.choice('', ['up', 'down']),
  format: declare.looseChoice('', ['json']),
  to: declare.date('', 'end'),
});
const read = (query, name) => reader(QueryString.parse(query))[name];

test.each([
  ['word=a&word=b+%FF', 'word', 'b %FF'],
  ['word=a&word=', 'word', undefined],
  ['words=a&words=&words=b', 'words', ['a', 'b']],
  ['', 'words', []],
  ['on=TRUE', 'on', true],
  ['on=0', 'on', false],
  ['wait=+7', 'wait', 7],
  ['wait=61', 'wait', 60],
  ['order=Down', 'order', 'down'],
  ['format=JSON', 'format', undefined],
  ['to=2020-01-31T23:59:58Z', 'to', 20200131235958],
  ['wait=bad&other=1&word=fine', 'word', 'fine'],
])('in "%s", %s is %j', (query, name, value) => expect(read(query, name)).toEqual(value));

test.each([
  ['on=yes', 'on', '"yes" is not one of true, false, 1, 0'],
  ['wait=-1', 'wait', '"-1" is not a whole number of 0 or more'],
  ['count=10', 'count', 'that is too many'],
  ['count=', 'count', 'give one'],
  ['order=sideways', 'order', '"sideways" is not one of up, down'],
  ['to=soon', 'to', '"soon" is not a date such as 2020, 20200131 or 2020-01-31'],
])('in "%s", %s is refused', (query, name, problem) =>
  expect(() => read(query, name)).toThrow(`Bad parameter ${name}: ${problem}`),
);
