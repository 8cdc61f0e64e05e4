import { badParameter, quote } from '../../base/errors.ts';
import { estimateCaptures } from '../../collection/reports/count.ts';
import { collectionOf, type Route } from '../http/route.ts';
import { jsonAnswer } from '../output/answer.ts';

export const UPKEEP_ROUTES: readonly Route[] = [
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
  {
    method: 'POST',
    url: '/:collection/upgrade',
    summary: 'Do nothing, as every record is in the newest form already',
    role: 'index_edit',
    async answer(call) {
      await call.services.writer.checkCapability((await collectionOf(call)).name, 'writes');
      return jsonAnswer({ success: true });
    },
  },
  {
    method: 'DELETE',
    url: '/:collection',
    summary: 'Drop a collection, with its aliases and rules',
    role: 'index_edit',
    destroys: 'the whole collection',
    parameters: 'confirm',
    example: { query: 'confirm=demo' },
    async answer({ services: { writer }, path: { collection: name }, parameters }) {
      await writer.checkDroppable(name);
      if (parameters.text('confirm') !== name)
        throw badParameter('confirm', `to drop the collection, it must be ${name}`);
      await writer.drop(name);
      return jsonAnswer({ success: true });
    },
  },
];
