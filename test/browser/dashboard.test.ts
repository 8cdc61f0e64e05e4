import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { line } from '../support/lines.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/server.ts';
import { expectAccessible, openPage, settled } from './browser.ts';

const server = await startServer(['-c', '/cdx', '--checkpoint-dir', scratchFolder()]);
const { page, errors } = await openPage();
const HOSTILE = '<img/src=x/onerror=alert(1)>';
const press = (name) => page.getByRole('button', { name, exact: true }).first().click();
const see = (text) => page.getByText(text).first().waitFor();
const open = (tab) => page.getByRole('navigation', { name: 'Collection' }).getByRole('link', { name: tab }).click();
const fill = (label, value) => page.getByLabel(label, { exact: true }).fill(value);
const column = async (index) =>
  settled(page).then(() => page.locator(`tbody td:nth-child(${index})`).allTextContents());
const choose = (name, text) =>
  page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });

test('an empty server shows how to begin, and loads a file', async () => {
  await page.goto(server.url);
  await see('Nothing is indexed yet');
  await expectAccessible(page);
  await page.getByLabel('Skip bad lines').check();
  await choose(
    'sample.cdx',
    `${readFileSync('sample/herbarium.cdx')}junk\n${line({ url: `http://other.example/${HOSTILE}` })}\n`,
  );
  await see(/Added 289 records\s+Skipped 1 bad line:\s+line 290/);
  await page.getByRole('link', { name: 'demo' }).click();
  await press('Make a checkpoint');
  await see(/^Made .*demo$/);
});

test('a search pages, narrows by its timeline, and survives a reload', async () => {
  await open('Search');
  await fill('URL or wildcard', '*.herbarium.example');
  await page.keyboard.press('Enter');
  await see('288 captures');
  await see('example,herbarium)/');
  const expected = await server.rows('/demo?url=*.herbarium.example&fl=url');
  expect(await column(2)).toEqual(expected.slice(0, 50));
  await press('Next');
  await see('Page 2');
  expect(await column(2)).toEqual(expected.slice(50, 100));
  await page.getByRole('button', { name: /^2018: / }).click();
  await page.reload();
  expect([...new Set((await column(1)).map((time) => time.slice(0, 4)))]).toEqual(['2018']);
  await see(`curl '${server.url}/demo?url=*.herbarium.example&from=2018&to=2018'`);
});

test('a site that is taken down vanishes from public, and stays for staff', async () => {
  await open('Rules');
  await press('New rule');
  await fill('URL patterns, one a line', '*.herbarium.example');
  await see('288 captures');
  await page.getByLabel('Policy').selectOption('2');
  await fill('Private comment', HOSTILE);
  await fill('Years', '100');
  await expectAccessible(page);
  await press('Save rule');
  await page.getByRole('link', { name: 'Rule 0' }).click();
  await page.getByLabel('Policy').selectOption('1');
  await press('Save rule');
  await see('Staff Only');
  expect(await server.json('/demo/access/rules')).toMatchObject([
    { policyId: 1, privateComment: HOSTILE, period: { years: 100 } },
  ]);

  for (const [point, shown] of [
    ['public', 'No capture matches.'],
    ['staff', '288 captures'],
  ]) {
    await open('Search');
    await fill('URL or wildcard', '*.herbarium.example');
    await page.getByLabel('Access point').selectOption(point);
    await press('Search');
    await see(shown);
  }
  await open('Test a URL');
  await fill('URL', 'herbarium.example/plants');
  await press('Test');
  await see('Decided by rule 0');
  await settled(page);
  expect(await page.locator('.badge').allTextContents()).toEqual(['Blocked', 'Visible']);
});

test('rules are imported, pinned, exported and deleted, and the history has it all', async () => {
  await open('Rules');
  await see('Access rules');
  await choose('list.aclj', 'example,other)/ - {"access": "exclude"}');
  await press('Import');
  await see('Imported 1 rule.');
  await page
    .getByRole('row', { name: /Rule 1/ })
    .getByRole('button', { name: 'Pin' })
    .click();
  await page.locator('tbody tr:first-child', { hasText: 'pinned' }).waitFor();
  const [download] = await Promise.all([page.waitForEvent('download'), press('Export CSV')]);
  expect(readFileSync(await download.path(), 'utf8')).toMatch(/^ruleId.*\r\n1,"No Access"/);
  await press('Delete');
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
  await see('Deleted rule 1.');
  await open('History');
  await see('When (UTC)');
  expect(await column(3)).toEqual([
    'deleted rule 1',
    'changed rule 1',
    'created rule 1',
    'changed rule 0',
    'created rule 0',
  ]);

  await open('Rules');
  await page.getByRole('link', { name: 'Rule 0' }).click();
  await page.getByLabel('Policy').selectOption('0');
  await server.postJson('/demo/access/rules', { ...(await server.json('/demo/access/rules/0')), reason: 'Meanwhile' });
  await press('Save rule');
  await see('Someone has changed rule 0 since it was read. Read it again, and repeat the edit');
  expect(await server.json('/demo/access/rules/0')).toMatchObject({ policyId: 1, reason: 'Meanwhile' });
  expect(errors.splice(0)).toEqual([expect.stringContaining('status of 412')]);
});

test('an alias is added and removed, and a file withdrawn after a question', async () => {
  await open('Aliases');
  await fill('From URL', 'old.example');
  await fill('To URL', 'herbarium.example');
  await press('Add alias');
  await see('example,old)/');
  await press('Remove');
  await see('There are no aliases.');
  await server.post('/demo', line({ file: 'bad.warc' }));
  await open('Files');
  await page.getByRole('row', { name: 'bad.warc' }).getByRole('button', { name: 'Withdraw' }).click();
  expect(await server.json('/demo/files')).toContain('bad.warc');
  await page.getByRole('dialog').getByRole('button', { name: 'Withdraw' }).click();
  await see('Withdrew bad.warc.');
  expect(await server.json('/demo/files')).not.toContain('bad.warc');
});

test('the API docs send an example', async () => {
  await page.goto(`${server.url}/api`);
  await page.getByText('List the collections').click();
  await page.locator('details[open]').getByRole('button', { name: 'Send' }).click();
  await see('["demo"]');
  await expectAccessible(page);
});

test.each([
  ['light', 1280],
  ['dark', 360],
])(
  'every page is accessible in %s at %i pixels, and hostile text stays text',
  async (colorScheme, width) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const pages = [
      '',
      'search?url=*',
      'search?url=other.example/*',
      'rules',
      'rules/0',
      'policies',
      'test?url=herbarium.example',
      'history',
      'files',
      'aliases',
      'traps?url=*&many=2',
    ];
    for (const path of ['', ...pages.map((one) => `demo/${one}`)]) {
      await page.goto(`${server.url}/#/${path}`);
      await expectAccessible(page);
      expect(await page.locator('main img').count()).toBe(0);
    }
  },
  180_000,
);

test('nothing was logged as an error', () => expect(errors).toEqual([]));
