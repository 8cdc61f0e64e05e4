import { badBody, quote, SpinifexError } from '../../base/errors.ts';
import type { Amendment } from '../../collection/access/amendment.ts';
import { type HistoryEntry, recordsOf } from '../../collection/access/records.ts';
import { DEFAULT_ACCESSES, importAclj } from '../../formats/rules/aclj.ts';
import { BLANK_RULE, type Rule, type Stored } from '../../formats/rules/rule.ts';
import { importRule, type RuleImport, readPolicy, withoutClashes } from '../../formats/rules/rule-json.ts';
import { CSV_HEADER, csvRow, mentions, RULE_ORDERS, sortRules } from '../../formats/rules/rule-lists.ts';
import { parseJson, textOf } from '../http/request-body.ts';
import { type Call, collectionOf, type Route, writableCollection } from '../http/route.ts';
import { type Answer, jsonAnswer, jsonListAnswer, TEXT, textAnswer } from '../output/answer.ts';
import { shownRule } from './access-checks.ts';

const DONE = textAnswer('');
const MOST_PROBLEMS = 1000;
const SLICE_RULES = 256;

async function amend(call: Call, amendment: Amendment): Promise<number[]> {
  return call.services.writer.amend((await writableCollection(call)).name, amendment);
}

/** OutbackCDX gives a new id as text, and for one that was given says nothing. */
function saved(given: number | null, id: number): Answer {
  return given === null ? { ...jsonAnswer({ id: String(id) }), status: 201 } : DONE;
}

function idIn({ path }: Call, kind: string, exists: (id: number) => boolean = () => true): number {
  if (/^\d{1,15}$/.test(path.id) && exists(Number(path.id))) return Number(path.id);
  throw new SpinifexError('not-found', `There is no ${kind} ${quote(path.id)}`);
}

/** Tells the three formats apart by their first character, since clients label them as anything. */
async function rulesIn({ request, parameters, pace }: Call): Promise<RuleImport> {
  const text = await textOf(request);
  const [opening] = /\S/.exec(text) ?? [];
  if (!opening) throw badBody('The body is empty. Send JSON, access oracle XML or an .aclj file');
  if (opening === '<') return (await import('../../formats/rules/oracle-xml.ts')).importOracleXml(text);
  if (opening !== '{' && opening !== '[') return importAclj(text, parameters.choice('defaultAccess', DEFAULT_ACCESSES));
  const found: RuleImport = { rules: [], problems: [] };
  for (const [index, rule] of [parseJson(text)].flat().entries()) {
    importRule(found, `Rule ${index + 1}`, () => [rule]);
    await pace();
  }
  return { ...found, isSingle: opening === '{' };
}

async function postRules(call: Call): Promise<Answer> {
  const collection = await writableCollection(call);
  const skips = call.parameters.choice('badLines', ['error', 'skip']) === 'skip';
  const found = await rulesIn(call);
  const { rules, problems } = withoutClashes(found, await collection.rules.book());
  const { isSingle } = found;
  if (problems.length > 0 && !skips) return { ...jsonAnswer(problems.slice(0, MOST_PROBLEMS)), status: 400 };
  const ids = await amend(call, { user: call.user.name, rules });
  if (skips) return jsonAnswer({ ids, skipped: problems });
  return isSingle
    ? saved(rules[0].id, ids[0])
    : jsonAnswer(rules.map(({ id }, index) => (id === null ? ids[index] : null)));
}

async function listRules(call: Call): Promise<Answer> {
  const { parameters, pace } = call;
  const collection = await collectionOf(call);
  const book = await collection.rules.book();
  const search = parameters.text('search');
  // Hidden comments go first, or searching would give them away.
  const shown = [...book.rules.values()].map((rule) => shownRule(call, rule));
  const found = sortRules(
    search ? shown.filter((rule) => mentions(rule, search)) : shown,
    parameters.choice('sort', RULE_ORDERS) ?? 'id',
  );
  const offset = parameters.integer('offset', 0) ?? 0;
  const page = found.slice(offset, offset + (parameters.integer('limit', 0) ?? Infinity));
  async function* slices(): AsyncGenerator<Stored<Rule>[]> {
    for (let at = 0; at < page.length; at += SLICE_RULES, await pace()) yield page.slice(at, at + SLICE_RULES);
  }
  const output = parameters.choice('output', ['json', 'csv']) ?? 'json';
  const headers = {
    'content-disposition': `inline; filename="${collection.name}-access-rules.${output}"`,
    'x-total-count': String(found.length),
  };
  if (output === 'json') return { ...jsonListAnswer(slices(), (rule) => rule), headers };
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

async function history(call: Call): Promise<Answer> {
  const { parameters, pace } = call;
  const { store } = await collectionOf(call);
  const reverse = parameters.choice('sort', ['default', 'reverse']) === 'reverse';
  const bounds = { after: parameters.integer('after', 0), before: parameters.integer('before', 0), reverse };
  const ruleId = parameters.integer('ruleId', 0);
  let room = parameters.integer('limit', 0) ?? Infinity;
  async function* slices(): AsyncGenerator<HistoryEntry[]> {
    for await (const changes of recordsOf(store, 'h', bounds)) {
      const wanted = changes
        .filter(({ kind, id }) => ruleId === undefined || (kind === 'rule' && id === ruleId))
        .slice(0, room);
      yield wanted;
      room -= wanted.length;
      if (room === 0) return;
      await pace();
    }
  }
  return jsonListAnswer(slices(), (change) => ({
    ...change,
    action: change.after ? (change.before ? 'changed' : 'created') : 'deleted',
  }));
}

export const ACCESS_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    url: '/:collection/access/rules',
    summary: 'List access rules',
    role: 'anyone',
    parameters: 'search rules:sort rules:output offset page:limit',
    example: { query: 'sort=surt' },
    answer: listRules,
  },
  {
    method: 'POST',
    url: '/:collection/access/rules',
    summary: "Save a rule or a list of them, or import access oracle XML or pywb's .aclj",
    role: 'rules_edit',
    parameters: 'badLines defaultAccess',
    example: { body: { policyId: 1, urlPatterns: ['herbarium.example/staff*'], publicMessage: 'Reading room only' } },
    answer: postRules,
  },
  {
    method: 'GET',
    url: '/:collection/access/rules/new',
    summary: 'Get a blank rule',
    role: 'rules_edit',
    answer: async () => jsonAnswer(BLANK_RULE),
  },
  {
    method: 'GET',
    url: '/:collection/access/rules/:id',
    summary: 'Get a rule',
    role: 'anyone',
    async answer(call) {
      const { rules } = await (await collectionOf(call)).rules.book();
      return jsonAnswer(shownRule(call, rules.get(idIn(call, 'rule', (id) => rules.has(id))) as Rule));
    },
  },
  {
    method: 'DELETE',
    url: '/:collection/access/rules/:id',
    summary: 'Delete a rule',
    role: 'rules_edit',
    destroys: 'the whole rule',
    produces: TEXT,
    answer: (call) => amend(call, { user: call.user.name, deleteRule: idIn(call, 'rule') }).then(() => DONE),
  },
  {
    method: 'GET',
    url: '/:collection/access/policies',
    summary: 'List policies',
    role: 'anyone',
    async answer(call) {
      const { policies } = await (await collectionOf(call)).rules.book();
      return jsonAnswer([...policies.values()].sort((a, b) => a.id - b.id));
    },
  },
  {
    method: 'POST',
    url: '/:collection/access/policies',
    summary: 'Save a policy',
    role: 'policies_edit',
    example: { body: { name: 'On site', accessPoints: ['onsite', 'staff'] } },
    async answer(call) {
      await writableCollection(call);
      const policy = readPolicy(parseJson(await textOf(call.request, 1024 * 1024)));
      const [id] = await amend(call, { user: call.user.name, policy });
      return saved(policy.id, id);
    },
  },
  {
    method: 'GET',
    url: '/:collection/access/policies/:id',
    summary: 'Get a policy',
    role: 'anyone',
    async answer(call) {
      const { policies } = await (await collectionOf(call)).rules.book();
      return jsonAnswer(policies.get(idIn(call, 'policy', (id) => policies.has(id))));
    },
  },
  {
    method: 'GET',
    url: '/:collection/access/history',
    summary: 'List every change to a rule or a policy, with who made it and when',
    role: 'rules_edit',
    parameters: 'history:sort after before ruleId page:limit',
    example: { query: 'sort=reverse&limit=10' },
    answer: history,
  },
];
