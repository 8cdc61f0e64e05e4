import type { VNode } from 'preact';
import type { Json } from '../../client/contract/index.ts';
import { type Address, goTo, linkTo, submitted } from '../address.ts';
import { ROOT, useResource, type Values, withQuery } from '../api.ts';
import { Bars, Timeline } from '../parts/charts.tsx';
import { Command, Field } from '../parts/controls.tsx';
import { Await, Card, Empty, Url } from '../parts/states.tsx';
import { PAGE_ROWS, Pager, Table, usePaging } from '../parts/table.tsx';
import { useAround } from '../session.ts';
import { moment, plural, shellWord, size } from '../wording.ts';
import { useAccessPoints } from './policies.tsx';

type Search = Values & { readonly url: string; readonly filter: readonly string[] };

export function SearchPage({ query }: Address): VNode {
  const { collection } = useAround();
  const points = useAccessPoints();
  const [url, from, to, sort, accesspoint] = ['url', 'from', 'to', 'sort', 'accesspoint'].map(
    (name) => query.get(name) ?? '',
  );
  const search = { url, from, to, sort, accesspoint, filter: query.getAll('filter') };
  const find = submitted((values) =>
    goTo(`${collection}/search`, { ...values, filter: values.filter.split(/\s+(?=[!~=]*[\w.:-]+:)/) }),
  );
  return (
    <>
      <h1>Search</h1>
      <form key={String(query)} class="card row" onSubmit={find}>
        <Field
          label="URL or wildcard"
          name="url"
          value={url}
          placeholder="example.org, example.org/news*, *.example.org or *"
          required
          isWide
        />
        <Field label="From" name="from" value={from} placeholder="2019" />
        <Field label="To" name="to" value={to} placeholder="2020-06-30" />
        <Field
          label="Filters"
          name="filter"
          value={search.filter.join(' ')}
          placeholder="status:200 !mime:image/.*"
          isWide
        />
        <Field
          label="Access point"
          name="accesspoint"
          value={accesspoint}
          options={[
            ['', 'None: everything'],
            ...[...new Set([...points, accesspoint])].filter(Boolean).map((point) => [point, point] as const),
          ]}
        />
        <Field
          label="Order"
          name="sort"
          value={sort}
          options={[
            ['', 'URL, then time'],
            ['reverse', 'Reversed'],
          ]}
        />
        <button type="submit" class="primary">
          Search
        </button>
      </form>
      {url ? (
        <Results search={search} />
      ) : (
        <Empty>
          Look up a URL or a site, or <a href={linkTo(`${collection}/search`, { url: '*' })}>see everything</a>.
        </Empty>
      )}
    </>
  );
}

function Results({ search }: { search: Search }): VNode {
  const { collection } = useAround();
  const path = withQuery(`/${collection}`, search);
  const paging = usePaging(path);
  const shape = {
    output: 'jsondict',
    fl: 'timestamp,url,mime,status,length,filename,offset',
    limit: PAGE_ROWS,
    showResumeKey: true,
  };
  const page = useResource('findCaptures', {
    path: { collection },
    query: { ...search, ...shape, resumeKey: paging.cursor },
  });
  // Which of the kinds of row comes is a matter of `output`.
  const rows = (page.data ?? []) as readonly Json<'CaptureFields'>[];
  const summary = useResource('getSummary', { path: { collection }, query: search });
  const urlKey = page.header?.('outbackcdx-urlkey');
  const download = (output: string): VNode => (
    <a href={ROOT + withQuery(`/${collection}`, { ...search, output })} download={`${collection}.${output}`}>
      {output.toUpperCase()}
    </a>
  );
  return (
    <>
      {!page.error && (
        <Await of={summary}>{(data) => data.captures > 0 && <Charts summary={data} search={search} />}</Await>
      )}
      <Await of={page}>
        {() => (
          <>
            <div class="toolbar">
              <p>
                {urlKey && (
                  <>
                    Looked up as <code>{urlKey}</code>
                  </>
                )}
              </p>
              <p>
                Download {download('cdx')} or {download('cdxj')}
              </p>
            </div>
            <Table
              label="Captures"
              rows={rows.filter(({ resumeKey }) => !resumeKey)}
              empty={rows.length > 0 ? "None so far, within the server's scan cap." : 'No capture matches.'}
              columns={[
                ['Captured (UTC)', ({ timestamp = 0 }) => moment(timestamp)],
                ['URL', ({ url = '' }) => <Url>{url}</Url>, 'wide'],
                [
                  'Type',
                  ({ mime = '–' }) => (
                    <span class="clipped" title={mime}>
                      {mime}
                    </span>
                  ),
                ],
                ['Status', ({ status }) => status || '–', 'number'],
                ['Size', ({ length }) => (length === undefined ? '–' : size(length)), 'number'],
                [
                  'File',
                  ({ filename = '–' }) => (
                    <span class="clipped" title={filename}>
                      {filename}
                    </span>
                  ),
                ],
              ]}
            />
            <Pager paging={paging} next={page.isLoading ? undefined : rows.at(-1)?.resumeKey} />
            <Command>{`curl ${shellWord(location.origin + ROOT + path)}`}</Command>
          </>
        )}
      </Await>
    </>
  );
}

function Charts({ summary, search }: { summary: Json<'Summary'>; search: Search }): VNode {
  const page = `${useAround().collection}/search`;
  const filterBy = (field: string) => (value: string) =>
    goTo(page, { ...search, filter: [...new Set([...search.filter, `=${field}:${value}`])] });
  const title = `${summary.isComplete ? '' : 'At least '}${plural(summary.captures, 'capture')}, ${size(summary.bytes)}`;
  return (
    <>
      <Card
        title={title}
        aside={(search.from || search.to) && <a href={linkTo(page, { ...search, from: '', to: '' })}>All dates</a>}
      >
        <Timeline summary={summary} narrowTo={(date) => goTo(page, { ...search, from: date, to: date })} />
      </Card>
      <div class="columns">
        <Bars title="By type" shares={summary.mime} pick={filterBy('mime')} />
        <Bars title="By status" shares={summary.status} pick={filterBy('status')} />
        <Bars
          title="By host"
          shares={summary.host}
          pick={(host) => goTo(page, { ...search, url: host.endsWith(':') ? `${host}*` : `${host}/*` })}
        />
      </div>
    </>
  );
}
