import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { parseResult, textOf } from '../../client/connection.ts';
import { NOTICE_HEADER } from '../../client/contract/access.ts';
import type { Json } from '../../client/contract/index.ts';
import type { Rule, Stored, TimeRange } from '../../formats/rules/rule.ts';
import { type Address, goTo, linkTo, submitted } from '../address.ts';
import { clientOf, send, useResource, withQuery } from '../api.ts';
import { Action, Field, Reason, Tick, useChange } from '../parts/controls.tsx';
import { Await, Badge, Card, Problem, Url } from '../parts/states.tsx';
import { PAGE_ROWS, Pager, Table, usePaging } from '../parts/table.tsx';
import { useAround, useObstacle } from '../session.ts';
import { moment, plural } from '../wording.ts';
import { usePolicies } from './policies.tsx';

export function criteriaOf({ captured, accessed, period, robotsTxt, userAgent, robotflags }: Rule): string {
  const day = (time: string): string => moment(time).replace(' 00:00:00', '');
  const during = (verb: string, range: TimeRange | null): string[] =>
    [range?.start && `${verb} after ${day(range.start)}`, range?.end && `${verb} before ${day(range.end)}`].filter(
      (one) => typeof one === 'string',
    );
  const lasting = Object.entries(period ?? {}).flatMap(([unit, count]) =>
    count ? plural(count, unit.slice(0, -1)) : [],
  );
  return [
    ...during('captured', captured),
    ...during('accessed', accessed),
    lasting.length > 0 && `for ${lasting.join(' ')} after capture`,
    robotsTxt !== undefined && `disallowed to ${userAgent ?? 'any robot'}`,
    robotflags && `flagged ${robotflags}`,
  ]
    .filter(Boolean)
    .join('; ');
}

export function Patterns({ rule: { urlPatterns } }: { rule: Rule }): VNode {
  return (
    <>
      {urlPatterns.slice(0, 3).map((pattern) => (
        <div key={pattern}>
          <Url>{pattern}</Url>
        </div>
      ))}
      {urlPatterns.length > 3 && <small>and {urlPatterns.length - 3} more</small>}
    </>
  );
}

export function Rules({ query }: Address): VNode {
  const { collection } = useAround();
  const listing = { search: query.get('search') ?? '', sort: query.get('sort') ?? 'surt' };
  const paging = usePaging(withQuery(collection, listing));
  const offset = Number(paging.cursor ?? 0);
  const rules = useResource('listRules', { path: { collection }, query: { ...listing, offset, limit: PAGE_ROWS } });
  const total = Number(rules.header?.('x-total-count'));
  const policies = usePolicies().data;
  const obstacle = useObstacle('rules_edit');
  const changing = (change: () => Promise<unknown>, done: string) => () =>
    change()
      .then(rules.reload)
      .then(() => done);

  // A link could not carry the token that private comments need.
  async function exportCsv(): Promise<string> {
    const csv = await textOf(await send('listRules', { path: { collection }, query: { ...listing, output: 'csv' } }));
    const href = URL.createObjectURL(new Blob([csv], { type: 'text/csv' }));
    Object.assign(document.createElement('a'), { href, download: `${collection}-access-rules.csv` }).click();
    return 'Exported the rules.';
  }

  // The rule is read afresh, so that pinning does not undo someone else's edit.
  async function pin(id: number, pinned: boolean): Promise<void> {
    const read = await send('getRule', { path: { collection, id } });
    const body = JSON.stringify({ ...parseResult<'getRule'>(await textOf(read)), pinned });
    await textOf(await send('saveRules', { path: { collection }, body, ifMatch: read.header('etag') }));
  }
  const actions = ({ id, pinned, urlPatterns }: Stored<Rule>): VNode => (
    <div class="buttons">
      <Action
        obstacle={obstacle}
        change={changing(() => pin(id, !pinned), `Rule ${id} is ${pinned ? 'no longer ' : ''}pinned.`)}
      >
        {pinned ? 'Unpin' : 'Pin'}
      </Action>
      <Action
        obstacle={obstacle}
        question={
          <>
            Delete rule {id}, for <Url>{urlPatterns[0] ?? ''}</Url>? What it hides may become visible at once.
          </>
        }
        change={changing(() => clientOf(collection).deleteRule(id), `Deleted rule ${id}.`)}
      >
        Delete
      </Action>
    </div>
  );
  return (
    <>
      <div class="toolbar">
        <h1>Access rules</h1>
        <div class="buttons">
          <Reason>{obstacle}</Reason>
          <Action obstacle={undefined} change={exportCsv}>
            Export CSV
          </Action>
          <button
            type="button"
            class="primary"
            disabled={Boolean(obstacle)}
            onClick={() => goTo(`${collection}/rules/new`)}
          >
            New rule
          </button>
        </div>
      </div>
      <form class="row" onSubmit={submitted((values) => goTo(`${collection}/rules`, values))}>
        <Field
          label="Find rules"
          name="search"
          type="search"
          value={listing.search}
          placeholder="A pattern, a message or a reference"
          isWide
        />
        <Field
          label="Order"
          name="sort"
          value={listing.sort}
          options={[
            ['surt', 'Pinned, then by site'],
            ['-id', 'Newest first'],
            ['id', 'Oldest first'],
          ]}
        />
        <button type="submit">Find</button>
      </form>
      <Await of={rules}>
        {(rows) => (
          <>
            <Table
              label="Rules"
              rows={rows}
              empty={
                listing.search
                  ? 'No rule mentions that.'
                  : 'There are no rules, so every capture is visible at every access point.'
              }
              columns={[
                [
                  'Rule',
                  ({ id, pinned }) => (
                    <>
                      <a href={linkTo(`${collection}/rules/${id}`)}>Rule {id}</a> {pinned && <Badge>pinned</Badge>}
                    </>
                  ),
                ],
                [
                  'Covers',
                  (rule) => (
                    <>
                      <Patterns rule={rule} />
                      <small>{criteriaOf(rule)}</small>
                    </>
                  ),
                  'wide',
                ],
                ['Policy', ({ policyId }) => policies?.find(({ id }) => id === policyId)?.name ?? policyId],
                [
                  'Note',
                  (rule) => <span class="clipped">{rule.reason ?? rule.privateComment ?? rule.publicMessage}</span>,
                ],
                ['Actions', actions, 'actions'],
              ]}
            />
            <Pager paging={paging} next={offset + PAGE_ROWS < total ? String(offset + PAGE_ROWS) : undefined} />
          </>
        )}
      </Await>
      <Importer obstacle={obstacle} onDone={rules.reload} />
    </>
  );
}

/** One rule is answered with its id or with nothing, and a list in a way that depends on `badLines`. */
function importOutcome(answer: string): { count: number; skipped: Json<'RuleProblems'> } {
  const result = answer ? parseResult<'saveRules'>(answer) : undefined;
  if (!result || 'id' in result) return { count: 1, skipped: [] };
  if ('ids' in result) return { count: result.ids.length, skipped: result.skipped };
  return { count: 'length' in result ? result.length : 0, skipped: [] };
}

function Importer({ obstacle, onDone }: { obstacle: string | undefined; onDone(): void }): VNode {
  const { collection } = useAround();
  const { isBusy, run } = useChange();
  const [problems, setProblems] = useState('');
  const start = submitted(({ defaultAccess, skip }, form) =>
    run(async () => {
      const query = { defaultAccess, badLines: skip && 'skip' };
      const body = new FormData(form).get('file') as File;
      const answer = await send('saveRules', { path: { collection }, query, body }).catch((error) => {
        setProblems(error.message);
        throw new Error('Nothing was imported.');
      });
      const { count, skipped } = importOutcome(await textOf(answer));
      setProblems([...skipped.map(({ message }) => message), answer.header(NOTICE_HEADER) ?? []].flat().join('\n'));
      onDone();
      return `Imported ${plural(count, 'rule')}.`;
    }),
  );
  return (
    <Card title="Import">
      <form class="row" onSubmit={start}>
        <label class="field wide">
          JSON, access oracle XML or pywb’s .aclj
          <input type="file" name="file" required />
        </label>
        <Field
          label="pywb’s default access"
          name="defaultAccess"
          options={[
            ['', 'Not given'],
            ['allow', 'allow'],
            ['block', 'block'],
          ]}
        />
        <Tick label="Skip what cannot be expressed" name="skip" />
        <button type="submit" disabled={isBusy || Boolean(obstacle)} title={obstacle}>
          Import
        </button>
      </form>
      {problems && <Problem>{problems}</Problem>}
    </Card>
  );
}
