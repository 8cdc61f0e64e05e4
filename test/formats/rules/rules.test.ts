import { expect, test } from 'vitest';
import { line } from '../../support/lines.ts';
import { startServer } from '../../support/server.ts';

const server = await startServer(['-t', '2']);
let made = 0;

/** A new collection with these captures and rules. */
async function collectionWith(captures, rules) {
  const path = `/c${made++}`;
  await server.post(
    path,
    captures.map((capture) => (typeof capture === 'string' ? capture : line(capture))),
  );
  if (rules) await server.postJson(`${path}/access/rules`, rules);
  return { path, visible: (query = 'url=*&fl=url') => server.rows(`${path}/ap/public?${query}`) };
}

const block = (pattern, more) => ({ policyId: 2, urlPatterns: [pattern], ...more });

test('a revisit is not resolved to a blocked original', async () => {
  const captures = [
    { timestamp: '2018', file: 'blocked.warc' },
    { timestamp: '2020', mime: 'warc/revisit' },
  ];
  const { visible } = await collectionWith(captures, block('a.test', { captured: { end: '2019-01-01' } }));
  expect(await visible('url=a.test&resolveRevisits=true&fl=mime,originalFilename')).toEqual(['warc/revisit -']);
});

test('robot flags and robots.txt narrow a rule, in queries and checks', async () => {
  const captures = [
    ['a', 'AF'],
    ['b', 'F'],
    ['c', 'I'],
    ['tmp.html', '-'],
  ].map(([path, robotflags]) => ({ url: `http://a.test/${path}`, robotflags }));
  const rules = [
    block('*', { robotflags: ['NOARCHIVE', 'i'] }),
    block('*.a.test', { robotsTxt: 'User-agent: ia\nDisallow: /tmp', userAgent: 'IA' }),
    block('b.test'),
  ];
  const { path, visible } = await collectionWith(captures, rules);
  expect(await visible()).toEqual(['http://a.test/b']);
  const decisions = JSON.parse(
    await server.postJson(
      `${path}/ap/public/check`,
      captures.map(({ url }) => ({ url, timestamp: '2020' })),
    ),
  );
  expect(decisions.map(({ allowed }) => allowed)).toEqual([false, true, false, false]);
  expect((await server.json(`${path}/access/rules`)).map((rule) => Object.keys(rule).slice(16))).toEqual([
    ['robotflags'],
    ['robotsTxt', 'userAgent'],
    [],
  ]);
});

test('ids are never used twice, and the history survives a crash', async () => {
  const own = await startServer();
  await own.post('/c', line());
  expect(await own.postJson('/c/access/rules', [block('a.test'), block('b.test', { id: 7 })])).toBe('[8,null]');
  await own.send('DELETE', '/c/access/rules/8');
  await own.postJson('/c/access/policies', { id: 2, name: 'Closed' });
  await own.stop('SIGKILL');
  const again = await startServer([], { dir: own.dir });
  expect(await again.postJson('/c/access/rules', block('c.test'))).toBe('{"id":"9"}');
  const history = await again.json('/c/access/history');
  expect(history.map(({ number, kind, id, action }) => `${number} ${kind} ${id} ${action}`)).toEqual([
    '1 rule 8 created',
    '2 rule 7 created',
    '3 rule 8 deleted',
    '4 policy 2 changed',
    '5 rule 9 created',
  ]);
});

test('a takedown is in force on every thread once it is acknowledged', async () => {
  const { path } = await collectionWith([{}]);
  const many = Array.from({ length: 1500 }, (_, n) => block(`*.${n}.example`));
  for (let round = 0; round < 10; round++) {
    await server.postJson(`${path}/access/rules`, [
      block('a.test', { id: 0, policyId: round % 2 ? 0 : 2 }),
      ...(round === 5 ? many : []),
    ]);
    const answers = Array.from({ length: 6 }, () =>
      server.get(`${path}/ap/public?url=a.test&fl=status`, { connection: 'close' }),
    );
    expect(await Promise.all(answers)).toEqual(Array(6).fill(round % 2 ? '200\n' : ''));
  }
});

test.each([
  [{ capturd: {} }, /unknown member/],
  [{ captured: { start: '2020-02-30T00:00:00Z' } }, /captured.start/],
  [{ accessed: { start: '2021', end: '2020' } }, /start before/],
  [{ accessed: { end: 2040 } }, /accessed.end/],
  [{ robotsTxt: 'Disallow: /' }, /User-agent/],
  [{ period: 'P1Y' }, /period/],
  [{ robotflags: 'X' }, /robotflags/],
  [{ policyId: null }, /policyId/],
])('a rule with %j refuses its whole list', async (mistake, message) => {
  const { path, visible } = await collectionWith([{}]);
  const { status, text } = await server.send(
    'POST',
    `${path}/access/rules`,
    JSON.stringify([block('*'), block('*', mistake)]),
  );
  expect([status, JSON.parse(text)[0].message, await visible()]).toEqual([
    400,
    expect.stringMatching(new RegExp(`^Rule 2: .*${message.source}`)),
    ['http://a.test/'],
  ]);
});

test("an .aclj file keeps pywb's meaning, and names what it cannot", async () => {
  const urls = ['a.test/', 'a.test/old', 'a.test/x', 'b.a.test/', 'c.test:81/y'].map((url) => `http://${url}`);
  const { path, visible } = await collectionWith(urls.map((url) => ({ url })));
  const entries = [
    'test,c:81)/y - {"access": "block"}',
    'test,a, - {"access": "exclude"}',
    'test,a)/old - {"access": "block", "before": "2019"}',
    'test,a)/### - {"access": "allow"}',
    'test,a)/ - {"access": "exclude"}',
    'test,a)/x - {"access": "allow", "user": "staff"}',
  ];
  const body = `\ufeff${entries.join('\r\n')}\r\n\r\n`;
  const refused = await server.send('POST', `${path}/access/rules`, body);
  expect([refused.status, JSON.parse(refused.text).map(({ message }) => message.slice(0, 6)), await visible()]).toEqual(
    [400, ['Line 3', 'Line 6'], urls],
  );
  const { skipped } = JSON.parse(await server.post(`${path}/access/rules?defaultAccess=allow&badLines=skip`, body));
  expect([skipped.length, await visible()]).toEqual([1, ['http://a.test/', 'http://a.test/old']]);
});

test('an oracle rule that allows one group is not opened to everyone', async () => {
  const { path } = await collectionWith([{}]);
  const xml = '<list><rule><policy>allow</policy><surt>(test,a,</surt><who>staff</who></rule></list>';
  expect(await server.send('POST', `${path}/access/rules`, xml)).toMatchObject({
    status: 400,
    text: expect.stringContaining('allows only'),
  });
});

test.each(['/aliases?accesspoint=public', '?url=a.test&accesspoint=', '?url=a.test&accessPoint=public'])(
  '%s is refused rather than left unfiltered',
  async (rest) => {
    const { path } = await collectionWith([{}]);
    expect((await server.send('GET', path + rest)).status).toBe(400);
  },
);

test("an oracle rule's id does not replace an unrelated takedown", async () => {
  const { path, visible } = await collectionWith([{}], block('*.a.test'));
  const xml = '<list><rule><id>0</id><policy>block</policy><surt>http://(test,b,)/</surt></rule></list>';
  expect([(await server.send('POST', `${path}/access/rules`, xml)).status, await visible()]).toEqual([400, []]);
});

test('a wrapped URL must be allowed both as itself and as the URL inside it', async () => {
  const captures = ['screenshot:http://a.test/', 'screenshot:http://b.test/', 'urn:text:http://c.test/'].map((url) => ({
    url,
  }));
  const allow = (pattern) => block(pattern, { policyId: 0 });
  const { visible } = await collectionWith(captures, [
    block('*'),
    block('a.test'),
    allow('screenshot:*'),
    allow('c.test'),
    block('urn:*'),
  ]);
  expect(await visible()).toEqual(['screenshot:http://b.test/']);
});

test('one POST capture of a URL can be taken down', async () => {
  const posts = [5, 6].map(
    (id) => `- 2020 ${JSON.stringify({ url: 'http://a.test/api', method: 'POST', requestBody: `id=${id}` })}`,
  );
  const { visible } = await collectionWith(posts, block('a.test/api?__wb_method=post&id=5'));
  expect(await visible('url=*&fl=requestBody')).toEqual(['id=6']);
});
