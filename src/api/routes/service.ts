import { exposition, type ServerStatus } from '../http/metrics.ts';
import type { Route, Services } from '../http/route.ts';
import { jsonAnswer, TEXT, textAnswer } from '../output/answer.ts';

async function statusOf({ writer, overview }: Services): Promise<ServerStatus> {
  return { collections: await writer.status(), replication: await overview.followers() };
}

export const SERVICE_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    url: '/api/collections',
    summary: 'List the collections',
    role: 'anyone',
    exposure: 'harmless',
    answer: async ({ services }) => jsonAnswer(await services.writer.list()),
  },
  {
    method: 'GET',
    url: '/api/health',
    summary: 'Ask whether the server is alive',
    role: 'anyone',
    exposure: 'harmless',
    answer: async () => jsonAnswer({ status: 'ok' }),
  },
  {
    method: 'GET',
    url: '/api/ready',
    summary: 'Ask whether every collection is fit to serve; 503 if not',
    role: 'anyone',
    exposure: 'harmless',
    async answer({ services, isPublic }) {
      const collections = await services.writer.faults();
      const replication = (await services.overview.followers()).filter(({ isReady }) => !isReady);
      if (collections.length + replication.length === 0) return jsonAnswer({ status: 'ready' });
      return { ...jsonAnswer({ status: 'unready', ...(!isPublic && { collections, replication }) }), status: 503 };
    },
  },
  {
    method: 'GET',
    url: '/api/status',
    summary: "Get each collection's state, size, jobs and replication",
    role: 'anyone',
    answer: async ({ services }) => jsonAnswer(await statusOf(services)),
  },
  {
    method: 'GET',
    url: '/api/metrics',
    summary: 'Get metrics for Prometheus',
    role: 'anyone',
    produces: TEXT,
    async answer({ services }) {
      const text = await exposition(await services.overview.counts(), await statusOf(services));
      return textAnswer(text, 'text/plain; version=0.0.4; charset=utf-8');
    },
  },
];
