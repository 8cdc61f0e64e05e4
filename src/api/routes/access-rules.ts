import { badBody, quote, SpinifexError } from '../../base/errors.ts';
import type { ACCESS_RULES } from '../../client/contract/access.ts';
import type { Json } from '../../client/contract/index.ts';
import type { Amendment } from '../../collection/access/amendment.ts';
import { type HistoryEntry, recordsOf } from '../../collection/access/records.ts';
import { importAclj } from '../../formats/rules/aclj.ts';
import { BLANK_RULE, type Rule, type Stored } from '../../formats/rules/rule.ts';
import type { RuleBook } from '../../formats/rules/rule-book.ts';
import { importRule, type RuleImport, readPolicy, withoutClashes } from '../../formats/rules/rule-json.ts';
import { CSV_HEADER, csvRow, mentions, sortRules } from '../../formats/rules/rule-lists.ts';
import { failureHeaders } from '../http/failures.ts';
import type { AnswerTo, CallTo, Handlers } from '../http/handler.ts';
import { json, jsonList, jsonWithStatus } from '../http/json-answer.ts';
import { parseJson, textOf } from '../http/request-body.ts';
import { type Call, collectionOf, writableCollection } from '../http/route.ts';
import { textAnswer } from '../output/answer.ts';
import { shownRule } from './access-checks.ts';

const DONE = textAnswer('');
const MOST_PROBLEMS = 1000;
const SLICE_RULES = 256;
const LARGEST_POLICY = 1024 * 1024;

async function amend(call: Call, amendment: Amendment): Promise<number[]> {
  return call.services.writer.amend((await writableCollection(call)).name, amendment);
}

/** OutbackCDX gives a new id as text, and for one that was given says nothing. */
function saved(given: number | null, id: number): AnswerTo<'savePolicy'> {
  return given === null ? jsonWithStatus(201, { id: String(id) }) : DONE;
}

function missing(kind: 'rule' | 'policy', id: string): SpinifexError {
  return new SpinifexError('not-found', `There is no ${kind} ${quote(id)}`);
}

/** What is not a number names nothing, so it is not found, rather than a mistake. */
function parseId(kind: 'rule' | 'policy', id: string): number {
  if (!/^\d{1,15}$/.test(id)) throw missing(kind, id);
  return Number(id);
}

function find<T>(kind: 'rule' | 'policy', id: string, among: ReadonlyMap<number, T>): T {
  const found = among.get(parseId(kind, id));
  if (found === undefined) throw missing(kind, id);
  return found;
}

/** Tells the three formats apart by their first character, since clients label them as anything. */
async function rulesIn({ request, parameters, pace }: CallTo<'saveRules'>): Promise<RuleImport> {
  const text = await textOf(request);
  const [opening] = /\S/.exec(text) ?? [];
  if (!opening) throw badBody('The body is empty. Send JSON, access oracle XML or an .aclj file');
  if (opening === '<') return (await import('../../formats/rules/oracle-xml.ts')).importOracleXml(text);
  if (opening !== '{' && opening !== '[') return importAclj(text, parameters.defaultAccess);
  const found: RuleImport = { rules: [], problems: [] };
  for (const [index, rule] of [parseJson(text)].flat().entries()) {
    importRule(found, `Rule ${index + 1}`, () => [rule]);
    await pace();
  }
  return { ...found, isSingle: opening === '{' };
}

async function saveRules(call: CallTo<'saveRules'>): Promise<AnswerTo<'saveRules'>> {
  const collection = await writableCollection(call);
  const skips = call.parameters.badLines === 'skip';
  const found = await rulesIn(call);
  const { rules, problems } = withoutClashes(found, await collection.rules.book());
  if (problems.length > 0 && !skips)
    return { ...jsonWithStatus(400, problems.slice(0, MOST_PROBLEMS)), headers: failureHeaders('bad-body') };
  const ids = await amend(call, { user: call.user.name, rules });
  if (skips) return json({ ids, skipped: problems });
  if (found.isSingle) return saved(rules[0].id, ids[0]);
  return json(rules.map(({ id }, index) => (id === null ? ids[index] : null)));
}

async function listRules(call: CallTo<'listRules'>): Promise<AnswerTo<'listRules'>> {
  const { parameters, pace } = call;
  const collection = await collectionOf(call);
  const book = await collection.rules.book();
  const search = parameters.search;
  // Hidden comments go first, or searching would give them away.
  const shown = [...book.rules.values()].map((rule) => shownRule(call, rule));
  const found = sortRules(search ? shown.filter((rule) => mentions(rule, search)) : shown, parameters.sort ?? 'id');
  const offset = parameters.offset ?? 0;
  const page = found.slice(offset, offset + (parameters.limit ?? Infinity));
  async function* slices(): AsyncGenerator<Stored<Rule>[]> {
    for (let at = 0; at < page.length; at += SLICE_RULES) {
      yield page.slice(at, at + SLICE_RULES);
      await pace();
    }
  }
  const output = parameters.output ?? 'json';
  const headers = {
    'content-disposition': `inline; filename="${collection.name}-access-rules.${output}"`,
    'x-total-count': String(found.length),
  };
  if (output === 'json') return { ...jsonList(slices()), headers };
  return {
    type: 'text/csv; charset=utf-8',
    headers,
    async write(body) {
      body.out.text(CSV_HEADER);
      for await (const rules of slices()) {
        for (const rule of rules) body.out.text(csvRow(rule, book.policies.get(rule.policyId ?? -1)));
        await body.flush();
      }
    },
  };
}

function withAction(change: HistoryEntry): Json<'AccessChange'> {
  if (!change.after) return { ...change, action: 'deleted' };
  return { ...change, action: change.before ? 'changed' : 'created' };
}

async function listAccessChanges(call: CallTo<'listAccessChanges'>): Promise<AnswerTo<'listAccessChanges'>> {
  const { parameters, pace } = call;
  const { store } = await collectionOf(call);
  const reverse = parameters.sort === 'reverse';
  const bounds = { after: parameters.after, before: parameters.before, reverse };
  const ruleId = parameters.ruleId;
  let room = parameters.limit ?? Infinity;
  async function* slices(): AsyncGenerator<Json<'AccessChanges'>> {
    for await (const changes of recordsOf(store, 'h', bounds)) {
      const wanted = changes
        .filter(({ kind, id }) => ruleId === undefined || (kind === 'rule' && id === ruleId))
        .slice(0, room);
      yield wanted.map(withAction);
      room -= wanted.length;
      if (room === 0) return;
      await pace();
    }
  }
  return jsonList(slices());
}

async function ruleBookOf(call: Call): Promise<RuleBook> {
  const collection = await collectionOf(call);
  return collection.rules.book();
}

export const RULE_HANDLERS: Handlers<typeof ACCESS_RULES> = {
  listRules,
  saveRules,
  listAccessChanges,
  getBlankRule: async () => json(BLANK_RULE),

  async getRule(call) {
    const { rules } = await ruleBookOf(call);
    return json(shownRule(call, find('rule', call.path.id, rules)));
  },

  async deleteRule(call) {
    await amend(call, { user: call.user.name, deleteRule: parseId('rule', call.path.id) });
    return DONE;
  },

  async listPolicies(call) {
    const { policies } = await ruleBookOf(call);
    return json([...policies.values()].sort((a, b) => a.id - b.id));
  },

  async savePolicy(call) {
    await writableCollection(call);
    const policy = readPolicy(parseJson(await textOf(call.request, LARGEST_POLICY)));
    const [id] = await amend(call, { user: call.user.name, policy });
    return saved(policy.id, id);
  },

  async getPolicy(call) {
    const { policies } = await ruleBookOf(call);
    return json(find('policy', call.path.id, policies));
  },
};
