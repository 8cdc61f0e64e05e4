import { readFile } from 'node:fs/promises';
import { VERSION } from '../../base/version.ts';
import { replaysOnMain } from '../http/auth/guard.ts';
import { openApiDocument, type Sections } from '../http/openapi/document.ts';
import type { Call, HttpSettings, Route } from '../http/route.ts';
import { type Answer, jsonAnswer, textAnswer } from '../output/answer.ts';

const HTML = 'text/html; charset=utf-8';
const ASSETS = {
  'dashboard.js': 'text/javascript; charset=utf-8',
  'dashboard.css': 'text/css; charset=utf-8',
  'favicon.svg': 'image/svg+xml',
};

/** A token must not be kept where archived pages run. */
const signInOf = (settings: HttpSettings) => (replaysOnMain(settings) ? undefined : settings.auth?.openId);

async function page({ services: { settings } }: Call): Promise<Answer> {
  const root = settings.contextPath;
  const provider = signInOf(settings)?.authority;
  const policy = [
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'",
    `frame-ancestors 'none'; connect-src 'self' ${provider ? new URL(provider).origin : ''}`,
  ];
  const html = `<!doctype html>
<html lang="en" data-root="${root}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Spinifex</title>
<link rel="icon" href="${root}/favicon.svg">
<link rel="stylesheet" href="${root}/dashboard.css">
<script type="module" src="${root}/dashboard.js"></script>
<body><noscript>Spinifex is running. Its dashboard needs JavaScript.</noscript></body>
</html>
`;
  return {
    ...textAnswer(html, HTML),
    headers: { 'content-security-policy': policy.join('; '), 'referrer-policy': 'no-referrer' },
  };
}

async function config({ services: { settings }, user }: Call): Promise<Answer> {
  const secondaryMode = settings.primaries.length > 0;
  const { acceptWrites: acceptsWrites, cdx14, indexVersion } = settings;
  return jsonAnswer({
    featureFlags: {
      experimentalAccessControl: true,
      pandoraHacks: false,
      filterPlugins: false,
      secondaryMode,
      acceptsWrites,
      cdx14,
      indexVersion,
    },
    keycloak: settings.auth?.keycloak,
    openId: signInOf(settings),
    version: VERSION,
    hasCheckpoints: settings.checkpointDir !== undefined,
    user,
  });
}

/** `sections` gives every route, these among them. */
export function dashboardRoutes(sections: () => Sections): Route[] {
  const open = { method: 'GET', role: 'anyone' } as const;
  return [
    { ...open, url: '/', summary: 'Open the dashboard', produces: HTML, answer: page },
    { ...open, url: '/api', summary: 'Read these docs', produces: HTML, answer: page },
    { ...open, url: '/config.json', summary: 'Get the settings that a client can use, and who it is', answer: config },
    {
      ...open,
      url: '/swagger.json',
      summary: 'Get the OpenAPI document',
      answer: async ({ services }) => jsonAnswer(openApiDocument(sections(), services.settings.contextPath)),
    },
    ...Object.entries(ASSETS).map(
      ([name, type]): Route => ({
        ...open,
        url: `/${name}`,
        summary: 'Get a part of the dashboard',
        produces: type,
        answer: async () =>
          textAnswer(await readFile(new URL(`../../dashboard/${name}`, import.meta.url), 'utf8'), type),
      }),
    ),
  ];
}
