// Ways in which a withdrawn archive might come back through a sync.
import { rmSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { line } from '../../support/lines.ts';
import { mockServer } from '../../support/mock.ts';
import { spinifex, startServer } from '../../support/server.ts';
import { moveFile, syncReport, writeSettled } from '../../support/syncing.ts';
import { warcOf } from '../../support/warc.js';

const server = await startServer();
const warcFor = (host) => warcOf('', [{ url: `http://${host}/`, timestamp: '20200101000000', body: host }]).bytes;
const lineFor = (host, file) => `${line({ url: `http://${host}/`, file })}\n`;
let collections = 0;

async function synced(files) {
  const [name, folder] = [`c${++collections}`, writeSettled(files)];
  const sync = (url = server.url) => syncReport(`${url}/${name}`, folder);
  expect((await sync()).code).toBe(0);
  const withdraw = async (file) =>
    expect((await server.send('DELETE', `/${name}/files/${encodeURIComponent(file)}`)).status).toBe(200);
  return { name, folder, sync, withdraw, urls: () => server.dump(name, '&fl=url') };
}

/** The address of the server, by a way on which the first request that matches is held, once sent, for an interruption. */
function interrupted(pattern, interruption) {
  let hasHappened = false;
  return mockServer(async (request, response) => {
    const body = await buffer(request);
    if (!hasHappened && pattern.test(`${request.method} ${request.url}`)) {
      hasHappened = true;
      await interruption();
    }
    const onward = server.open(request.method, request.url).on('error', () => response.destroy());
    onward.on('response', (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
    onward.end(body);
  });
}

test.each([
  ['with folders above the source', 'a.warc.gz', (folder) => `${basename(folder)}/a.warc.gz`],
  ['by its whole path', 'a.warc.gz', (folder) => `${folder}/a.warc.gz`],
  ['after a dot', 'a.warc.gz', () => './a.warc.gz'],
  ['without its folder, and with %20 for a space', 'x/a b.warc.gz', () => 'a%20b.warc.gz'],
])('an index that names a withdrawn file %s does not bring it back', async (_, path, nameIn) => {
  const { folder, sync, withdraw, urls } = await synced({ [path]: warcFor('secret') });
  await withdraw(path);
  writeSettled({ 'all.cdx': lineFor('secret', nameIn(folder)) + lineFor('open', 'other/b.warc.gz') }, folder);
  await sync();
  expect(await urls()).toEqual(['http://open/']);
});

test('a file that was renamed on the server and then withdrawn is still known by its own name', async () => {
  const { name, folder, sync, withdraw, urls } = await synced({ 'a.warc.gz': warcFor('secret') });
  await server.postJson(`/${name}/rename`, { from: 'a.warc.gz', to: 'renamed.warc.gz' });
  await withdraw('renamed.warc.gz');
  writeSettled({ 'all.cdx': lineFor('secret', 'a.warc.gz') }, folder);
  await sync();
  expect(await urls()).toEqual([]);
  rmSync(`${folder}/a.warc.gz`);
  writeSettled({ 'x/a.warc.gz': warcFor('secret.rewritten') }, folder);
  await sync();
  expect(await urls()).toEqual([]);
});

test('a file that is withdrawn while a sync is starting is still known by its content', async () => {
  const { folder, sync, withdraw, urls } = await synced({ 'a.warc.gz': warcFor('secret') });
  await sync(await interrupted(/^GET .*barred/, () => withdraw('a.warc.gz')));
  moveFile(folder, 'a.warc.gz', 'z.warc.gz');
  await sync();
  expect(await urls()).toEqual([]);
});

test('a file that is withdrawn again while a sync is letting it in is still known by its content', async () => {
  const { name, folder, sync, withdraw, urls } = await synced({ 'a.warc.gz': warcFor('secret') });
  await withdraw('a.warc.gz');
  await server.post(`/${name}`, lineFor('secret', 'a.warc.gz'));
  await sync(await interrupted(/^POST .*sync/, () => withdraw('a.warc.gz')));
  moveFile(folder, 'a.warc.gz', 'z.warc.gz');
  await sync();
  expect(await urls()).toEqual([]);
});

test.each([
  ['moved over another', {}, (folder) => moveFile(folder, 'a.warc.gz', 'b.warc.gz')],
  [
    'moved, and another has taken its place',
    {},
    (folder) => {
      moveFile(folder, 'a.warc.gz', 'b.warc.gz');
      writeSettled({ 'a.warc.gz': warcFor('new') }, folder);
    },
  ],
  [
    'moved, and been indexed again',
    { 'all.cdx': lineFor('secret', 'a.warc.gz') },
    (folder) => {
      moveFile(folder, 'a.warc.gz', 'x/a.warc.gz');
      writeSettled({ 'all.cdx': lineFor('secret', 'x/a.warc.gz') }, folder);
    },
  ],
])('a file that has %s is not read again if it is withdrawn during the sync', async (_, more, change) => {
  const files = { 'a.warc.gz': warcFor('secret'), 'b.warc.gz': warcFor('b'), ...more };
  const { folder, sync, withdraw, urls } = await synced(files);
  change(folder);
  writeSettled({ 'open.warc.gz': warcFor('open') }, folder);
  await sync(await interrupted(/^GET .*files\?limit/, () => withdraw('a.warc.gz')));
  expect(await urls()).not.toContain('http://secret/');
  expect((await sync()).code).toBe(0);
  expect(await urls()).not.toContain('http://secret/');
  expect(await urls()).toContain('http://open/');
});

test.each([
  [
    'an archive',
    { 'a.warc.gz': warcFor('secret'), 'b.warc.gz': warcFor('b') },
    (folder) => moveFile(folder, 'a.warc.gz', 'b.warc.gz'),
  ],
  [
    'an index',
    { 'all.cdx': lineFor('secret', 'a.warc.gz') },
    (folder) => writeSettled({ 'all.cdx': lineFor('secret', 'x/a.warc.gz') }, folder),
  ],
])('%s is refused if its former name is withdrawn after its last byte has been sent', async (_, files, change) => {
  const { folder, sync, withdraw, urls } = await synced(files);
  change(folder);
  const { failed } = await sync(await interrupted(/^POST .*sync(\?|$)/, () => withdraw('a.warc.gz')));
  expect(await urls()).not.toContain('http://secret/');
  expect(failed[0].reason).toContain('"a.warc.gz" was withdrawn during this sync');
  expect((await sync()).code).toBe(0);
  expect(await urls()).not.toContain('http://secret/');
});

test('a withdrawn file that was emptied is no reason to drop the captures of another that is', async () => {
  const { name, folder, sync, withdraw, urls } = await synced({ 'b.warc.gz': warcFor('open') });
  await server.post(`/${name}`, lineFor('secret', 'a.warc.gz'));
  await withdraw('a.warc.gz');
  writeSettled({ 'a.warc.gz': '', 'b.warc.gz': '' }, folder);
  expect([(await sync()).code, await urls()]).toEqual([1, ['http://open/']]);
});

test('an emptied file keeps its captures although an empty one has gone', async () => {
  const { folder, sync, urls } = await synced({ 'a.cdx': '', 'b.cdx': lineFor('open', 'b.warc.gz') });
  moveFile(folder, 'a.cdx', 'b.cdx');
  expect([(await sync()).code, await urls()]).toEqual([1, ['http://open/']]);
});

/** The archive came into the source after it had been withdrawn, and an index gives its name. */
async function heldOutBesideIndex() {
  const archive = await synced({ 'all.cdx': lineFor('a', 'a.warc.gz') });
  await archive.withdraw('a.warc.gz');
  writeSettled({ 'a.warc.gz': warcFor('a') }, archive.folder);
  await archive.sync();
  return archive;
}

test('a file that was withdrawn before its first sync can be let in although an index names it', async () => {
  const { name, folder, sync, urls } = await heldOutBesideIndex();
  await spinifex(['load', `${server.url}/${name}`, relative('.', join(folder, 'a.warc.gz'))]);
  writeSettled({ 'all.cdx': lineFor('a', 'a.warc.gz') + lineFor('b', 'b.warc.gz') }, folder);
  expect(await sync()).toMatchObject({ added: ['a.warc.gz'], heldOut: [] });
  expect(new Set(await urls())).toEqual(new Set(['http://a/', 'http://b/']));
});

test('such a file stays out if something else is loaded under its name', async () => {
  const { name, sync, urls } = await heldOutBesideIndex();
  await server.post(`/${name}`, lineFor('redacted', 'a.warc.gz'));
  await sync();
  expect(await urls()).toEqual(['http://redacted/']);
});
