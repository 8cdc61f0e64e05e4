import type { VNode } from 'preact';
import type { Json } from '../../client/contract/index.ts';
import type { Address } from '../address.ts';
import { useResource } from '../api.ts';
import { Await, Empty } from '../parts/states.tsx';
import { PAGE_ROWS, Pager, Table, usePaging } from '../parts/table.tsx';
import { useAround, useObstacle } from '../session.ts';
import { moment } from '../wording.ts';
import { criteriaOf, Patterns } from './rules.tsx';

function Difference({ before, after }: { before: object; after: object }): VNode {
  const shown = (value: unknown): string =>
    value === undefined || value === null ? 'none' : JSON.stringify(value).slice(0, 200);
  const [was, is] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const names = [...new Set([...was.keys(), ...is.keys()])].filter(
    (name) =>
      !name.startsWith('modifie') && String(JSON.stringify(was.get(name))) !== String(JSON.stringify(is.get(name))),
  );
  return (
    <>
      {names.map((name) => (
        <div key={name}>
          <small>
            {name}: {shown(was.get(name))} → {shown(is.get(name))}
          </small>
        </div>
      ))}
    </>
  );
}

function Details(change: Json<'AccessChange'>): VNode {
  const rule = change.kind === 'rule' && (change.after ?? change.before);
  return (
    <>
      {rule && (
        <>
          <Patterns rule={rule} />
          <small>{criteriaOf(rule)}</small>
        </>
      )}
      {change.kind === 'policy' && change.after?.name}
      {change.before && change.after && <Difference before={change.before} after={change.after} />}
    </>
  );
}

export function History({ query }: Address): VNode {
  const { collection } = useAround();
  const ruleId = query.get('ruleId') ?? '';
  const obstacle = useObstacle('rules_edit', 'read');
  const paging = usePaging(ruleId);
  const page = { sort: 'reverse', ruleId, before: paging.cursor, limit: PAGE_ROWS + 1 };
  const changes = useResource('listAccessChanges', obstacle ? undefined : { path: { collection }, query: page });
  return (
    <>
      <h1>History{ruleId && ` of rule ${ruleId}`}</h1>
      {obstacle ? (
        <Empty>{obstacle}</Empty>
      ) : (
        <Await of={changes}>
          {(rows) => (
            <>
              <Table
                label="Changes"
                rows={rows.slice(0, PAGE_ROWS)}
                empty="No rule or policy has been changed yet."
                columns={[
                  ['When (UTC)', ({ time }) => moment(time)],
                  ['Who', ({ user }) => user],
                  ['What', ({ action, kind, id }) => `${action} ${kind} ${id}`],
                  ['Details', (change) => <Details {...change} />, 'wide'],
                ]}
              />
              <Pager paging={paging} next={rows[PAGE_ROWS] && String(rows[PAGE_ROWS - 1].number)} />
            </>
          )}
        </Await>
      )}
    </>
  );
}
