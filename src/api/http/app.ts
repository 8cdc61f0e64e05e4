import type { ServerResponse } from 'node:http';
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { badParameter, hasCode, quote, SpinifexError } from '../../base/errors.ts';
import { pacer } from '../../base/pace.ts';
import { ROUTES } from '../routes/route-table.ts';
import { type Guard, VISITOR } from './auth/guard.ts';
import { joinCohort } from './cohort.ts';
import { allowHalfClose, turnOf } from './connections.ts';
import { refuseNarrowing } from './destruction.ts';
import { sendFailure } from './failures.ts';
import { Parameters } from './parameters.ts';
import { sendAnswer } from './response-body.ts';
import type { Route, Services } from './route.ts';
import type { Traffic } from './traffic.ts';

/** For the request line and headers together. Leaves room for a 256 KiB URL that has been percent-encoded. */
const MAX_HEAD_SIZE = 1024 * 1024;

/** How requests come in: past a guard, or from the public, who get only reads and only through one access point. */
export type Entrance = { readonly guard: Guard } | { readonly publicAccessPoint: string };

export function buildApp(services: Services, traffic: Traffic, entrance: Entrance): FastifyInstance {
  const isPublic = 'publicAccessPoint' in entrance;
  const { settings, log } = services;
  const fail = (error: unknown, reply: FastifyReply): Promise<void> => sendFailure(error, reply.hijack().raw, log);
  const app = Fastify({
    http: { maxHeaderSize: MAX_HEAD_SIZE },
    connectionTimeout: settings.idleTimeout * 1000,
    keepAliveTimeout: settings.idleTimeout * 1000,
    rewriteUrl: ({ url = '' }) => decodable(url),
    routerOptions: {
      ignoreTrailingSlash: true,
      maxParamLength: MAX_HEAD_SIZE,
      querystringParser: (text) => ({ parameters: Parameters.parse(text) }),
    },
    frameworkErrors: (error, _request, reply) =>
      void fail(new SpinifexError('bad-parameter', 'The path is not a valid URL', { cause: error }), reply),
  });
  allowHalfClose(app.server);
  // Routes read bodies as streams. Clients label index lines as anything, most often as a form.
  for (const method of ['POST', 'DELETE']) app.addHttpMethod(method, { hasBody: false, overrideExisting: true });

  /** Tells the writer of damage that a request has met, and gives what to answer. */
  async function setAside(damage: SpinifexError, request: FastifyRequest, began: number): Promise<SpinifexError> {
    const { collection } = request.params as Record<string, string>;
    const beganAt = Date.now() - (performance.now() - began);
    const problem = await services.writer.reportDamage(collection, damage.message, beganAt).catch(() => damage.message);
    return new SpinifexError('damaged', isPublic ? `Collection ${collection} is damaged, and is set aside` : problem);
  }

  async function serve(route: Route, request: FastifyRequest, response: ServerResponse): Promise<void> {
    if (!response.socket) await turnOf(response);
    const began = performance.now();
    try {
      traffic.admit(response);
      await joinCohort();
      const { parameters } = route.endsInUrl
        ? { parameters: new Parameters() }
        : (request.query as { parameters: Parameters });
      const rest = route.endsInUrl
        ? request.originalUrl
            .split('/')
            .slice((settings.contextPath + route.url).split('/').length - 1)
            .join('/')
        : '';
      const path = request.params as Record<string, string>;
      const gzip = parameters.flag('gzip');
      const pace = pacer(() => response.destroyed);
      const user = isPublic ? VISITOR : await entrance.guard(request.raw, route.role);
      const accessPoint = accessPointOf(route, path, parameters, entrance);
      if (route.destroys) await refuseNarrowing(route, request.raw);
      const call = {
        services,
        request: request.raw,
        response,
        path,
        parameters,
        rest,
        pace,
        user,
        accessPoint,
        isPublic,
      };
      await sendAnswer(await route.answer(call), response, gzip);
    } catch (error) {
      const failure = hasCode(error, 'damaged') ? await setAside(error, request, began) : error;
      await sendFailure(failure, response, log);
    }
    services.metrics.served(route.method, route.url, response.statusCode, (performance.now() - began) / 1000);
    if (settings.verbose) {
      const ms = Math.round(performance.now() - began);
      log.info({ method: request.method, url: request.url.slice(0, 1000), status: response.statusCode, ms }, 'Served');
    }
  }

  for (const route of ROUTES.filter(({ exposure }) => exposure || !isPublic)) {
    app.route({
      method: route.method,
      url: settings.contextPath + route.url,
      handler: (request, reply) => void serve(route, request, reply.hijack().raw),
    });
  }
  app.setNotFoundHandler((request, reply) => {
    const [path] = request.url.split('?');
    const hint = request.method === 'PUT' ? '. Use POST' : '';
    void fail(new SpinifexError('not-found', `There is no route ${request.method} ${quote(path)}${hint}`), reply);
  });
  app.setErrorHandler((error, _request, reply) => void fail(error, reply));
  return app;
}

/** A parameter never overrides the path, and neither overrides the public listener. */
function accessPointOf(
  route: Route,
  path: Record<string, string>,
  parameters: Parameters,
  entrance: Entrance,
): string | undefined {
  if ('publicAccessPoint' in entrance) {
    if (path.point === undefined || path.point === entrance.publicAccessPoint) return entrance.publicAccessPoint;
    throw new SpinifexError('not-found', `There is no access point ${quote(path.point)} on this port`);
  }
  if (path.point !== undefined) return path.point;
  // Ignoring a mistake here would show everything to a client that asked to be filtered.
  for (const name of parameters.names) {
    if (name !== 'accesspoint' && /^access.?points?$/i.test(name)) throw badParameter(name, 'it is spelt accesspoint');
  }
  if (!parameters.has('accesspoint')) return undefined;
  const named = parameters.text('accesspoint');
  if (named && route.exposure) return named;
  throw badParameter('accesspoint', named ? 'this route does not apply access rules' : 'it is empty');
}

/** The router refuses a path whose escapes are not UTF-8, but an archived URL may have such. */
function decodable(url: string): string {
  const [path] = url.split('?', 1);
  try {
    if (path.includes('%')) decodeURI(path);
    return url;
  } catch {
    return path.replaceAll('%', '%25') + url.slice(path.length);
  }
}
