// Someone else's program, which library.test.ts compiles and runs beside an installed copy of the package.
import { indexWarc, readCdx, startServer, urlKey } from 'spinifex-cdx';
import { type CaptureQuery, type CdxCapture, Client, ClientError, type Rule } from 'spinifex-cdx/client';

async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}

/** Never called. It compiles only if the types are exact enough to refuse each mistake. */
export function mistakes(client: Client, rule: Rule): unknown[] {
  return [
    // @ts-expect-error: there is no such order
    client.captures({ url: '*', sort: 'sideways' }),
    // @ts-expect-error: a limit is a number
    client.captures({ url: '*', limit: '1' }),
    // @ts-expect-error: the member is urlPatterns
    client.saveRule({ policyId: 1, urlPattern: '*' }),
    // @ts-expect-error: it may be null
    rule.publicMessage.length,
  ];
}

const lines = await all(indexWarc('node_modules/spinifex-cdx/sample/herbarium.warc.gz'));
const index = lines.join('');
const read: CdxCapture[] = await all(readCdx(index));

const server = await startServer({ dataDir: 'data', port: 0 });
const demo = new Client(`${server.url}/demo`);
const { records: loaded } = await demo.load(index);
const everything: CaptureQuery = { url: '*' };
const found: CdxCapture[] = await all(demo.captures(everything));
const rule: Rule = await demo.rule(
  await demo.saveRule({ policyId: 2, urlPatterns: ['*'], publicMessage: 'Withdrawn' }),
);
const visible = await all(demo.captures({ ...everything, accesspoint: 'public' }));
const failure = await demo.rule(99).catch((error) => error instanceof ClientError && [error.status, error.code]);
await server.stop();

console.log(
  JSON.stringify({
    key: urlKey('https://www.herbarium.example/'),
    read: read.length,
    loaded,
    found: found.length,
    visible: visible.length,
    message: rule.publicMessage,
    failure,
  }),
);
