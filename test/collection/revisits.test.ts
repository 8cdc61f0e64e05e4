import { expect, test } from 'vitest';
import { line, seededRandom } from '../support/lines.ts';
import { startServer } from '../support/server.ts';

test('each revisit resolves to the latest earlier original of its URL and digest, in any order of listing', async () => {
  const server = await startServer();
  const random = seededRandom();
  const captures = Array.from({ length: 900 }, (_, offset) => ({
    offset,
    url: `http://a.test/${random(3)}`,
    timestamp: `${2000 + offset}0101000000`,
    digest: `d${random(20)}`,
    mime: random(4) ? 'warc/revisit' : 'text/html',
  }));
  await server.post('/c', captures.map(line));
  const rowOf = ({ offset, url, digest, mime }) => {
    const same = (one) => one.url === url && one.digest === digest && one.mime === 'text/html' && one.offset < offset;
    const original = mime === 'warc/revisit' ? captures.findLast(same) : undefined;
    return `${offset} ${original?.mime ?? mime} ${original?.offset ?? '-'}`;
  };

  for (const target of ['*', '*&sort=reverse', '1', '1&sort=closest&closest=2450', '1&from=2700']) {
    const rows = await server.rows(`/c?resolveRevisits=true&fl=offset,mime,originalOffset&url=a.test/${target}`);
    expect(rows.length).toBeGreaterThan(20);
    expect(rows).toEqual(rows.map((row) => rowOf(captures[Number.parseInt(row, 10)])));
  }
});
