// A file that was renamed on the server, when the files that give its old name are read again.
import { expect, test } from 'vitest';
import { line } from '../../support/lines.ts';
import { startServer } from '../../support/server.ts';
import { expectExactLedger, moveFile, syncReport, writeSettled } from '../../support/syncing.ts';
import { warcOf } from '../../support/warc.js';

const server = await startServer();
const warcFor = (host) => warcOf('', [{ url: `http://${host}/`, timestamp: '20200101000000', body: host }]).bytes;
const indexOf = (...files) => files.map((file) => `${line({ url: `http://${file}/`, file })}\n`).join('');
const FILES = { 'a.warc.gz': warcFor('a'), 'c.warc.gz': warcFor('c'), 'all.cdx': indexOf('a.warc.gz', 'c.warc.gz') };
let collections = 0;

async function renamed(files) {
  const [name, folder] = [`c${++collections}`, writeSettled(files)];
  await syncReport(`${server.url}/${name}`, folder);
  await server.postJson(`/${name}/rename`, { from: 'a.warc.gz', to: 'b.warc.gz' });
  /** Gives the first letter of each capture's file, sorted. */
  async function touch(path) {
    writeSettled({ [path]: files[path] }, folder);
    expect(await syncReport(`${server.url}/${name}`, folder)).toMatchObject({ code: 0, changed: [path] });
    await expectExactLedger(server, name);
    return (await server.dump(name, '&fl=filename'))
      .map((file) => file[0])
      .sort()
      .join('');
  }
  return { name, folder, touch };
}

test.each([
  ['another file of its index changes', 'c.warc.gz', 'bbcc'],
  ['its index changes', 'all.cdx', 'bbcc'],
  ['it changes', 'a.warc.gz', 'aacc'],
])('a renamed archive has one name after %s', async (_, path, files) => {
  const { touch } = await renamed(FILES);
  expect(await touch(path)).toBe(files);
  expect(await touch('c.warc.gz')).toBe(files);
});

test('a file that only an index gives keeps its new name until that index changes', async () => {
  const { 'a.warc.gz': _, ...files } = FILES;
  const { touch } = await renamed(files);
  expect([await touch('c.warc.gz'), await touch('all.cdx')]).toEqual(['bcc', 'acc']);
});

test('a renamed file keeps its one name when its index is moved and read again in one sync', async () => {
  const { folder, touch } = await renamed(FILES);
  moveFile(folder, 'all.cdx', 'moved.cdx');
  expect(await touch('c.warc.gz')).toBe('bbcc');
});

test('a renamed file stays withdrawn when its index is read again, though another has taken its old name', async () => {
  const { name, touch } = await renamed(FILES);
  await server.post(`/${name}`, line({ url: 'http://z/', file: 'a.warc.gz' }));
  await server.send('DELETE', `/${name}/files/b.warc.gz`);
  expect(await touch('c.warc.gz')).toBe('acc');
});

test('the lines of such a file stay out, and are reported, each time that their index changes', async () => {
  const { name, folder } = await renamed({ 'all.cdx': indexOf('a.warc.gz', 'c.warc.gz') });
  await server.postJson(`/${name}/rename`, { from: 'c.warc.gz', to: 'd.warc.gz' });
  await server.post(`/${name}`, line({ url: 'http://z/', file: 'a.warc.gz' }));
  for (const file of ['b.warc.gz', 'd.warc.gz']) await server.send('DELETE', `/${name}/files/${file}`);
  // In the later rounds, the index has both names of the other renamed file, and then of this one.
  for (const added of [[], ['d.warc.gz'], ['d.warc.gz', 'b.warc.gz']]) {
    writeSettled({ 'all.cdx': indexOf('a.warc.gz', 'c.warc.gz', 'e.warc.gz', ...added) }, folder);
    const { heldOut } = await syncReport(`${server.url}/${name}`, folder);
    expect(heldOut).toEqual([{ path: 'all.cdx', reason: expect.stringMatching(/a.warc.gz.*b.warc.gz/) }]);
    expect(await server.dump(name, '&fl=url')).toEqual(['http://e.warc.gz/', 'http://z/']);
  }
});

test('they also stay out if the index has been without them for a time', async () => {
  const { name, folder } = await renamed({ 'all.cdx': indexOf('a.warc.gz', 'c.warc.gz') });
  await server.post(`/${name}`, line({ url: 'http://z/', file: 'a.warc.gz' }));
  await server.send('DELETE', `/${name}/files/b.warc.gz`);
  const syncWith = (...files) =>
    syncReport(`${server.url}/${name}`, writeSettled({ 'all.cdx': indexOf(...files) }, folder));
  expect((await syncWith('c.warc.gz')).heldOut).toEqual([]);
  await server.postJson(`/${name}/rename`, { from: 'c.warc.gz', to: 'd.warc.gz' });
  expect((await syncWith('a.warc.gz', 'c.warc.gz')).heldOut).toHaveLength(1);
  expect(await server.dump(name, '&fl=url')).toEqual(['http://c.warc.gz/', 'http://z/']);
});

test('a file that is renamed again, after its index has taken up its second name, has one name', async () => {
  const files = { ...FILES };
  const { name, touch } = await renamed(files);
  files['all.cdx'] = indexOf('b.warc.gz', 'c.warc.gz');
  expect(await touch('all.cdx')).toBe('bbcc');
  await server.postJson(`/${name}/rename`, { from: 'b.warc.gz', to: 'd.warc.gz' });
  expect(await touch('c.warc.gz')).toBe('ccdd');
  await server.send('DELETE', `/${name}/files/d.warc.gz`);
  expect(await touch('all.cdx')).toBe('cc');
});

test.each([
  ['an archive', FILES, 'aabb'],
  ['a file that only an index gives', { 'a.warc.gz': FILES['a.warc.gz'], 'all.cdx': FILES['all.cdx'] }, 'abb'],
])('an archive that changes keeps its new name if %s has been given its old one', async (_, files, expected) => {
  const { name, touch } = await renamed(files);
  await server.postJson(`/${name}/rename`, { from: 'c.warc.gz', to: 'a.warc.gz' });
  expect([await touch('a.warc.gz'), await touch('a.warc.gz')]).toEqual([expected, expected]);
});

async function withdrawnAndSucceeded() {
  const { name, folder } = await renamed({ 'a.warc.gz': warcFor('a'), 'c.warc.gz': warcFor('c') });
  await server.postJson(`/${name}/rename`, { from: 'c.warc.gz', to: 'a.warc.gz' });
  await server.send('DELETE', `/${name}/files/b.warc.gz`);
  return { name, folder };
}

test.each([
  ['is touched', 'a'],
  ['is rewritten', 'a.test'],
])('a withdrawn archive whose old name another has been given stays out when it %s', async (_, host) => {
  const { name, folder } = await withdrawnAndSucceeded();
  const { heldOut } = await syncReport(`${server.url}/${name}`, writeSettled({ 'a.warc.gz': warcFor(host) }, folder));
  expect(await server.dump(name, '&fl=url')).toEqual(['http://c/']);
  expect(heldOut).toEqual([{ path: 'a.warc.gz', reason: 'it was withdrawn' }]);
});

test('the archive that has its old name can be moved over it', async () => {
  const { name, folder } = await withdrawnAndSucceeded();
  moveFile(folder, 'c.warc.gz', 'a.warc.gz');
  expect(await syncReport(`${server.url}/${name}`, folder, ['--prune'])).toMatchObject({ code: 0, heldOut: [] });
  expect(await server.dump(name, '&fl=url,filename')).toEqual(['http://c/ a.warc.gz']);
});

test('a file that was let in under its new name alone is reported when its index takes it out again', async () => {
  const files = { 'all.cdx': FILES['all.cdx'] };
  const { name, folder } = await renamed(files);
  await server.send('DELETE', `/${name}/files/b.warc.gz`);
  await server.post(`/${name}`, indexOf('b.warc.gz'));
  const { heldOut } = await syncReport(`${server.url}/${name}`, writeSettled(files, folder));
  expect(heldOut).toEqual([{ path: 'all.cdx', reason: expect.stringMatching(/b.warc.gz.*a.warc.gz/) }]);
  await syncReport(`${server.url}/${name}`, writeSettled({ 'all.cdx': indexOf('b.warc.gz') }, folder));
  expect(await server.dump(name, '&fl=filename')).toEqual(['b.warc.gz']);
});

test('the lines of a withdrawn archive stay out when it is moved over a file that is served', async () => {
  const { name, folder } = await renamed(FILES);
  await server.send('DELETE', `/${name}/files/b.warc.gz`);
  moveFile(folder, 'a.warc.gz', 'c.warc.gz');
  const index = `${line({ url: 'http://a/', file: 'c.warc.gz' })}\n${indexOf('e.warc.gz')}`;
  const { heldOut } = await syncReport(`${server.url}/${name}`, writeSettled({ 'all.cdx': index }, folder));
  expect(await server.dump(name, '&fl=url')).toEqual(['http://e.warc.gz/']);
  expect(heldOut.map(({ path }) => path)).toEqual(['c.warc.gz', 'all.cdx']);
});

test('a new index does not bring back a withdrawn archive whose old name another has been given', async () => {
  const { name, folder } = await withdrawnAndSucceeded();
  const { heldOut } = await syncReport(
    `${server.url}/${name}`,
    writeSettled({ 'a.cdx': indexOf('a.warc.gz') }, folder),
  );
  expect(await server.dump(name, '&fl=url')).toEqual(['http://c/']);
  expect(heldOut.map(({ path }) => path)).toEqual(['a.warc.gz', 'a.cdx']);
});

test('a renamed file is not reported because another was withdrawn under its old name', async () => {
  const { name, folder } = await renamed(FILES);
  await server.postJson(`/${name}/rename`, { from: 'c.warc.gz', to: 'a.warc.gz' });
  await server.send('DELETE', `/${name}/files/a.warc.gz`);
  writeSettled({ 'all.cdx': indexOf('b.warc.gz', 'c.warc.gz') }, folder);
  const { heldOut } = await syncReport(`${server.url}/${name}`, folder);
  expect(await server.dump(name, '&fl=filename')).toEqual(['b.warc.gz', 'b.warc.gz']);
  expect(heldOut.filter(({ reason }) => reason.includes('lines of b.warc.gz'))).toEqual([]);
});
