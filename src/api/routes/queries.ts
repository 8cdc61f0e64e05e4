import { aliasesAnswer, capturesAnswer, cubeAnswer } from '../dialects/browse.ts';
import { outbackAnswer } from '../dialects/outback.ts';
import { pywbAnswer } from '../dialects/pywb.ts';
import type { Search } from '../dialects/search.ts';
import { waybackAnswer } from '../dialects/wayback.ts';
import { xmlAnswer } from '../dialects/xml.ts';
import { type Route, searchOf } from '../http/route.ts';
import { type Answer, TEXT, textAnswer } from '../output/answer.ts';
import { siteOf } from './replay.ts';

async function queryAnswer(search: Search): Promise<Answer> {
  const { collection, parameters } = search;
  if (parameters.isEmpty) return textAnswer(`Collection ${collection.name} is ready. Query it with ?url=example.org\n`);
  return parameters.has('q') ? xmlAnswer(search) : outbackAnswer(search);
}

/** The parameters that pick captures. */
export const QUERY = `url urlkey matchType method requestBody from to sort closest filter collapse collapseToFirst
  collapseToLast omitSelfRedirects resolveRevisits limit showResumeKey resumeKey startKey endKey`;

const SHARED = `url matchType from to closest resolveRevisits collapseTime limit fl page pageSize showNumPages
  showResumeKey resumeKey startKey endKey`;

export const QUERY_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    url: '/:collection',
    summary: 'Find captures',
    role: 'anyone',
    exposure: 'filtered',
    parameters: `${QUERY} fl output header q count start_page`,
    example: { query: 'url=herbarium.example&sort=closest&closest=2020&limit=3' },
    produces: TEXT,
    answer: async (call) => queryAnswer(await searchOf(call)),
  },
  {
    method: 'GET',
    url: '/:collection/wayback',
    summary: "Find captures as in the Internet Archive's CDX API",
    role: 'anyone',
    exposure: 'filtered',
    parameters: `${SHARED} wayback:sort wayback:filter collapse wayback:output offset showDupeCount showSkipCount showGroupCount lastSkipTimestamp`,
    example: { query: 'url=herbarium.example&collapse=digest&limit=3' },
    produces: TEXT,
    answer: async (call) => waybackAnswer(await searchOf(call)),
  },
  {
    method: 'GET',
    url: '/:collection/pywb',
    summary: "Find captures as in pywb's CDX API",
    role: 'anyone',
    exposure: 'filtered',
    parameters: `${SHARED} reverse pywb:filter pywb:output fields`,
    example: { query: 'url=herbarium.example&closest=2020&limit=3' },
    produces: 'text/x-cdxj',
    answer: async (call) => pywbAnswer(await searchOf(call), siteOf(call).mementoUrl),
  },
  {
    method: 'GET',
    url: '/:collection/captures',
    summary: 'List captures from a key on',
    role: 'anyone',
    exposure: 'filtered',
    parameters: 'key page:limit',
    example: { query: 'limit=2' },
    answer: async (call) => capturesAnswer(await searchOf(call)),
  },
  {
    method: 'GET',
    url: '/:collection/aliases',
    summary: 'List aliases from a key on',
    role: 'anyone',
    parameters: 'key page:limit',
    answer: async (call) => aliasesAnswer(await searchOf(call)),
  },
  {
    method: 'GET',
    url: '/:collection/cube',
    summary: 'Count captures by host, media type, status and year',
    role: 'anyone',
    exposure: 'filtered',
    produces: TEXT,
    answer: async (call) => cubeAnswer(await searchOf(call)),
  },
];
