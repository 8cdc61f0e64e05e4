import type { VNode } from 'preact';
import { type Address, goTo, linkTo, submitted } from '../address.ts';
import { useResource } from '../api.ts';
import { Field } from '../parts/controls.tsx';
import { Await, Badge, Card, Empty } from '../parts/states.tsx';
import { useAround } from '../session.ts';
import { useAccessPoints } from './policies.tsx';
import { criteriaOf, Patterns } from './rules.tsx';

export function Tester({ query }: Address): VNode {
  const { collection } = useAround();
  const points = useAccessPoints();
  const [url, timestamp] = [query.get('url') ?? '', query.get('timestamp') ?? new Date().toISOString().slice(0, 10)];
  return (
    <>
      <h1>Test a URL</h1>
      <form key={String(query)} class="card row" onSubmit={submitted((values) => goTo(`${collection}/test`, values))}>
        <Field label="URL" name="url" value={url} required isWide />
        <Field label="Captured on" name="timestamp" value={timestamp} required />
        <button type="submit" class="primary">
          Test
        </button>
      </form>
      {url ? (
        <div class="columns">
          {points.map((point) => (
            <Verdict key={point} point={point} url={url} timestamp={timestamp} />
          ))}
        </div>
      ) : (
        <Empty>See whether a capture is visible at each access point, and which rule decides.</Empty>
      )}
    </>
  );
}

function Verdict({ point, ...capture }: { point: string; url: string; timestamp: string }): VNode {
  const { collection } = useAround();
  const decision = useResource('checkCapture', { path: { collection, point }, query: capture });
  const allowed = decision.data?.allowed;
  return (
    <Card
      title={point}
      aside={allowed !== undefined && <Badge tone={allowed ? 'good' : 'bad'}>{allowed ? 'Visible' : 'Blocked'}</Badge>}
    >
      <Await of={decision}>
        {({ rule }) =>
          rule ? (
            <div>
              <a href={linkTo(`${collection}/rules/${rule.id}`)}>Decided by rule {rule.id}</a>
              <Patterns rule={rule} />
              <small>{criteriaOf(rule)}</small>
              {!allowed && rule.publicMessage && <p>Readers are told: {rule.publicMessage}</p>}
            </div>
          ) : (
            <p>No rule covers it.</p>
          )
        }
      </Await>
    </Card>
  );
}
