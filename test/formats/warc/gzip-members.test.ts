import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { gzipMembers } from '../../../src/formats/warc/gzip-member.ts';
import { guessRuns, inflateRun } from '../../../src/formats/warc/gzip-runs.ts';
import { Input } from '../../../src/formats/warc/input.ts';

async function membersOf(chunks) {
  const [file, found] = [new Input(chunks), []];
  for await (const { offset, input } of gzipMembers(file)) {
    const content = Buffer.from(await input.peek(Infinity));
    found.push({ offset, end: file.position, content });
  }
  return found;
}

const bytes = fc.uint8Array({ maxLength: 60 }).map((array) => Buffer.from(array));
/** Stored uncompressed, each of these looks like the end of a member. */
const decoy = fc.oneof(
  fc.constantFrom(0, 1, 7, 0x0a0d0a0d).map((size) => Buffer.from(Uint32Array.of(size, 0x088b1f).buffer)),
  bytes.map((content) => Buffer.concat([gzipSync(content), gzipSync(content)])),
);
const member = fc.record({
  content: fc.array(fc.oneof({ weight: 9, arbitrary: bytes }, decoy), { maxLength: 3 }).map(Buffer.concat),
  level: fc.constantFrom(0, 6),
  padding: fc.constantFrom(0, 0, 0, 0, 0, 0, 1, 5),
});

test('members are found exactly, whatever they hold and however the file arrives', () =>
  fc.assert(
    fc.asyncProperty(fc.array(member, { maxLength: 8 }), fc.nat(1000), async (members, cut) => {
      let file = Buffer.alloc(0);
      const expected = members.map(({ content, level, padding }) => {
        const [offset, packed] = [file.length, gzipSync(content, { level })];
        file = Buffer.concat([file, packed, Buffer.alloc(padding)]);
        return { offset, end: offset + packed.length, content };
      });
      expect(await membersOf([file.subarray(0, cut), file.subarray(cut)])).toEqual(expected);
    }),
    { numRuns: 300 },
  ));

test('ordinary members are inflated ahead, but not past a damaged one', async () => {
  const file = Buffer.concat(['one', 'two', 'three'].map((text) => gzipSync(text)));
  const [run] = guessRuns(file);
  expect((await inflateRun(run)).map(String)).toEqual(['one', 'two']);
  file[run.bytes.length - 5] ^= 1;
  expect(await inflateRun(run)).toBeUndefined();
  await expect(membersOf([file])).rejects.toThrow('its gzip checksum is wrong');
});
