import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { encode } from 'cborg';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readCborAsJson } from '../../../src/formats/outbackcdx/cbor.ts';
import { Cursor } from '../../../src/formats/outbackcdx/cursor.ts';
import { line } from '../../support/lines.ts';
import { eventually, launch } from '../../support/processes.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { COMMAND, spinifex, startServer } from '../../support/server.ts';
import { recordOf, writeDatabase } from './records.ts';

test('CBOR reads as the JSON that it was made from', () => {
  fc.assert(
    fc.property(fc.json({ stringUnit: 'grapheme' }), (json) => {
      const value = JSON.parse(json, (_, one) => (one === 0 ? 0 : one));
      expect(JSON.parse(readCborAsJson(new Cursor(Buffer.from(encode(value, { float64: true })))))).toEqual(value);
    }),
  );
  expect(readCborAsJson(new Cursor(Buffer.from('bf7f61616162ff1bffffffffffffffffff', 'hex')))).toBe(
    '{"ab":18446744073709551615}',
  );
});

test('versions 0 to 5, mixed in one collection, read alike in place and migrated', async () => {
  const [old, fresh] = [scratchFolder(), scratchFolder()];
  const position = { key: '#ReplicationSequence', value: Buffer.from('77') };
  // The first batch is all of version 3, so the migration has to start again.
  const early = Array.from({ length: 30_000 }, (_, n) => recordOf(3, { key: `aaa,${n})/` }));
  const versions = [0, 1, 2, 3, 4, 5].map((version) => recordOf(version, { timestamp: 20200101000000 + version }));
  await writeDatabase(join(old, 'c'), [position, ...early, ...versions, recordOf(5, { timestamp: 20200101000003 })]);
  expect((await spinifex(['migrate', old, fresh])).stdout).toMatch(
    /^c: 30,006 captures.* 1 further record repeated a capture\n$/,
  );
  for (const dir of [old, fresh]) {
    const server = await startServer(['-x'], { dir });
    expect(await server.rows('/c?url=a.test')).toEqual(
      [0, 1, 2, 3, 4, 5].map(
        (version) =>
          `test,a)/ 2020010100000${version} http://a.test/ text/html 200 ${'A'.repeat(32)} - ${version < 2 ? '-' : 'AI'} - 5 a.warc ${version < 3 ? '- - -' : '7 8 o.warc'}`,
      ),
    );
    expect(await server.dump('c', '&limit=1&fl=urlkey')).toEqual(['aaa,0)/']);
  }
});

test('a migration that is killed cannot be served, and resumes', async () => {
  const [old, fresh] = [scratchFolder(), scratchFolder()];
  const model = recordOf(3);
  await writeDatabase(
    join(old, 'c'),
    Array.from({ length: 150_000 }, (_, n) => ({ ...model, key: Buffer.concat([Buffer.from(`n${n},`), model.key]) })),
  );
  const first = launch(process.execPath, [COMMAND, 'migrate', old, fresh]);
  await eventually(() => readdirSync(join(fresh, 'c/rocksdb')).some((name) => name.endsWith('.sst')));
  await new Promise((resolve) => setTimeout(resolve, 100));
  await first.stop('SIGKILL');
  await expect(startServer([], { dir: fresh })).rejects.toThrow('"spinifex migrate" has not finished');
  expect((await spinifex(['migrate', old, fresh])).stdout).toMatch(/^c: 150,000 captures/);
});

test('a damaged record stops a migration, which names it', async () => {
  const old = scratchFolder();
  await writeDatabase(join(old, 'c'), [{ ...recordOf(3), value: recordOf(3).value.subarray(0, 20) }]);
  expect(await spinifex(['migrate', old, scratchFolder()])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/test,a\).*cut short/),
  });
});

test('a blocked alias target hides the captures under it, and an empty collection keeps every capture it gets', async () => {
  const [old, fresh] = [scratchFolder(), scratchFolder()];
  const rule = Buffer.from(JSON.stringify({ policyId: 2, urlPatterns: ['b.test'] }));
  await writeDatabase(join(old, 'empty'), []);
  await writeDatabase(join(old, 'c'), [recordOf(3, { key: 'test,b)/' })]);
  await writeDatabase(join(old, 'c'), [{ key: 'test,a)/', value: Buffer.from('test,b)/') }], 'alias');
  await writeDatabase(join(old, 'c'), [{ key: Buffer.alloc(8), value: rule }], 'access-rule');
  await spinifex(['migrate', old, fresh]);
  const [inPlace, migrated] = await Promise.all([old, fresh].map((dir) => startServer([], { dir })));
  for (const server of [inPlace, migrated]) {
    expect(await server.rows('/c/ap/public?url=b.test')).toEqual([]);
    expect(await server.rows('/c/ap/public?url=a.test&fl=urlkey')).toEqual(['test,a)/']);
  }
  await migrated.post('/empty', [line(), line({ offset: 6 })]);
  expect(await migrated.dump('empty')).toHaveLength(2);
});
