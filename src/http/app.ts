import type { ServerResponse } from 'node:http';
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { pacer } from '../collection/pace.ts';
import { Parameters } from '../dialects/parameters.ts';
import { quote, SpinifexError } from '../errors.ts';
import { sendFailure } from './failures.ts';
import { sendAnswer } from './response-body.ts';
import type { Route, Services } from './route.ts';
import { LOADING_ROUTES } from './routes/loading.ts';
import { QUERY_ROUTES } from './routes/queries.ts';
import { UPKEEP_ROUTES } from './routes/upkeep.ts';
import type { Traffic } from './traffic.ts';

export const ROUTES: readonly Route[] = [...QUERY_ROUTES, ...LOADING_ROUTES, ...UPKEEP_ROUTES];

/** For the request line and headers together. Leaves room for a 256 KiB URL that has been percent-encoded. */
const MAX_HEAD_SIZE = 1024 * 1024;

export function buildApp(services: Services, traffic: Traffic): FastifyInstance {
  const { settings, log } = services;
  const fail = (error: unknown, reply: FastifyReply): Promise<void> => sendFailure(error, reply.hijack().raw, log);
  const app = Fastify({
    http: { maxHeaderSize: MAX_HEAD_SIZE },
    connectionTimeout: settings.idleTimeout * 1000,
    keepAliveTimeout: settings.idleTimeout * 1000,
    routerOptions: {
      ignoreTrailingSlash: true,
      maxParamLength: MAX_HEAD_SIZE,
      querystringParser: (text) => ({ parameters: Parameters.parse(text) }),
    },
    frameworkErrors: (error, _request, reply) =>
      void fail(new SpinifexError('bad-parameter', 'The path is not a valid URL', { cause: error }), reply),
  });
  // Routes read bodies as streams. Clients label index lines as anything, most often as a form.
  for (const method of ['POST', 'DELETE']) app.addHttpMethod(method, { hasBody: false, overrideExisting: true });

  async function serve(route: Route, request: FastifyRequest, response: ServerResponse): Promise<void> {
    const began = performance.now();
    try {
      traffic.admit(response);
      const { parameters } = request.query as { parameters: Parameters };
      const path = request.params as Record<string, string>;
      const gzip = parameters.flag('gzip');
      const pace = pacer(() => response.destroyed);
      await sendAnswer(
        await route.answer({ services, request: request.raw, response, path, parameters, pace }),
        response,
        gzip,
      );
    } catch (error) {
      await sendFailure(error, response, log);
    }
    if (settings.verbose) {
      const ms = Math.round(performance.now() - began);
      log.info({ method: request.method, url: request.url.slice(0, 1000), status: response.statusCode, ms }, 'Served');
    }
  }

  for (const route of ROUTES) {
    app.route({
      method: route.method,
      url: settings.contextPath + route.url,
      handler: (request, reply) => void serve(route, request, reply.hijack().raw),
    });
  }
  app.setNotFoundHandler((request, reply) => {
    const [path] = request.url.split('?');
    void fail(new SpinifexError('not-found', `There is no route ${request.method} ${quote(path)}`), reply);
  });
  app.setErrorHandler((error, _request, reply) => void fail(error, reply));
  return app;
}
