// OpenWayback's requests: `q` holds terms such as `type:urlquery`, each encoded once more.

import { badParameter, quote } from '../../base/errors.ts';
import { LAST_TIMESTAMP } from '../../base/timestamp.ts';
import { plainQuery, type Query } from '../../collection/query/query.ts';
import { decodeComponent, Parameters } from '../http/parameters.ts';
import type { Search } from './search.ts';

export interface XmlRequest {
  readonly type: string;
  readonly query: Query;
  /** The date to mark the closest capture to. */
  readonly date: number | undefined;
  /** How many results to skip, and how many to give. */
  readonly offset: number;
  readonly count: number;
}

const DEFAULT_COUNT = 10_000;

export function xmlRequestOf({ collection, parameters }: Search): XmlRequest {
  const terms = new Parameters();
  for (const term of parameters.text('q')?.split(' ').filter(Boolean) ?? []) {
    const at = term.indexOf(':');
    if (at < 0) throw badParameter('q', `${quote(term)} is not of the form name:value`);
    terms.add(decodeComponent(term.slice(0, at), 'utf8'), decodeComponent(term.slice(at + 1), 'utf8'));
  }
  const url = terms.text('url');
  if (!url) throw badParameter('q', 'it has no url term');
  const type = terms.text('type')?.toLowerCase() ?? 'urlquery';
  const count = parameters.integer('count', 0) ?? terms.integer('limit', 0) ?? DEFAULT_COUNT;
  const page = parameters.integer('start_page');
  return {
    type,
    query: {
      ...plainQuery(collection.canonicaliser.keyOf(url), type === 'prefixquery' ? 'prefix' : 'exact'),
      from: terms.timestamp('startdate', 'start') ?? 0,
      to: terms.timestamp('enddate', 'end') ?? LAST_TIMESTAMP,
    },
    date: terms.timestamp('date', 'end'),
    offset: page === undefined ? (terms.integer('offset', 0) ?? 0) : count * Math.max(page - 1, 0),
    count,
  };
}
