import { badParameter, SpinifexError } from '../../base/errors.ts';
import { parseBound } from '../../base/timestamp.ts';
import { decodeComponent } from '../http/parameters.ts';
import { type Call, collectionOf, type Route, searchOf } from '../http/route.ts';
import { type Answer, TEXT, textAnswer } from '../output/answer.ts';
import { type MementoSite, timeGateAnswer, timeMapAnswer } from '../replay/memento.ts';
import { replayAnswer } from '../replay/replay.ts';
import { viewerPage } from '../replay/viewer-page.ts';

const SCRIPT = 'text/javascript; charset=utf-8';

function collectionPath({ services, path, accessPoint, isPublic }: Call): string {
  const point = accessPoint === undefined || (isPublic && !path.point) ? '' : `/ap/${encodeURIComponent(accessPoint)}`;
  return `${services.settings.contextPath}/${path.collection}${point}`;
}

export function siteOf(call: Call): MementoSite {
  const { headers } = call.request;
  const host = /^[\w.:[\]-]+$/.test(headers.host ?? '') ? headers.host : 'localhost';
  const base = `${headers['x-forwarded-proto'] === 'https' ? 'https' : 'http'}://${host}${collectionPath(call)}`;
  const { replayUrl = `${base}/{timestamp}id_/{url}` } = call.services.settings;
  const template = replayUrl.includes('{url}') ? replayUrl : `${replayUrl.replace(/\/$/, '')}/{timestamp}/{url}`;
  const own = { collection: call.path.collection, point: encodeURIComponent(call.accessPoint ?? '') };
  return {
    base,
    mementoUrl: (timestamp, url) =>
      template.replace(/\{(collection|point|timestamp|url)\}/g, (_, name: 'url') => ({ ...own, timestamp, url })[name]),
  };
}

/** Proxies merge the slashes after a scheme, and some clients escape the whole URL. */
function archivedUrl({ rest }: Call): string {
  if (!rest) throw badParameter('url', 'the path must end in one');
  return (/^https?%3a/i.test(rest) ? decodeComponent(rest.replaceAll('+', '%2B')) : rest).replace(
    /^(https?:)\/(?!\/)/i,
    '$1//',
  );
}

/** Pages that a service worker replays run on its origin, so it is kept to the public listener if there is one. */
function serviceWorkerOf({ services: { settings }, isPublic }: Call): string {
  if (!settings.serviceWorker)
    throw new SpinifexError(
      'unsupported',
      'To replay pages in a browser, start with --service-worker. Or put id_ after the timestamp',
    );
  if (settings.publicListener && !isPublic)
    throw new SpinifexError('not-found', 'Pages are replayed on the public port');
  return settings.serviceWorker;
}

async function replay(call: Call): Promise<Answer> {
  const { warcBaseUrl, contextPath } = call.services.settings;
  const [timestamp, raw] = call.path.timestamp.split(/(id_)/);
  await collectionOf(call);
  if (!warcBaseUrl) throw new SpinifexError('unsupported', 'To replay captures, start with --warc-base-url');
  if (call.request.headers['service-worker'])
    throw new SpinifexError('forbidden', 'An archived script cannot be a service worker');
  const url = archivedUrl(call);
  if (raw)
    return replayAnswer(await searchOf(call), siteOf(call), warcBaseUrl, url, parseBound(timestamp, 'end') as number);
  serviceWorkerOf(call);
  return viewerPage({ root: contextPath, archive: collectionPath(call), timestamp, url });
}

export const REPLAY_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    url: '/:collection/timemap/link/*',
    summary: "List a URL's mementos",
    role: 'anyone',
    exposure: 'filtered',
    endsInUrl: true,
    example: { rest: 'https://herbarium.example/' },
    produces: 'application/link-format',
    answer: async (call) => timeMapAnswer(await searchOf(call), siteOf(call), archivedUrl(call)),
  },
  {
    method: 'GET',
    url: '/:collection/timegate/*',
    summary: 'Redirect to the memento nearest to Accept-Datetime',
    role: 'anyone',
    exposure: 'filtered',
    endsInUrl: true,
    example: { rest: 'https://herbarium.example/' },
    produces: TEXT,
    answer: async (call) =>
      timeGateAnswer(
        await searchOf(call),
        siteOf(call),
        archivedUrl(call),
        call.request.headers['accept-datetime'] as string | undefined,
      ),
  },
  {
    method: 'GET',
    url: '/:collection/:timestamp(^\\d+(?:id_)?$)/*',
    summary:
      'Replay the closest capture: as it was archived if the timestamp ends in id_, or else through the service worker',
    role: 'anyone',
    exposure: 'filtered',
    endsInUrl: true,
    example: { rest: 'https://herbarium.example/' },
    produces: '*/*',
    answer: replay,
  },
  {
    method: 'GET',
    url: '/sw.js',
    summary: 'Get the service worker that replays pages',
    role: 'anyone',
    exposure: 'harmless',
    produces: SCRIPT,
    answer: async (call) => textAnswer(serviceWorkerOf(call), SCRIPT),
  },
];
