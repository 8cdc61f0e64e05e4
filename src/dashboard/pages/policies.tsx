import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Json } from '../../client/contract/index.ts';
import { submitted } from '../address.ts';
import { clientOf, type Resource, useResource } from '../api.ts';
import { Field, Reason, useChange } from '../parts/controls.tsx';
import { Await, Badge, Card } from '../parts/states.tsx';
import { Table } from '../parts/table.tsx';
import { useAround, useObstacle } from '../session.ts';

export function usePolicies(): Resource<Json<'Policies'>> {
  const { collection } = useAround();
  return useResource('listPolicies', { path: { collection } });
}

export function useAccessPoints(): string[] {
  return [...new Set(usePolicies().data?.flatMap(({ accessPoints }) => accessPoints))].sort();
}

export function Policies(): VNode {
  const { collection } = useAround();
  const policies = usePolicies();
  const obstacle = useObstacle('policies_edit');
  const { isBusy, run } = useChange();
  const [editing, setEditing] = useState<Json<'Policy'>>();
  const save = submitted(({ name, accessPoints }, form) =>
    run(async () => {
      await clientOf(collection).savePolicy({ id: editing?.id, name, accessPoints: accessPoints.split(',') });
      form.reset();
      setEditing(undefined);
      policies.reload();
      return `Saved the policy ${name}.`;
    }),
  );
  return (
    <>
      <h1>Policies</h1>
      <p class="lead">A policy names the access points where the captures under its rules may be seen.</p>
      <Await of={policies}>
        {(rows) => (
          <Table
            label="Policies"
            rows={rows}
            columns={[
              ['Id', ({ id }) => id, 'number'],
              ['Name', ({ name }) => name, 'wide'],
              [
                'Visible at',
                ({ accessPoints }) =>
                  accessPoints.length > 0 ? accessPoints.map((point) => <Badge key={point}>{point}</Badge>) : 'nowhere',
              ],
              [
                'Actions',
                (policy) => (
                  <button
                    type="button"
                    disabled={Boolean(obstacle)}
                    title={obstacle}
                    onClick={() => setEditing(policy)}
                  >
                    Edit
                  </button>
                ),
                'actions',
              ],
            ]}
          />
        )}
      </Await>
      <Card title={editing ? `Edit policy ${editing.id}` : 'New policy'}>
        <form key={editing?.id} class="row" onSubmit={save}>
          <Field label="Name" name="name" value={editing?.name} required />
          <Field
            label="Access points, with commas between"
            name="accessPoints"
            value={editing?.accessPoints.join(', ')}
            placeholder="onsite, staff"
            isWide
          />
          <button type="submit" class="primary" disabled={isBusy || Boolean(obstacle)}>
            Save policy
          </button>
          {editing && (
            <button type="button" onClick={() => setEditing(undefined)}>
              Cancel
            </button>
          )}
        </form>
        <Reason>{obstacle}</Reason>
      </Card>
    </>
  );
}
