// What every adapter must do, checked against a sorted map.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keyOf, MAX_KEY_LENGTH, SPACES, slicesOf, valueIn } from '../../src/storage/store.ts';
import { scratchFolder } from '../support/scratch.ts';

const key = fc.string({
  unit: fc.constantFrom('\0', '\x01', 'a', 'b', '\x7f', '\x80', '\xff'),
  minLength: 1,
  maxLength: 4,
});
const value = fc.uint8Array({ maxLength: 9 }).map((bytes) => Buffer.from(bytes));
const write = fc.record({
  space: fc.constantFrom(...SPACES.slice(0, 2)),
  key,
  value: fc.option(value, { nil: undefined }),
});

async function entriesIn(scan, sliceSize = 100) {
  const rows = [];
  while (!scan.done) {
    const slice = await scan.read(sliceSize);
    expect(slice.length).toBeLessThanOrEqual(sliceSize);
    rows.push(...slice);
  }
  // Rows are read only now, to show that later slices leave them alone.
  return rows.map((row) => [keyOf(row), valueIn(row).toString('hex')]);
}

const put = (name, text = name) => ({ space: 'captures', key: name, value: Buffer.from(text) });

export function conformanceSuite(makeEngine, { runs = 60 } = {}) {
  async function withStore(use, folder = scratchFolder()) {
    const store = await (await makeEngine()).open(folder);
    try {
      await use(store);
    } finally {
      await store.close();
    }
  }

  test('agrees with a sorted map on gets, and on scans in both directions', () =>
    withStore(async (store) => {
      const model = new Map(SPACES.map((space) => [space, new Map()]));
      const bound = fc.option(key, { nil: undefined });
      const step = async (writes, bounds, sliceSize) => {
        await store[sliceSize % 2 ? 'write' : 'writeEach'](writes);
        for (const one of writes) model.get(one.space)[one.value ? 'set' : 'delete'](one.key, one.value);
        const [{ space, key: written }] = writes;
        expect(await store.get(space, written)).toEqual(model.get(space).get(written));
        for (const [from, below] of [bounds, [written, bounds[1]], [bounds[0], written], [written, written]]) {
          const expected = [...model.get(space)]
            .filter(([one]) => one >= (from ?? '') && (below === undefined || one < below))
            .sort(([a], [b]) => (a < b ? -1 : 1))
            .map(([one, bytes]) => [one, bytes.toString('hex')]);
          expect(await entriesIn(store.scan(space, { from, below }), sliceSize)).toEqual(expected);
          const backwards = store.scan(space, { from, below, reverse: true, bulk: true });
          expect(await entriesIn(backwards, sliceSize)).toEqual(expected.reverse());
        }
      };
      const writes = fc.array(write, { minLength: 1 });
      await fc.assert(fc.asyncProperty(writes, fc.tuple(bound, bound), fc.integer({ min: 1, max: 40 }), step), {
        endOnFailure: true,
        numRuns: runs,
      });
    }));

  test('takes the longest keys as bounds, and values of megabytes', () =>
    withStore(async (store) => {
      const [low, high] = ['a', 'b'].map((last) => last.padStart(MAX_KEY_LENGTH, '\xfe'));
      const large = 'x'.repeat(3 << 20);
      await store.write([put(low, large), put(high, 'small')]);
      expect((await store.get('captures', low)).toString()).toBe(large);
      for (const reverse of [false, true]) {
        const found = [];
        for await (const rows of slicesOf(store.scan('captures', { from: low, below: high, reverse })))
          found.push(...rows);
        expect(found.map((row) => [keyOf(row), valueIn(row).toString() === large])).toEqual([[low, true]]);
      }
    }));

  test('holds what was flushed or compacted when it is opened again', async () => {
    const folder = scratchFolder();
    await withStore(async (store) => {
      await store.write([put('a'), put('b')]);
      await store.compact?.();
      await store.write([{ space: 'captures', key: 'a' }, put('c')]);
      await store.flush();
    }, folder);
    await withStore(async (store) => {
      expect((await entriesIn(store.scan('captures', {}))).map(([name]) => name)).toEqual(['b', 'c']);
    }, folder);
  });

  test('changes the revision of a space that was written, for every handle', async () => {
    const folder = scratchFolder();
    await withStore(
      (writer) =>
        withStore(async (reader) => {
          const before = reader.revision('aliases');
          expect(reader.revision('aliases')).toBe(before);
          await writer.write([{ ...put('a'), space: 'aliases' }]);
          expect(reader.revision('aliases')).not.toBe(before);
        }, folder),
      folder,
    );
  });

  test('ends a scan that is closed early', () =>
    withStore(async (store) => {
      await store.write([put('a'), put('b'), put('c')]);
      const scan = store.scan('captures', {});
      await scan.read(1);
      scan.close();
      scan.close();
      expect([scan.done, await scan.read(1)]).toEqual([true, []]);
    }));
}
