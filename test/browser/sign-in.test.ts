import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';
import { expect, test } from 'vitest';
import { ROLES } from '../../src/api/http/auth/roles.ts';
import { line } from '../support/lines.ts';
import { mockServer } from '../support/mock.ts';
import { startServer } from '../support/server.ts';
import { expectAccessible, openPage } from './browser.ts';

/** A real provider with Keycloak's paths. Its login page is ours, since the stock one loads a font from the web. */
async function startProvider() {
  const setup = {};
  const origin = await mockServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://x');
    if (pathname === '/login') {
      const accountId = searchParams.get('user');
      if (!accountId)
        return response
          .setHeader('content-type', 'text/html')
          .end('<link rel="icon" href="data:,"><form><input name="user"></form>');
      const grant = new setup.provider.Grant({ accountId, clientId: 'cdx' });
      grant.addOIDCScope('openid profile');
      return setup.provider.interactionFinished(request, response, {
        login: { accountId },
        consent: { grantId: await grant.save() },
      });
    }
    Object.assign(request, { originalUrl: request.url, url: request.url.replace('/realms/archive', '') });
    return setup.provider.callback()(request, response);
  });
  const key = await exportJWK((await generateKeyPair('RS256', { extractable: true })).privateKey);
  const admit = (home) => {
    setup.provider = new Provider(`${origin}/realms/archive`, {
      clients: [{ client_id: 'cdx', token_endpoint_auth_method: 'none', redirect_uris: [home] }],
      jwks: { keys: [key] },
      cookies: { keys: ['test'] },
      ttl: { Interaction: 600, Grant: 600, Session: 600, AccessToken: 600, IdToken: 600 },
      claims: { openid: ['sub'], profile: ['name'] },
      routes: { jwks: '/protocol/openid-connect/certs' },
      pkce: { required: () => true },
      clientBasedCORS: () => true,
      interactions: { url: () => '/login' },
      findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
      extraTokenClaims: (_, { accountId }) => ({
        resource_access: { cdx: { roles: accountId === 'admin' ? ROLES : ['index_edit'] } },
      }),
      features: {
        devInteractions: { enabled: false },
        resourceIndicators: {
          defaultResource: () => 'urn:cdx',
          useGrantedResource: () => true,
          getResourceServerInfo: () => ({ scope: '', accessTokenFormat: 'jwt' }),
        },
      },
    });
  };
  return { origin, admit };
}

const realm = (origin) => `${origin}/realms/archive`;

test.each([
  ['-k', 'admin', (origin) => ['-k', origin, 'archive', 'cdx']],
  [
    '-j',
    'loader',
    (origin) => [
      '-j',
      `${realm(origin)}/protocol/openid-connect/certs`,
      'resource_access/cdx/roles',
      '--openid',
      realm(origin),
      'cdx',
    ],
  ],
])('with %s, signing in as %s enables what its roles allow', async (_, user, flagsFor) => {
  const seeding = await startServer();
  await seeding.post('/c', line());
  await seeding.stop();
  const provider = await startProvider();
  const server = await startServer(flagsFor(provider.origin), { dir: seeding.dir });
  provider.admit(`${server.url}/`);
  const { page, errors } = await openPage();
  const newRule = page.getByRole('button', { name: 'New rule' });

  await page.goto(`${server.url}/#/c/rules`);
  await page.getByText('Sign in with the role rules_edit.').waitFor();
  expect(await newRule.isDisabled()).toBe(true);
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.locator('[name=user]').fill(user);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
  if (user === 'loader') {
    await page.getByText('You lack the role rules_edit.').waitFor();
    expect(await newRule.isDisabled()).toBe(true);
  } else {
    await newRule.click();
    await page.getByLabel('URL patterns').fill('a.test');
    await page.getByRole('button', { name: 'Save rule' }).click();
    await page.getByRole('link', { name: 'Rule 0' }).waitFor();
    expect(await server.json('/c/access/rules')).toMatchObject([{ creator: 'admin' }]);
  }
  expect(errors).toEqual([]);
});
