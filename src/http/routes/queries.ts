import { type Answer, textAnswer } from '../../dialects/answer.ts';
import { aliasesAnswer, capturesAnswer, cubeAnswer } from '../../dialects/browse.ts';
import { outbackAnswer } from '../../dialects/outback.ts';
import type { Search } from '../../dialects/search.ts';
import { xmlAnswer } from '../../dialects/xml.ts';
import { badParameter } from '../../errors.ts';
import { type Route, searchOf } from '../route.ts';

async function queryAnswer(search: Search): Promise<Answer> {
  const { collection, parameters } = search;
  if (parameters.has('accesspoint')) throw badParameter('accesspoint', 'this server has no access rules');
  if (parameters.isEmpty) return textAnswer(`Collection ${collection.name} is ready. Query it with ?url=example.org\n`);
  return parameters.has('q') ? xmlAnswer(search) : outbackAnswer(search);
}

export const QUERY_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    url: '/:collection',
    summary: 'Find captures',
    answer: async (call) => queryAnswer(await searchOf(call)),
  },
  {
    method: 'GET',
    url: '/:collection/captures',
    summary: 'List captures from a key on',
    answer: async (call) => capturesAnswer(await searchOf(call)),
  },
  {
    method: 'GET',
    url: '/:collection/aliases',
    summary: 'List aliases from a key on',
    answer: async (call) => aliasesAnswer(await searchOf(call)),
  },
  {
    method: 'GET',
    url: '/:collection/cube',
    summary: 'Count captures by host, media type, status and year',
    answer: async (call) => cubeAnswer(await searchOf(call)),
  },
];
