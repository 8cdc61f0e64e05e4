// What the routes' parameters mean. Where one name has several meanings, a word and a colon come before it.

import { MATCH_TYPES } from '../../../collection/query/query.ts';
import { DEFAULT_ACCESSES } from '../../../formats/rules/aclj.ts';
import { RULE_ORDERS } from '../../../formats/rules/rule-lists.ts';

export interface Parameter {
  readonly description: string;
  readonly schema: object;
}

const text = (description: string): Parameter => ({ description, schema: { type: 'string' } });
const texts = (description: string): Parameter => ({
  description,
  schema: { type: 'array', items: { type: 'string' } },
});
const flag = (description: string): Parameter => ({ description, schema: { type: 'boolean' } });
const whole = (description: string, minimum?: number): Parameter => ({
  description,
  schema: { type: 'integer', minimum },
});
const choice = (description: string, choices: readonly string[]): Parameter => ({
  description,
  schema: { type: 'string', enum: choices },
});

export const PARAMETERS: Readonly<Record<string, Parameter>> = {
  url: text('A URL. In a query without matchType, a final * means prefix and a leading *. domain'),
  urlkey: text('A URL key, instead of a URL'),
  matchType: choice('What the URL stands for', MATCH_TYPES),
  method: text('The method of a captured request other than GET'),
  requestBody: text('Its body, as pywb encodes it'),
  from: text('The earliest date, of any precision'),
  to: text('The latest date, of any precision'),
  sort: choice('The order', ['default', 'reverse', 'closest']),
  closest: text('The date to sort by nearness to'),
  filter: texts('field:REGEX, ~field:SUBSTRING or =field:VALUE; ! negates'),
  collapse: texts('field or field:WIDTH. Keeps the first of each run of rows'),
  collapseToFirst: text('The same as collapse'),
  collapseToLast: text('Keeps the last of each run instead'),
  collapseTime: whole("Keeps one of a URL's captures that agree in so many digits of their time", 0),
  omitSelfRedirects: flag('Leaves out redirects to the same URL key'),
  resolveRevisits: flag("Fills a revisit in from its original's record"),
  limit: whole('The first so many rows, or if negative the last'),
  showResumeKey: flag('Ends an answer that stops early with a key to go on from'),
  resumeKey: text('Such a key'),
  startKey: text("The lowest URL key, such as a partition's"),
  endKey: text('The lowest URL key past the range'),
  fl: text('Fields, with commas between'),
  fields: text('The same as fl'),
  output: choice('The format', ['text', 'json', 'jsondict', 'cdxj']),
  header: flag('Whether json starts with a row of names'),
  q: text("OpenWayback's terms, such as type:urlquery url:example.org. The answer is XML"),
  count: whole('With q: results a page', 0),
  start_page: whole('With q: the page, from 1'),
  accesspoint: text('Whose rules to apply'),
  gzip: flag('Overrides Accept-Encoding'),
  page: whole('The page, from 0', 0),
  pageSize: whole('Its size, in blocks of 3,000 rows', 1),
  showNumPages: flag('Gives the number of pages instead'),
  offset: whole('How many to pass over', 0),
  reverse: flag('Latest first'),
  'wayback:sort': choice('The order', ['regular', 'reverse', 'closest']),
  'wayback:filter': texts('[field:]REGEX or ~[field:]SUBSTRING; ! negates'),
  'wayback:output': choice('The format', ['text', 'json']),
  showDupeCount: flag('Adds how often each digest has come before'),
  showSkipCount: flag('Adds how many rows collapsing left out after each'),
  showGroupCount: flag('Adds the size of each collapsed run'),
  lastSkipTimestamp: flag("With either count: adds the time of the run's last row"),
  'pywb:filter': texts('[field:]SUBSTRING, =[field:]VALUE or ~[field:]REGEX; ! negates'),
  'pywb:output': choice('The format', ['cdxj', 'json', 'text', 'link']),
  key: text('The URL key to start at'),
  'page:limit': whole('The most to list', 0),
  badLines: choice('Whether a bad line or rule refuses the whole body', ['error', 'skip']),
  recanonicalize: flag("False takes each line's key as it stands"),
  since: text('Ignores captures before this date'),
  'partitions:count': whole('How many ranges, up to 1,024', 1),
  many: whole('How many URLs of one kind are too many', 2),
  prefix: text('The start of the names'),
  'files:after': text('The last name of the page before'),
  timestamp: text("The capture's time"),
  search: text('Text in a pattern, a message, a comment, a reason or an external id'),
  'rules:sort': choice('The order. By surt, pinned rules come first', RULE_ORDERS),
  'rules:output': choice('The format', ['json', 'csv']),
  defaultAccess: choice("For an .aclj file: pywb's default_access", DEFAULT_ACCESSES),
  'history:sort': choice('The order', ['default', 'reverse']),
  after: whole('Only changes with higher numbers', 0),
  before: whole('Only changes with lower numbers', 0),
  ruleId: whole('Only changes to this rule', 0),
  property: text("RocksDB's properties, with commas between"),
  name: text("The checkpoint's name"),
  time: text('When the backup was taken, as the server gave it. By default, now'),
  confirm: text("The collection's name again"),
  format: choice('Marks a secondary that is Spinifex', ['spinifex']),
  'changes:since': whole('The last change that the secondary has', 0),
  epoch: text('The epoch of that change'),
  size: whole('About how many bytes to send', 1),
  wait: whole('Seconds to wait for a change, up to 60', 0),
};

export const PATH_PARAMETERS: Readonly<Record<string, Parameter & { readonly example: string }>> = {
  collection: { ...text("The collection's name"), example: 'demo' },
  point: { ...text('The access point'), example: 'public' },
  id: { ...whole('Its id', 0), example: '0' },
  timestamp: {
    description: 'A date of any precision, and perhaps id_',
    schema: { type: 'string', pattern: '^\\d+(id_)?$' },
    example: '2020id_',
  },
  url: { ...text('The archived URL, just as it is'), example: '' },
  name: { ...text("The file's name"), example: '' },
};
