import { type Amendment, changesFor } from '../../collection/access/amendment.ts';
import { CurrentRules } from '../../collection/access/current-rules.ts';
import { applyHeading } from '../../collection/ingest/batch-applier.ts';
import { BLANK_RULE, NO_ACCESS, type Policy, type Stored } from '../../formats/rules/rule.ts';
import type { Store } from '../../storage/store.ts';

const REPAIR_USER = 'spinifex repair';

/**
 * Hides every capture at every access point, with ordinary rules, which are replicated and which a curator can undo.
 * A rule for `*` covers what no other does. A narrower one would beat it, so the policies of the others are emptied.
 */
export async function closeAccessPoints(store: Store): Promise<{ ruleId: number; policies: Stored<Policy>[] }> {
  const amend = async (amendment: Amendment): Promise<number> => {
    const access = await changesFor(store, amendment);
    await applyHeading(store, { access });
    return access[0].id;
  };
  const privateComment = 'A repair may have lost takedowns. Delete this rule once they have been checked.';
  const rule = { ...BLANK_RULE, policyId: NO_ACCESS, urlPatterns: ['*'], pinned: true, privateComment };
  const ruleId = await amend({ user: REPAIR_USER, rules: [rule] });
  const book = await new CurrentRules(store).book();
  const inUse = new Set(Array.from(book.rules.values(), ({ policyId }) => policyId));
  const policies = [...book.policies.values()].filter(
    ({ id, accessPoints }) => inUse.has(id) && accessPoints.length > 0,
  );
  for (const policy of policies) await amend({ user: REPAIR_USER, policy: { ...policy, accessPoints: [] } });
  return { ruleId, policies };
}
