import { badBody, badParameter } from '../../base/errors.ts';
import { parseCaptureTimestamp } from '../../base/timestamp.ts';
import { checkAccess } from '../../collection/access/check.ts';
import { previewRule } from '../../collection/access/preview.ts';
import type { Rule } from '../../formats/rules/rule.ts';
import { importRule, type RuleImport } from '../../formats/rules/rule-json.ts';
import { parseJson, textOf } from '../http/request-body.ts';
import { type Call, collectionOf, type Route, searchOf } from '../http/route.ts';
import { jsonAnswer, jsonListAnswer } from '../output/answer.ts';

const LARGEST_LIST = 16 * 1024 * 1024;

/** A rule as this user may see it. */
export function shownRule<T extends Rule>({ user }: Call, rule: T): T {
  return user.roles.includes('rules_edit') ? rule : { ...rule, privateComment: null };
}

interface Question {
  readonly url: string;
  readonly timestamp: number;
}

async function decisionOn(call: Call, { url, timestamp }: Question): Promise<object> {
  const { allowed, rule } = await checkAccess(
    await collectionOf(call),
    call.accessPoint as string,
    url,
    timestamp,
    call.pace,
  );
  const publicMessage = rule?.publicMessage ?? null;
  return call.isPublic ? { allowed, publicMessage } : { allowed, rule: rule && shownRule(call, rule), publicMessage };
}

function questionOf(item: unknown, refusal: (name: string, problem: string) => Error): Question {
  const { url, timestamp: given } = Object(item);
  if (typeof url !== 'string' || !url.trim()) throw refusal('url', 'give the URL to check');
  const timestamp = typeof given === 'object' ? undefined : parseCaptureTimestamp(String(given));
  if (timestamp === undefined) throw refusal('timestamp', "give the capture's time, such as 20200131235959");
  return { url: url.trim(), timestamp };
}

export const CHECK_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    url: '/:collection/ap/:point/check',
    summary: 'Ask whether a capture may be seen',
    role: 'anyone',
    exposure: 'filtered',
    parameters: 'url timestamp',
    example: { query: 'url=herbarium.example/plants&timestamp=20200101000000' },
    async answer(call) {
      const asked = { url: call.parameters.text('url'), timestamp: call.parameters.text('timestamp') };
      return jsonAnswer(await decisionOn(call, questionOf(asked, badParameter)));
    },
  },
  {
    method: 'POST',
    url: '/:collection/ap/:point/check',
    summary: 'Ask whether each of some captures may be seen',
    role: 'anyone',
    onlyReads: true,
    exposure: 'filtered',
    example: { body: [{ url: 'https://herbarium.example/', timestamp: '20200101000000' }] },
    async answer(call) {
      await collectionOf(call);
      const list = parseJson(await textOf(call.request, LARGEST_LIST));
      if (!Array.isArray(list)) throw badBody('The body must be a list of {"url", "timestamp"}');
      const questions = list.map((item, index) =>
        questionOf(item, (name, problem) => badBody(`Bad ${name} in item ${index + 1}: ${problem}`)),
      );
      async function* decisions(): AsyncGenerator<object[]> {
        for (const question of questions) {
          yield [await decisionOn(call, question)];
          await call.pace();
        }
      }
      return jsonListAnswer(decisions(), (decision) => decision);
    },
  },
  {
    method: 'POST',
    url: '/:collection/access/preview',
    summary: 'Find the captures that a rule would affect, without saving it',
    role: 'rules_edit',
    example: { body: { policyId: 1, urlPatterns: ['herbarium.example/plants*'] } },
    async answer(call) {
      const { collection, context } = await searchOf(call);
      const given = parseJson(await textOf(call.request, LARGEST_LIST));
      const found: RuleImport = { rules: [], problems: [] };
      importRule(found, 'The rule', () => [given]);
      return jsonAnswer(
        found.rules.length > 0 ? await previewRule(collection, found.rules[0], context) : { problems: found.problems },
      );
    },
  },
];
