// Walks the table of routes, so a route that is added is covered with no change here.
import { expect, test } from 'vitest';
import { ROLES } from '../../../src/api/http/auth/roles.ts';
import { ROUTES, routesOf } from '../../../src/api/routes/route-table.ts';
import { startIdentity } from '../../support/identity.ts';
import { line, pages } from '../../support/lines.ts';
import { startServer } from '../../support/server.ts';

const identity = await startIdentity();
const server = await startServer([
  '-t',
  '2',
  ...identity.flags,
  '--warc-base-url',
  'sample',
  '--public-port',
  '0',
  '--public-access-point',
  'public',
]);
const unguarded = await startServer();
const admin = await identity.sign({ roles: ROLES });

// What only the blocked site has. None of it is in a request, so none may be in an answer.
const SECRETS = /classified|19990909|987654|SECRETSECRET/i;
const blocked = {
  timestamp: '19990909090909',
  file: 'classified.warc.gz',
  length: 987_654,
  digest: 'SECRET'.repeat(6).slice(4),
};
const lines = [
  ...pages(30, 'open.test'),
  ...pages(300, 'classified.bad.test', blocked),
  line({ ...blocked, url: 'http://bad.test/' }),
  line({ ...blocked, url: `http://bad.test/${'classified/'.repeat(9)}` }),
  line({ ...blocked, url: 'screenshot:http://classified.bad.test/' }),
  '@alias http://classified.bad.test/ http://open.test/',
  '@alias http://bad.test/ http://classified.bad.test/',
  '@alias http://open.test/some/folder/of/the/site/page-1.html http://classified.bad.test/target',
];
await server.post('/c', lines, admin);
await server.postJson(
  '/c/access/rules',
  { policyId: 1, urlPatterns: ['*.bad.test'], privateComment: 'classified' },
  admin,
);

const VALUES = { collection: 'c', point: 'public', id: '0', '*': 'http://bad.test/', timestamp: '2000id_' };
const pathOf = ({ url }, values = {}) =>
  url.replace(/:(\w+)(?:\(.*\))?|\*/g, (_, name = '*') => ({ ...VALUES, ...values })[name] ?? 'x');
const named = (routes) => routes.map((route) => [route.method, route.url, route]);
const guarded = ROUTES.filter(({ role }) => role !== 'anyone');

test.each(named(guarded))('%s %s is refused without its role', async (method, _, route) => {
  const others = await identity.sign({ roles: ROLES.filter((role) => role !== route.role) });
  for (const headers of [{}, others])
    expect((await server.send(method, pathOf(route), undefined, headers)).status).toBe(403);
  expect((await server.public.send(method, pathOf(route), undefined, admin)).status).toBe(404);
  if (method === 'GET') return;
  expect((await unguarded.send(method, pathOf(route), undefined, { origin: 'https://other.test' })).status).toBe(403);
});

const QUERIES = [
  ...['', '*', 'bad.test', '*.bad.test', 'open.test', 'open.test/some/folder/of/the/site/page-1.html'].flatMap((url) =>
    [
      '',
      '&accesspoint=staff&output=json&limit=-5',
      '&resolveRevisits=true&showResumeKey=true&limit=1&count=50&timestamp=2000',
    ].map((more) => `${url && `url=${url}`}${more}`),
  ),
  'q=type:urlquery+url:bad.test',
  'q=type:prefixquery+url:bad.test',
];
const BODIES = ['http://bad.test/\n', '[{"url":"bad.test","timestamp":"2000"}]'];

test.each(named(ROUTES))('%s %s reveals no blocked site on the public listener', async (method, _, route) => {
  for (const point of ['public', 'staff']) {
    for (const query of QUERIES) {
      for (const body of method === 'POST' ? BODIES : [undefined]) {
        const { status, headers, text } = await server.public.send(
          method,
          `${pathOf(route, { point })}?${query}`,
          body,
          admin,
        );
        expect(status === 501 ? 200 : status).toBeLessThan(500);
        expect(JSON.stringify(headers) + text, query).not.toMatch(SECRETS);
      }
    }
  }
});

test('the same requests would show the site to staff, and the public sees the rest', async () => {
  expect(await server.get('/c/ap/staff?url=bad.test')).toMatch(SECRETS);
  expect(await server.public.dump('c')).toHaveLength(30);
  expect(await server.public.json('/c/ap/public/check?url=bad.test&timestamp=2000')).toEqual({
    allowed: false,
    publicMessage: null,
  });
});

test('no read gives a private comment to someone without rules_edit', async () => {
  await server.postJson(
    '/c/access/rules',
    { policyId: 0, urlPatterns: ['other.test'], privateComment: 'confidential' },
    admin,
  );
  const loader = await identity.sign({ roles: ['index_edit', 'policies_edit'] });
  for (const route of ROUTES.filter(({ method }) => method === 'GET')) {
    for (const query of ['', 'output=csv', 'url=other.test&timestamp=2000']) {
      expect(
        (await server.send('GET', `${pathOf(route, { id: '1' })}?${query}`, undefined, loader)).text,
      ).not.toContain('confidential');
    }
  }
  expect([
    await server.json('/c/access/rules?search=confid'),
    await server.json('/c/access/rules?search=confid', admin),
  ]).toMatchObject([[], [{ id: 1 }]]);
});

test.each([
  { method: 'GET' },
  { method: 'POST', role: 'anyone' },
  { method: 'POST', role: 'index_edit', exposure: 'filtered' },
])('a route declared as %j stops the start', (route) =>
  expect(() => routesOf('getHealth', { path: '/x', ...route }, 'Service')).toThrow(/name a role/),
);
