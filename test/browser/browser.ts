import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { expect } from 'vitest';
import { atEnd } from '../support/scratch.ts';

const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
  ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
);

/** Opens a page that collects its console's errors, and may reach only loopback. */
export async function openPage(options = {}) {
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  const browser = await chromium.launch({
    executablePath,
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1'],
  });
  atEnd(() => browser.close());
  const page = await browser.newPage(options);
  page.setDefaultTimeout(15_000);
  const errors = [];
  page.on(
    'console',
    (message) => message.type() === 'error' && errors.push(`${message.text()} at ${message.location().url}`),
  );
  page.on('pageerror', (error) => errors.push(error.message));
  return { page, errors };
}

export async function settled(page) {
  await page.locator('h1').waitFor();
  for (let calm = 0; calm < 2; calm = (await page.locator('.loading, [aria-busy=true]').count()) ? 0 : calm + 1)
    await page.waitForTimeout(60);
}

export async function expectAccessible(page) {
  await settled(page);
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate('axe.run()');
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect
    .soft(
      serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
      page.url(),
    )
    .toEqual([]);
  expect
    .soft(await page.evaluate('document.documentElement.scrollWidth - innerWidth'), `overflow of ${page.url()}`)
    .toBeLessThanOrEqual(0);
}
