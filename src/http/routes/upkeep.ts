import { estimateCaptures } from '../../collection/count.ts';
import { jsonAnswer } from '../../dialects/answer.ts';
import { badParameter, quote } from '../../errors.ts';
import type { Route } from '../route.ts';

export const UPKEEP_ROUTES: readonly Route[] = [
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
    url: '/:collection/stats',
    summary: "Count a collection's captures, and read the store's statistics",
    role: 'anyone',
    parameters: 'property',
    example: { query: 'property=rocksdb.total-sst-files-size' },
    async answer({ services, path, parameters, pace }) {
      const collection = await services.catalogue.get(path.collection);
      const names = parameters.all('property').flatMap((list) => list.split(',').filter(Boolean));
      const properties = names.map((name) => {
        const value = collection.store.property(name);
        if (value === undefined) throw badParameter('property', `the store has none named ${quote(name)}`);
        return [name, value];
      });
      return jsonAnswer({
        estimatedRecordCount: await estimateCaptures(collection, pace),
        ...Object.fromEntries(properties),
      });
    },
  },
  {
    method: 'POST',
    url: '/:collection/compact',
    summary: 'Start rewriting a collection to take the least room',
    role: 'index_edit',
    async answer({ services, path }) {
      const { name } = await services.catalogue.get(path.collection);
      return jsonAnswer({ success: await services.writer.compact(name) });
    },
  },
];
