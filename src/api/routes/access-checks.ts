import { badBody, badParameter } from '../../base/errors.ts';
import { parseCaptureTimestamp } from '../../base/timestamp.ts';
import type { ACCESS_CHECKS } from '../../client/contract/access.ts';
import type { Json } from '../../client/contract/index.ts';
import type { NoParameters } from '../../client/contract/parameter.ts';
import { checkAccess } from '../../collection/access/check.ts';
import { previewRule } from '../../collection/access/preview.ts';
import type { Rule } from '../../formats/rules/rule.ts';
import { importRule, type RuleImport } from '../../formats/rules/rule-json.ts';
import type { Handlers } from '../http/handler.ts';
import { json, jsonList } from '../http/json-answer.ts';
import { parseJson, textOf } from '../http/request-body.ts';
import { type Call, collectionOf, searchOf } from '../http/route.ts';

const LARGEST_LIST = 16 * 1024 * 1024;

/** A rule as this user may see it. */
export function shownRule<T extends Rule>({ user }: Call, rule: T): T {
  return user.roles.includes('rules_edit') ? rule : { ...rule, privateComment: null };
}

interface Question {
  readonly url: string;
  readonly timestamp: number;
}

async function decisionOn(
  call: Call<NoParameters, 'collection' | 'point'>,
  { url, timestamp }: Question,
): Promise<Json<'Decision'>> {
  const { allowed, rule } = await checkAccess(await collectionOf(call), call.path.point, url, timestamp, call.pace);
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

export const CHECK_HANDLERS: Handlers<typeof ACCESS_CHECKS> = {
  async checkCapture(call) {
    const { url, timestamp } = call.parameters;
    return json(await decisionOn(call, questionOf({ url, timestamp }, badParameter)));
  },

  async checkCaptures(call) {
    await collectionOf(call);
    const list = parseJson(await textOf(call.request, LARGEST_LIST));
    if (!Array.isArray(list)) throw badBody('The body must be a list of {"url", "timestamp"}');
    const questions = list.map((item, index) =>
      questionOf(item, (name, problem) => badBody(`Bad ${name} in item ${index + 1}: ${problem}`)),
    );
    async function* decisions(): AsyncGenerator<Json<'Decisions'>> {
      for (const question of questions) {
        yield [await decisionOn(call, question)];
        await call.pace();
      }
    }
    return jsonList(decisions());
  },

  async previewRule(call) {
    const { collection, context } = await searchOf(call);
    const given = parseJson(await textOf(call.request, LARGEST_LIST));
    const found: RuleImport = { rules: [], problems: [] };
    importRule(found, 'The rule', () => [given]);
    if (found.rules.length === 0) return json({ problems: found.problems });
    return json(await previewRule(collection, found.rules[0], context));
  },
};
