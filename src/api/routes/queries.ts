import type { QueryOf } from '../../client/contract/index.ts';
import type { QUERIES } from '../../client/contract/queries.ts';
import { aliasesAnswer, capturesAnswer, cubeAnswer } from '../dialects/browse.ts';
import { outbackAnswer } from '../dialects/outback.ts';
import { pywbAnswer } from '../dialects/pywb.ts';
import type { Search } from '../dialects/search.ts';
import { waybackAnswer } from '../dialects/wayback.ts';
import { xmlAnswer } from '../dialects/xml.ts';
import type { Handlers } from '../http/handler.ts';
import { searchOf } from '../http/route.ts';
import { type Answer, textAnswer } from '../output/answer.ts';
import { siteOf } from './replay.ts';

async function queryAnswer(search: Search<QueryOf<'findCaptures'>>): Promise<Answer> {
  const { collection, parameters } = search;
  if (parameters.sent.isEmpty)
    return textAnswer(`Collection ${collection.name} is ready. Query it with ?url=example.org\n`);
  return parameters.has('q') ? xmlAnswer(search) : outbackAnswer(search);
}

export const QUERY_HANDLERS: Handlers<typeof QUERIES> = {
  findCaptures: async (call) => queryAnswer(await searchOf(call)),
  findCapturesAsWayback: async (call) => waybackAnswer(await searchOf(call)),
  findCapturesAsPywb: async (call) => pywbAnswer(await searchOf(call), siteOf(call).mementoUrl),
  listCaptures: async (call) => capturesAnswer(await searchOf(call)),
  listAliases: async (call) => aliasesAnswer(await searchOf(call)),
  getCube: async (call) => cubeAnswer(await searchOf(call)),
};
