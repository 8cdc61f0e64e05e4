// The API of pywb's own CDX server.

import { badParameter } from '../../base/errors.ts';
import {
  type Field,
  ORIGINAL_FILENAME,
  ORIGINAL_LENGTH,
  ORIGINAL_OFFSET,
  STATUS_OR_DASH,
} from '../../collection/fields.ts';
import type { Filter, Order, Query } from '../../collection/query/query.ts';
import { type Answer, jsonAnswer } from '../output/answer.ts';
import { cdxjFormat, jsonLinesFormat, type ListFormat, lineField, textFormat } from '../output/list-formats.ts';
import { linkFormat, type MementoUrl } from '../replay/memento.ts';
import { BLOCK_ROWS, pageAnswer, pageSizeOf, skipRows } from './pages.ts';
import { columnsOf, commonQuery, completed, fieldNamed, filtersOf, patternTest } from './query-parts.ts';
import { listAnswer, type Search } from './search.ts';
import { collapseTime } from './wayback.ts';

const FIELDS = 'urlkey,timestamp,url,mime,status,digest,redirect,robotflags,length,offset,filename';
const ORIGINAL = new Map([
  ['orig.length', ORIGINAL_LENGTH],
  ['orig.offset', ORIGINAL_OFFSET],
  ['orig.filename', ORIGINAL_FILENAME],
]);
/** pywb writes a dash for these, rather than leave them out. */
const OWN_FIELDS = new Map([
  ['status', STATUS_OR_DASH],
  ['statuscode', STATUS_OR_DASH],
  ...[...ORIGINAL].map(([name, { text }]): [string, Field] => [
    name,
    { absent: '-', text: (capture) => text(capture) ?? '-' },
  ]),
]);

export async function pywbAnswer(given: Search, mementoUrl: MementoUrl): Promise<Answer> {
  const search = { ...given, ownFields: OWN_FIELDS };
  const { parameters } = search;
  const query = await pywbQuery(search);
  if (parameters.flag('showNumPages')) {
    const [blocks, pageSize] = [
      Math.ceil((await skipRows(search, query, Infinity)).rows / BLOCK_ROWS),
      pageSizeOf(search),
    ];
    return jsonAnswer({ pages: Math.ceil(blocks / pageSize), pageSize, blocks });
  }
  const format = await formatOf(search, query, mementoUrl);
  const page = parameters.integer('page', 0);
  const answer = page === undefined ? listAnswer(search, query, format) : await pageAnswer(search, query, format, page);
  if (!answer) throw badParameter('page', `${page} is past the last page`);
  return answer;
}

async function pywbQuery(search: Search): Promise<Query> {
  return completed(search, {
    ...commonQuery(search),
    order: orderOf(search),
    filters: await filtersOf(search, parseFilter),
    collapse: collapseTime(search, [STATUS_OR_DASH])[0],
    limit: Math.max(search.parameters.integer('limit') || Infinity, 0),
  });
}

function orderOf({ parameters }: Search): Order {
  const closest = parameters.timestamp('closest', 'end');
  if (closest !== undefined) return { closest };
  return parameters.text('sort') === 'reverse' || parameters.flag('reverse') ? 'reverse' : 'forward';
}

async function parseFilter(search: Search, text: string): Promise<Filter> {
  const [, not, operator, name, value] = /^(!?)([=~]?)(?:([\w.-]+):(?!\/\/))?(.*)$/s.exec(text) as RegExpExecArray;
  const field = name
    ? await fieldNamed(search, 'filter', name)
    : lineField(cdxjFormat(await columnsOf(search, 'fl', FIELDS), true));
  if (operator !== '~')
    return { field, negated: not === '!', test: operator ? { equals: value } : { contains: value } };
  // It is compiled alone first, so that a mistake is reported as it was written.
  patternTest(value);
  return { field, negated: not === '!', test: patternTest(`(?:${value})(?s:.*)`) };
}

async function formatOf(search: Search, query: Query, mementoUrl: MementoUrl): Promise<ListFormat> {
  const { parameters } = search;
  const output = parameters.choice('output', ['cdxj', 'json', 'text', 'link']) ?? 'cdxj';
  if (output === 'link') return linkFormat(mementoUrl, []);
  const named = parameters.text('fields') ?? parameters.text('fl');
  const columns = await columnsOf(
    search,
    'fields',
    named ?? [FIELDS, ...(query.resolveRevisits ? ORIGINAL.keys() : [])].join(),
  );
  return output === 'text' ? textFormat(columns) : (output === 'json' ? jsonLinesFormat : cdxjFormat)(columns, !named);
}
