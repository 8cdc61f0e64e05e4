// The OpenAPI document, made from what each route declares.

import { VERSION } from '../../../base/version.ts';
import { JSON_TYPE } from '../../output/answer.ts';
import type { Route } from '../route.ts';
import { PARAMETERS, PATH_PARAMETERS } from './parameters.ts';

export type Sections = Readonly<Record<string, readonly Route[]>>;

export function templateOf({ url, endsInUrl }: Route): string {
  return url.replace(/:(\w+)(?:\(.*\))?/g, '{$1}').replace('*', endsInUrl ? '{url}' : '{name}');
}

export function openApiDocument(sections: Sections, contextPath: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [section, routes] of Object.entries(sections)) {
    for (const route of routes)
      paths[templateOf(route)] = {
        ...paths[templateOf(route)],
        [route.method.toLowerCase()]: operationOf(route, section),
      };
  }
  return {
    openapi: '3.0.3',
    info: {
      title: 'Spinifex',
      version: VERSION,
      description: 'A capture index (CDX) server for web archives. The examples use the sample, loaded as demo.',
    },
    servers: [{ url: contextPath || '/' }],
    tags: Object.keys(sections).map((name) => ({ name })),
    paths,
    components: { securitySchemes: { bearer: { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' } } },
  };
}

function operationOf(route: Route, section: string): object {
  const { method, summary, role, example = {}, produces = JSON_TYPE } = route;
  const template = templateOf(route);
  const valueFor = (name: string): string => PATH_PARAMETERS[name].example || (example.rest ?? '');
  const inPath = [...template.matchAll(/\{(\w+)\}/g)].map(([, name]) => {
    const { description, schema } = PATH_PARAMETERS[name];
    return { name, in: 'path', required: true, description, schema, example: name === 'id' ? 0 : valueFor(name) };
  });
  const takesPoint = route.exposure === 'filtered' && !route.endsInUrl && !template.includes('{point}');
  const names = `${route.parameters ?? ''} ${takesPoint ? 'accesspoint' : ''} ${route.exposure === 'filtered' && !route.endsInUrl ? 'gzip' : ''}`;
  const inQuery = (names.match(/\S+/g) ?? []).map((id) => {
    if (!PARAMETERS[id]) throw new Error(`${method} ${route.url} has a parameter ${id} that is not described`);
    return { name: id.replace(/^\w+:/, ''), in: 'query', ...PARAMETERS[id] };
  });
  const bodyType = typeof example.body === 'string' ? 'text/plain' : JSON_TYPE;
  const failure = { description: 'A line that names the place and the cause. Mistakes in rules come as a JSON list' };
  return {
    tags: [section],
    summary,
    ...(role !== 'anyone' && {
      description: `With authorisation on, this needs the role ${role}.`,
      security: [{ bearer: [] }],
    }),
    parameters: [...inPath, ...inQuery],
    ...(example.body && {
      requestBody: {
        required: true,
        content: { [bodyType]: { schema: schemaOf(example.body), example: example.body } },
      },
    }),
    responses: {
      [route.url.includes('/timegate/') ? '302' : '2XX']: {
        description: 'Success',
        content: { [produces.split(';')[0]]: {} },
      },
      default: failure,
    },
    'x-example':
      template.replace(/\{(\w+)\}/g, (_, name) => valueFor(name)) + (example.query ? `?${example.query}` : ''),
  };
}

function schemaOf(example: unknown): object {
  if (Array.isArray(example)) return { type: 'array', items: schemaOf(example[0]) };
  if (typeof example !== 'object' || !example)
    return { type: typeof example === 'number' ? 'integer' : typeof example };
  return {
    type: 'object',
    properties: Object.fromEntries(Object.entries(example).map(([name, value]) => [name, schemaOf(value)])),
  };
}
