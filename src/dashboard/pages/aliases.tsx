import type { VNode } from 'preact';
import type { Json } from '../../client/contract/index.ts';
import { type Address, goTo, submitted } from '../address.ts';
import { clientOf, useResource } from '../api.ts';
import { Action, Field, Reason, useChange } from '../parts/controls.tsx';
import { Await, Card, Url } from '../parts/states.tsx';
import { PAGE_ROWS, Pager, Table, usePaging } from '../parts/table.tsx';
import { useAround, useObstacle } from '../session.ts';

export function Aliases({ query }: Address): VNode {
  const { collection } = useAround();
  const url = query.get('url') ?? '';
  // Only the server knows a URL's key.
  const lookup = useResource(
    'findCaptures',
    url ? { path: { collection }, query: { url, limit: 0, output: 'json' } } : undefined,
  );
  const prefix = lookup.header?.('outbackcdx-urlkey') ?? '';
  const paging = usePaging(prefix);
  const aliases = useResource('listAliases', {
    path: { collection },
    query: { key: paging.cursor ?? prefix, limit: PAGE_ROWS + 1 },
  });
  const obstacle = useObstacle('index_edit');
  const { isBusy, run } = useChange();
  const add = submitted(({ from, to }, form) =>
    run(async () => {
      const urls = [from, to].map((one) => one.replace(/\s/g, encodeURIComponent));
      await clientOf(collection).load(`@alias ${urls.join(' ')}\n`);
      form.reset();
      aliases.reload();
      return 'Added the alias.';
    }),
  );
  const removal = ({ alias }: Json<'Alias'>): VNode => (
    <Action
      obstacle={obstacle}
      change={() =>
        clientOf(collection)
          .delete(`@alias-keys ${alias}\n`)
          .then(aliases.reload)
          .then(() => `Removed the alias of ${alias}.`)
      }
    >
      Remove
    </Action>
  );
  return (
    <>
      <h1>Aliases</h1>
      <p class="lead">An alias makes a look-up of either URL find the captures of both.</p>
      <form class="row" onSubmit={submitted((values) => goTo(`${collection}/aliases`, values))}>
        <Field label="Alias starts with" name="url" type="search" value={url} placeholder="example.org/" isWide />
        <button type="submit">Find</button>
      </form>
      <Await of={aliases}>
        {(all) => {
          const rows = all.filter(({ alias }) => alias.startsWith(prefix));
          return (
            <>
              <Table
                label="Aliases"
                rows={rows.slice(0, PAGE_ROWS)}
                empty={url ? 'No alias starts so.' : 'There are no aliases.'}
                columns={[
                  ['Alias', ({ alias }) => <Url>{alias}</Url>, 'wide'],
                  ['Target', ({ target }) => <Url>{target}</Url>, 'wide'],
                  ['Actions', removal, 'actions'],
                ]}
              />
              <Pager paging={paging} next={rows[PAGE_ROWS]?.alias} />
            </>
          );
        }}
      </Await>
      <Card title="New alias">
        <form class="row" onSubmit={add}>
          <Field label="From URL" name="from" required />
          <Field label="To URL" name="to" required />
          <button type="submit" class="primary" disabled={isBusy || Boolean(obstacle)}>
            Add alias
          </button>
        </form>
        <Reason>{obstacle}</Reason>
      </Card>
    </>
  );
}
