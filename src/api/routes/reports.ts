import { badParameter, quote, SpinifexError } from '../../base/errors.ts';
import { readFileId } from '../../collection/file-names.ts';
import { list } from '../../collection/query/listing.ts';
import { fileNames } from '../../collection/reports/files.ts';
import { partitionsOf } from '../../collection/reports/partitions.ts';
import { summarise } from '../../collection/reports/summary.ts';
import { findTraps } from '../../collection/reports/traps.ts';
import { headingOnly } from '../../storage/journal/batch.ts';
import { outbackQuery } from '../dialects/outback.ts';
import { seenAnswer } from '../dialects/seen.ts';
import { textOf } from '../http/request-body.ts';
import { type Route, searchOf, writableCollection } from '../http/route.ts';
import { jsonAnswer, TEXT } from '../output/answer.ts';
import { QUERY } from './queries.ts';

const LARGEST_URL_LIST = 64 * 1024 * 1024;
const MOST_PARTITIONS = 1024;
const MOST_FILES = 100_000;

export const REPORT_ROUTES: readonly Route[] = [
  {
    method: 'POST',
    url: '/:collection/seen',
    summary: 'Find the latest capture of each of many URLs',
    role: 'anyone',
    onlyReads: true,
    exposure: 'filtered',
    parameters: 'since',
    example: { body: 'https://herbarium.example/\nhttps://herbarium.example/new\n' },
    produces: TEXT,
    answer: async (call) => seenAnswer(await searchOf(call), await textOf(call.request, LARGEST_URL_LIST, 'escape')),
  },
  {
    method: 'GET',
    url: '/:collection/partitions',
    summary: 'Cut a collection into key ranges of about equal size',
    role: 'anyone',
    exposure: 'filtered',
    parameters: 'partitions:count',
    example: { query: 'count=4' },
    async answer(call) {
      const { collection, parameters, context } = await searchOf(call);
      const count = parameters.integer('count', 1);
      if (!count || count > MOST_PARTITIONS) throw badParameter('count', `give a number from 1 to ${MOST_PARTITIONS}`);
      return jsonAnswer(await partitionsOf(collection, count, context));
    },
  },
  {
    method: 'GET',
    url: '/:collection/traps',
    summary: 'Find likely crawler traps',
    role: 'anyone',
    exposure: 'filtered',
    parameters: 'url urlkey matchType from to filter startKey endKey many',
    example: { query: 'url=*.herbarium.example' },
    async answer(call) {
      const search = await searchOf(call);
      const listing = list(search.collection, { ...(await outbackQuery(search)), order: 'forward' }, search.context);
      return jsonAnswer(await findTraps(listing, search.parameters.integer('many', 2) ?? 100));
    },
  },
  {
    method: 'GET',
    url: '/:collection/summary',
    summary: "Count a query's captures and bytes by year, month, media type, status and host",
    role: 'anyone',
    exposure: 'filtered',
    parameters: QUERY,
    example: { query: 'url=*.herbarium.example' },
    async answer(call) {
      const search = await searchOf(call);
      return jsonAnswer(await summarise(list(search.collection, await outbackQuery(search), search.context)));
    },
  },
  {
    method: 'GET',
    url: '/:collection/files',
    summary: 'List the indexed files',
    role: 'anyone',
    exposure: 'filtered',
    parameters: 'prefix files:after page:limit',
    example: { query: 'prefix=herbarium' },
    async answer(call) {
      const { collection, parameters, context } = await searchOf(call);
      const limit = parameters.integer('limit', 0) ?? 1000;
      if (limit > MOST_FILES) throw badParameter('limit', `it may be up to ${MOST_FILES}`);
      return jsonAnswer(
        await fileNames(
          collection,
          { prefix: parameters.text('prefix') ?? '', after: parameters.text('after'), limit },
          context,
        ),
      );
    },
  },
  {
    method: 'DELETE',
    url: '/:collection/files/*',
    summary: "Withdraw all of a file's captures",
    role: 'index_edit',
    destroys: "all of the file's captures",
    example: { rest: 'herbarium.warc.gz' },
    async answer(call) {
      const { name, store } = await writableCollection(call);
      const file = call.path['*'];
      if (!file || (await readFileId(store, file)) === undefined)
        throw new SpinifexError('not-found', `There is no file ${quote(file)}`);
      await call.services.writer.commit(name, { batch: headingOnly({ withdraw: [file] }) });
      return jsonAnswer({ success: true });
    },
  },
];
