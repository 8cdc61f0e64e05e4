import { expect, test } from 'vitest';
import { DIGEST, line, pages } from '../../support/lines.ts';
import { startServer } from '../../support/server.ts';

const OTHER = 'Z'.repeat(32);
const server = await startServer(['--replay-url', 'https://replay.test/{collection}']);
await server.post('/c', [
  line({ timestamp: '20180101' }),
  line({ timestamp: '20180601', mime: 'warc/revisit', status: '-', offset: 9 }),
  line({ timestamp: '20200101', digest: OTHER, status: 404 }),
  line({ url: 'http://b.test/caf%E9?gzip=x&q=<a>' }),
  ...pages(6001, 'many.test'),
]);
const years = async (path) =>
  (await server.rows(`/c/${path}&url=a.test&fl=timestamp`)).map((row) => row.slice(0, 6)).join(' ');

test.each([
  ['wayback?filter=statuscode:-', '201806'],
  ['wayback?filter=~!mimetype:html', '201806'],
  ['wayback?filter=.*revisit.*', '201806'],
  ['wayback?limit=0', '201801 201806 202001'],
  ['wayback?limit=-2', '201806 202001'],
  ['wayback?closest=2021', '201801 201806 202001'],
  ['wayback?offset=1&filter=!statuscode:200', '201806 202001'],
  ['wayback?offset=3', ''],
  ['wayback?collapse=timestamp:6&collapse=digest', '201801 202001'],
  ['wayback?collapseTime=4', '201801 202001'],
  ['pywb?filter=mime:revis', '201806'],
  ['pywb?filter=~mime:revis', ''],
  ['pywb?filter=!~mime:te.t', '201806'],
  ['pywb?filter==status:40', ''],
  ['pywb?filter=revisit', '201806'],
  ['pywb?closest=2021&limit=2', '202001 201806'],
  ['pywb?sort=any&collapseTime=4', '201801 201806 202001'],
  ['pywb?reverse=true&limit=0', '202001 201806 201801'],
])('%s lists %j', async (path, expected) => {
  expect(await years(path.startsWith('pywb') ? `${path}&output=text` : path)).toBe(expected);
});

test('each has its own fields and JSON', async () => {
  const revisit = 'url=a.test&from=201806&limit=1';
  expect(await server.get(`/c/wayback?${revisit}`)).toBe(
    `test,a)/ 20180601000000 http://a.test/ warc/revisit - ${DIGEST} 100\n`,
  );
  expect(await server.json(`/c/wayback?${revisit}&output=json&fl=length&showResumeKey=true`)).toEqual([
    ['length'],
    ['100'],
    [],
    [expect.any(String)],
  ]);
  expect(await server.json('/c/wayback?url=new.test&output=json')).toEqual([]);
  expect(await server.json(`/c/pywb?${revisit}&output=json&resolveRevisits=true`)).toMatchObject({
    mime: 'text/html',
    status: '200',
    offset: '9',
    'orig.offset': '5',
  });
  expect(await server.rows('/c/wayback?url=a.test&fl=statuscode&showDupeCount=true')).toEqual([
    '200 0',
    '- 1',
    '404 0',
  ]);
  const counted = 'collapse=digest&showSkipCount=true&lastSkipTimestamp=true';
  expect(await server.rows(`/c/wayback?url=a.test&fl=statuscode&${counted}`)).toEqual([
    '200 1 20180601000000',
    '404 0 20200101000000',
  ]);
});

test('pages cover a listing in any order, and one past the end ends it', async () => {
  const path = '?url=many.test/*&pageSize=1&fl=url&output=text';
  expect([
    await server.json(`/c/wayback${path}&showNumPages=true`),
    await server.json(`/c/pywb${path}&showNumPages=true`),
  ]).toEqual([3, { pages: 3, pageSize: 1, blocks: 3 }]);
  const found = [];
  for (const page of [2, 0, 1, 3]) found[page] = await server.get(`/c/wayback${path}&page=${page}`);
  expect([found.join(''), found[3]]).toEqual([await server.get(`/c${path}`), '']);
  expect((await server.send('GET', `/c/pywb${path}&page=3`)).status).toBe(400);
});

test('a TimeGate redirects to the nearest memento, and a TimeMap lists them all', async () => {
  const { status, headers } = await server.send('HEAD', '/c/timegate/http://a.test/', undefined, {
    'accept-datetime': 'Sun, 01 Jul 2018 00:00:00 GMT',
  });
  expect([status, headers.location, headers.vary, headers['memento-datetime']]).toEqual([
    302,
    'https://replay.test/c/20180601000000/http://a.test/',
    'accept-datetime',
    undefined,
  ]);
  expect(headers.link.match(/rel="[^"]+"/g).join()).toBe(
    'rel="original",rel="timemap",rel="timegate",rel="first memento",rel="memento",rel="last memento"',
  );
  expect((await server.rows('/c/timemap/link/http://b.test/caf%E9?gzip=x&q=%3Ca%3E')).at(-1)).toBe(
    '<https://replay.test/c/20200101000000/http://b.test/caf%E9?gzip=x&q=%3Ca%3E>; rel="memento"; datetime="Wed, 01 Jan 2020 00:00:00 GMT"',
  );
  expect((await server.send('GET', '/c/timegate/a.test', undefined, { 'accept-datetime': '2018' })).status).toBe(400);
  expect(await server.get('/c/timemap/link/a.test')).toContain('<http://a.test>; rel="original"');
  expect((await server.send('GET', '/c/2020id_/a.test')).status).toBe(501);
  expect((await server.send('GET', '/c/timemap/link/new.test')).status).toBe(404);
});

test('seen answers line for line', async () => {
  const asked = [
    '\ufeffa.test',
    `https://www.a.test/ sha1:${DIGEST.toLowerCase()}`,
    '',
    `a.test\t${'C'.repeat(32)}`,
    'new.test/a b',
  ];
  expect(await server.post('/c/seen', asked.join('\r\n'))).toBe(
    `20200101000000 ${OTHER}\n20180101000000 ${DIGEST}\n-\n-\n-\n`,
  );
  expect(await server.post('/c/seen?since=2019', asked.slice(0, 2))).toBe(`20200101000000 ${OTHER}\n-\n`);
});
