// The API of pywb's own CDX server.

import { badParameter } from '../../base/errors.ts';
import type { QueryOf } from '../../client/contract/index.ts';
import {
  type Field,
  ORIGINAL_FILENAME,
  ORIGINAL_LENGTH,
  ORIGINAL_OFFSET,
  STATUS_OR_DASH,
} from '../../collection/fields.ts';
import type { Filter, Order, Query } from '../../collection/query/query.ts';
import type { AnswerTo } from '../http/handler.ts';
import { json } from '../http/json-answer.ts';
import { cdxjFormat, jsonLinesFormat, type ListFormat, lineField, textFormat } from '../output/list-formats.ts';
import { linkFormat, type MementoUrl } from '../replay/memento.ts';
import { BLOCK_ROWS, pageAnswer, pageSizeOf, skipRows } from './pages.ts';
import { columnsOf, commonQuery, fieldNamed, filtersOf, finishQuery, patternTest } from './query-parts.ts';
import { listAnswer, type Search } from './search.ts';
import { collapseTime } from './wayback.ts';

type PywbSearch = Search<QueryOf<'findCapturesAsPywb'>>;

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

export async function pywbAnswer(given: PywbSearch, mementoUrl: MementoUrl): Promise<AnswerTo<'findCapturesAsPywb'>> {
  const search = { ...given, ownFields: OWN_FIELDS };
  const { parameters } = search;
  const query = await pywbQuery(search);
  if (parameters.showNumPages) {
    const { rows } = await skipRows(search, query, Infinity);
    const blocks = Math.ceil(rows / BLOCK_ROWS);
    const pageSize = pageSizeOf(search);
    return json({ pages: Math.ceil(blocks / pageSize), pageSize, blocks });
  }
  const format = await formatOf(search, query, mementoUrl);
  const page = parameters.page;
  const answer = page === undefined ? listAnswer(search, query, format) : await pageAnswer(search, query, format, page);
  if (!answer) throw badParameter('page', `${page} is past the last page`);
  return answer;
}

async function pywbQuery(search: PywbSearch): Promise<Query> {
  return finishQuery(search, {
    ...commonQuery(search),
    order: orderOf(search),
    filters: await filtersOf(search, parseFilter),
    collapse: collapseTime(search, [STATUS_OR_DASH])[0],
    limit: Math.max(search.parameters.limit || Infinity, 0),
  });
}

function orderOf({ parameters }: PywbSearch): Order {
  const closest = parameters.closest;
  if (closest !== undefined) return { closest };
  return parameters.sort === 'reverse' || parameters.reverse ? 'reverse' : 'forward';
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

async function formatOf(search: PywbSearch, query: Query, mementoUrl: MementoUrl): Promise<ListFormat> {
  const { parameters } = search;
  const output = parameters.output ?? 'cdxj';
  if (output === 'link') return linkFormat(mementoUrl, []);
  const named = parameters.fields ?? parameters.fl;
  const usual = query.resolveRevisits ? [FIELDS, ...ORIGINAL.keys()].join() : FIELDS;
  const columns = await columnsOf(search, 'fields', named ?? usual);
  if (output === 'text') return textFormat(columns);
  const withExtras = named === undefined;
  return output === 'json' ? jsonLinesFormat(columns, withExtras) : cdxjFormat(columns, withExtras);
}
