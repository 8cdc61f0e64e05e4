import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { textOf } from '../../client/connection.ts';
import type { Json } from '../../client/contract/index.ts';
import {
  BLANK_RULE,
  flagLetters,
  type Policy,
  ROBOT_DIRECTIVES,
  type Rule,
  type Stored,
} from '../../formats/rules/rule.ts';
import { type Address, goTo, linkTo, submitted } from '../address.ts';
import { send, useResource, useSettled } from '../api.ts';
import { Field, Reason, Tick, useChange } from '../parts/controls.tsx';
import { Await, Card, Empty, Problem, Url } from '../parts/states.tsx';
import { Table } from '../parts/table.tsx';
import { useAround, useObstacle } from '../session.ts';
import { moment, number, plural } from '../wording.ts';
import { usePolicies } from './policies.tsx';

const STAFF_ONLY = 1;

export function RuleEditor({ item, query }: Address): VNode {
  const isNew = !/^\d+$/.test(item);
  const { collection } = useAround();
  const stored = useResource('getRule', isNew ? undefined : { path: { collection, id: item } });
  const policies = usePolicies();
  const blank = { ...BLANK_RULE, policyId: STAFF_ONLY, urlPatterns: query.getAll('pattern') };
  const editor = (rule: Rule): VNode => (
    <Await of={policies}>{(all) => <RuleForm rule={rule} etag={stored.header?.('etag')} policies={all} />}</Await>
  );
  return (
    <>
      <h1>{isNew ? 'New rule' : `Rule ${item}`}</h1>
      {isNew ? editor(blank) : <Await of={stored}>{editor}</Await>}
    </>
  );
}

/** The server reads the dates and the numbers, and says what is wrong with them. */
function ruleIn(form: HTMLFormElement, original: Rule): object {
  const values = new FormData(form);
  const text = (name: string): string | null => String(values.get(name) ?? '').trim() || null;
  const group = (name: string, parts: string[]): object | null =>
    parts.some((part) => text(`${name}.${part}`))
      ? Object.fromEntries(parts.map((part) => [part, text(`${name}.${part}`)]))
      : null;
  return {
    ...original,
    ...Object.fromEntries(
      ['policyId', 'publicMessage', 'privateComment', 'reason', 'externalId', 'userAgent'].map((name) => [
        name,
        text(name),
      ]),
    ),
    urlPatterns: text('urlPatterns')?.split(/\s*\n\s*/) ?? [],
    captured: group('captured', ['start', 'end']),
    accessed: group('accessed', ['start', 'end']),
    period: group('period', ['years', 'months', 'days']),
    robotsTxt: text('robotsTxt') ?? (original.robotsTxt === '' ? '' : null),
    robotflags: Object.values(ROBOT_DIRECTIVES)
      .filter((letter) => values.has(letter))
      .join(''),
    pinned: values.has('pinned'),
  };
}

const editable = (time: string | null | undefined): string | undefined =>
  time?.replace(/(?:T00:00:00)?(?:\.000)?\+00:00$/, '').replace('T', ' ');

interface RuleFormProps {
  readonly rule: Rule;
  /** Of the rule as it was read, so that saving cannot undo someone else's edit. */
  readonly etag: string | undefined;
  readonly policies: readonly Stored<Policy>[];
}

function RuleForm({ rule, etag, policies }: RuleFormProps): VNode {
  const { collection } = useAround();
  const obstacle = useObstacle('rules_edit');
  const { isBusy, run } = useChange();
  const [draft, setDraft] = useState<object>(rule);
  const save = submitted((_, form) =>
    run(async () => {
      const body = JSON.stringify(ruleIn(form, rule));
      await textOf(await send('saveRules', { path: { collection }, body, ifMatch: etag }));
      goTo(`${collection}/rules`);
      return 'The rule is saved, and in force.';
    }),
  );
  const policyLabel = ({ name, accessPoints }: Policy): string =>
    `${name}: visible ${accessPoints.length > 0 ? `at ${accessPoints.join(', ')}` : 'nowhere'}`;
  return (
    <div class="columns">
      <form class="card stack" onSubmit={save} onInput={(event) => setDraft(ruleIn(event.currentTarget, rule))}>
        <Field
          label="URL patterns, one a line"
          name="urlPatterns"
          rows={3}
          value={rule.urlPatterns.join('\n')}
          required
          hint="*.example.org for a site, example.org/news* for a prefix, or an exact URL"
        />
        <Field
          label="Policy"
          name="policyId"
          value={rule.policyId}
          options={policies.map((policy) => [policy.id, policyLabel(policy)])}
        />
        <Field
          label="Public message"
          name="publicMessage"
          rows={1}
          value={rule.publicMessage}
          hint="Shown to a reader who is refused"
        />
        <fieldset class="pairs">
          <legend>Only between dates, in UTC</legend>
          {(['captured', 'accessed'] as const).flatMap((verb) =>
            (['start', 'end'] as const).map((edge) => (
              <Field
                key={verb + edge}
                label={`${verb === 'captured' ? 'Captured' : 'Accessed'} ${edge === 'start' ? 'after' : 'before'}`}
                name={`${verb}.${edge}`}
                value={editable(rule[verb]?.[edge])}
                placeholder="2020-01-31"
              />
            )),
          )}
        </fieldset>
        <fieldset class="row">
          <legend>Only for a time after each capture</legend>
          <Field label="Years" name="period.years" type="number" value={rule.period?.years || ''} />
          <Field label="Months" name="period.months" type="number" value={rule.period?.months || ''} />
          <Field label="Days" name="period.days" type="number" value={rule.period?.days || ''} />
        </fieldset>
        <fieldset class="stack">
          <legend>Only what a site asked robots to leave</legend>
          <div class="buttons">
            {Object.entries(ROBOT_DIRECTIVES).map(([word, letter]) => (
              <Tick
                key={letter}
                label={word}
                name={letter}
                isOn={flagLetters(rule.robotflags ?? '').includes(letter)}
              />
            ))}
          </div>
          <Field label="Text of its robots.txt" name="robotsTxt" rows={2} value={rule.robotsTxt} />
          <Field label="User agent" name="userAgent" value={rule.userAgent} />
        </fieldset>
        <fieldset class="stack">
          <legend>For curators</legend>
          <div class="row">
            <Field label="Reason" name="reason" value={rule.reason} />
            <Field label="External id" name="externalId" value={rule.externalId} />
          </div>
          <Field label="Private comment" name="privateComment" rows={2} value={rule.privateComment} />
          <Tick label="Pin to the top of the list" name="pinned" isOn={rule.pinned} />
        </fieldset>
        <div class="buttons">
          <button type="submit" class="primary" disabled={isBusy || Boolean(obstacle)}>
            Save rule
          </button>
          <a href={linkTo(`${collection}/rules`)}>Cancel</a>
          <Reason>{obstacle}</Reason>
        </div>
        {rule.modified && (
          <small>
            Last changed by {rule.modifier} at {moment(rule.modified)}.{' '}
            <a href={linkTo(`${collection}/history`, { ruleId: rule.id ?? '' })}>History</a>
          </small>
        )}
      </form>
      <Affected draft={draft as Rule} />
    </div>
  );
}

function Affected({ draft }: { draft: Rule }): VNode {
  const { collection } = useAround();
  const settled = useSettled(draft);
  const obstacle = useObstacle('rules_edit', 'read');
  const isReady = !obstacle && settled.urlPatterns.length > 0;
  const preview = useResource(
    'previewRule',
    isReady ? { path: { collection }, body: JSON.stringify(settled) } : undefined,
  );
  const show = ({ decided, overridden, isComplete, examples }: Json<'Preview'>): VNode => (
    <>
      <p role="status">
        <strong>
          {isComplete ? '' : 'At least '}
          {plural(decided, 'capture')}
        </strong>{' '}
        would come under this rule.
        {overridden > 0 && ` Other rules take precedence for ${number(overridden)} more.`}
      </p>
      <Table
        label="Affected captures"
        rows={examples}
        empty="Nothing that has been captured matches it."
        columns={[
          ['Captured', ({ timestamp }) => moment(timestamp).slice(0, 10)],
          [
            'URL',
            ({ url, overriddenBy }) => (
              <>
                <Url>{url}</Url> {overriddenBy !== null && <small>left to rule {overriddenBy}</small>}
              </>
            ),
            'wide',
          ],
        ]}
      />
    </>
  );
  return (
    <Card title="What it would affect">
      {isReady ? (
        <Await of={preview}>
          {(data) =>
            'problems' in data ? (
              <Problem>{data.problems.map(({ message }) => message).join('\n')}</Problem>
            ) : (
              show(data)
            )
          }
        </Await>
      ) : (
        <Empty>{obstacle ?? 'Write a pattern to see its captures.'}</Empty>
      )}
    </Card>
  );
}
