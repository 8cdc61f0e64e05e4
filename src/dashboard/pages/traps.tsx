import type { VNode } from 'preact';
import type { Json } from '../../client/contract/index.ts';
import { type Address, goTo, submitted } from '../address.ts';
import { useResource } from '../api.ts';
import { Field } from '../parts/controls.tsx';
import { Await, Empty, Url } from '../parts/states.tsx';
import { Table } from '../parts/table.tsx';
import { useAround } from '../session.ts';
import { number, plural } from '../wording.ts';

const SIGNS: Record<Json<'Trap'>['kind'], string> = {
  'repeating-path': 'Repeating path',
  'overlong-url': 'Overlong URLs',
  calendar: 'Endless calendar',
  parameters: 'Endless parameters',
  'same-content': 'One content, many URLs',
};

function Examples({ pattern, examples }: Json<'Trap'>): VNode {
  return (
    <details>
      <summary>
        <Url>{pattern}</Url>
      </summary>
      {examples.map((example) => (
        <div key={example}>
          <small>
            <Url>{example}</Url>
          </small>
        </div>
      ))}
    </details>
  );
}

export function Traps({ query }: Address): VNode {
  const { collection } = useAround();
  const [url, many] = [query.get('url') ?? '', query.get('many') ?? '100'];
  const report = useResource('findTraps', url ? { path: { collection }, query: { url, many } } : undefined);
  return (
    <>
      <h1>Crawler traps</h1>
      <form key={String(query)} class="card row" onSubmit={submitted((values) => goTo(`${collection}/traps`, values))}>
        <Field label="Site" name="url" value={url} placeholder="*.example.org, or * for everything" required isWide />
        <Field label="Too many URLs means" name="many" type="number" value={many} />
        <button type="submit" class="primary">
          Look for traps
        </button>
      </form>
      {url ? (
        <Await of={report}>
          {({ urls, isComplete, traps }) => (
            <>
              <p>
                Looked at {plural(urls, 'URL')}
                {isComplete ? '' : ", as far as the server's scan cap"}.
              </p>
              <Table
                label="Traps"
                rows={traps}
                empty="Nothing looks like a trap."
                columns={[
                  ['Sign', ({ kind }) => SIGNS[kind]],
                  [
                    'Host',
                    ({ host }) => (
                      <span class="clipped" title={host}>
                        {host}
                      </span>
                    ),
                  ],
                  ['In common, with examples', (trap) => <Examples {...trap} />, 'wide'],
                  ['URLs', (trap) => number(trap.urls), 'number'],
                ]}
              />
            </>
          )}
        </Await>
      ) : (
        <Empty>Find where a crawler was led through endless calendars, parameters or paths.</Empty>
      )}
    </>
  );
}
