// The Internet Archive's CDX API.

import { badParameter } from '../../base/errors.ts';
import { formatTimestamp } from '../../base/timestamp.ts';
import type { PAGED_QUERY } from '../../client/contract/query-parameters.ts';
import { type Field, STATUS_OR_DASH, URL_KEY } from '../../collection/fields.ts';
import type { Collapse, Filter, Query } from '../../collection/query/query.ts';
import { type Answer, textAnswer } from '../output/answer.ts';
import { lineField, textFormat, waybackJsonFormat } from '../output/list-formats.ts';
import { BLOCK_ROWS, pageAnswer, pageSizeOf, skipRows } from './pages.ts';
import {
  collapseOf,
  columnsOf,
  commonQuery,
  fieldNamed,
  filtersOf,
  finishQuery,
  MAX_FILTERS,
  orderOf,
  patternTest,
} from './query-parts.ts';
import { listAnswer, type Search } from './search.ts';
import { CountedRuns, dupeCountColumn, type WaybackSearch } from './wayback-counts.ts';

const PUBLIC_FIELDS = 'urlkey,timestamp,original,mimetype,statuscode,digest,length';
const OWN_FIELDS = new Map([
  ['statuscode', STATUS_OR_DASH],
  ['status', STATUS_OR_DASH],
]);

export async function waybackAnswer(given: WaybackSearch): Promise<Answer> {
  const search = { ...given, ownFields: OWN_FIELDS };
  const { parameters } = search;
  const query = await afterOffset(search, await waybackQuery(search));
  if (parameters.showNumPages) {
    const rows = query ? (await skipRows(search, query, Infinity)).rows : 0;
    return textAnswer(`${Math.ceil(rows / BLOCK_ROWS / pageSizeOf(search))}\n`);
  }
  const runs = new CountedRuns(search);
  const columns = [
    ...(await columnsOf(search, 'fl', parameters.fl ?? PUBLIC_FIELDS)),
    ...(parameters.showDupeCount ? [dupeCountColumn()] : []),
    ...runs.columns,
  ];
  const format = parameters.output === 'json' ? waybackJsonFormat(columns) : textFormat(columns);
  if (!query) return textAnswer(format.opening + format.closing(true, undefined), format.type);
  if (runs.columns.length > 0) return listAnswer(search, query, format, runs.list(search, query));
  const page = parameters.page;
  if (page === undefined) return listAnswer(search, query, format);
  return (await pageAnswer(search, query, format, page)) ?? textAnswer('', format.type);
}

async function waybackQuery(search: WaybackSearch): Promise<Query> {
  const { parameters } = search;
  const texts = parameters.collapse;
  if (texts.length > MAX_FILTERS) throw badParameter('collapse', `there are more than ${MAX_FILTERS}`);
  const collapses = await Promise.all(texts.map((text) => collapseOf(search, 'collapse', text, 'first')));
  const [collapse, ...thenCollapse] = [...collapses, ...collapseTime(search, [])];
  return finishQuery(search, {
    ...commonQuery(search),
    order: orderOf(search),
    filters: await filtersOf(search, parseFilter),
    collapse,
    thenCollapse,
    limit: parameters.limit || Infinity,
  });
}

/** Keeps one of a URL's captures for each period, and for each value of any further fields. */
export function collapseTime({ parameters }: Search<typeof PAGED_QUERY>, further: readonly Field[]): Collapse[] {
  const digits = parameters.collapseTime;
  if (!digits) return [];
  const field: Field = {
    absent: '',
    text: (capture) =>
      [URL_KEY, ...further].map((one) => one.text(capture)).join(' ') +
      formatTimestamp(capture.timestamp).slice(0, digits),
  };
  return [{ field, width: Infinity, keep: 'first' }];
}

async function parseFilter(search: Search, text: string): Promise<Filter> {
  const [, operator, name, value] = /^(~!|!~|[~!]?)(?:([\w.-]+):(?!\/\/))?(.*)$/s.exec(text) as RegExpExecArray;
  const field = name
    ? await fieldNamed(search, 'filter', name)
    : lineField(textFormat(await columnsOf(search, 'fl', PUBLIC_FIELDS)));
  return {
    field,
    negated: operator.includes('!'),
    test: operator.includes('~') ? { contains: value } : patternTest(value),
  };
}

/** `offset` counts rows before any filter. Undefined if there are no more than that. */
async function afterOffset(search: WaybackSearch, query: Query): Promise<Query | undefined> {
  const offset = search.parameters.offset;
  if (!offset || query.resume) return query;
  if (query.limit < 0) throw badParameter('offset', 'it cannot go with a negative limit');
  const { position } = await skipRows(search, { ...query, filters: [], collapse: undefined, thenCollapse: [] }, offset);
  return position && { ...query, resume: position };
}
