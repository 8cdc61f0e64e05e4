import { checkLoadSize, type LoadOptions, type LoadReport, load } from '../../collection/ingest/load.ts';
import { chunksOf } from '../http/request-body.ts';
import { type Call, type Route, writableCollection } from '../http/route.ts';
import { type Answer, TEXT, textAnswer } from '../output/answer.ts';

async function loadBody(
  { services, request, path, parameters, pace }: Call,
  action: LoadOptions['action'],
): Promise<Answer> {
  const { canonicaliser, directory, settings, writer } = services;
  checkLoadSize(Number(request.headers['content-length'] ?? 0), settings.maxLoadSize);
  const options: LoadOptions = {
    action,
    skipBadLines: parameters.choice('badLines', ['error', 'skip']) === 'skip',
    keepKeys: action === 'delete' && parameters.flag('recanonicalize') === false,
    canonicaliser,
    spoolFolder: directory.spool,
    maxSize: settings.maxLoadSize,
    pace,
  };
  const report = await load(chunksOf(request), options, (change) => writer.commit(path.collection, change));
  services.metrics.loaded(path.collection, action, report);
  return textAnswer(`${action === 'add' ? 'Added' : 'Deleted'} ${report.records} records\n${describeSkipped(report)}`);
}

function describeSkipped({ skipped, problems }: LoadReport): string {
  if (skipped === 0) return '';
  const heading = `Skipped ${skipped} bad line${skipped === 1 ? '' : 's'}`;
  const lines = problems.map(({ line, problem }) => `  line ${line}: ${problem}\n`);
  return `${heading}${skipped > problems.length ? `, the first ${problems.length} being` : ''}:\n${lines.join('')}`;
}

const EXAMPLE_LINE = '- 20240301120000 https://herbarium.example/news text/html 200 - - - 1043 0 news.warc.gz\n';

export const LOADING_ROUTES: readonly Route[] = [
  {
    method: 'POST',
    url: '/:collection',
    summary: 'Load captures and aliases',
    role: 'index_edit',
    parameters: 'badLines',
    example: { body: EXAMPLE_LINE },
    produces: TEXT,
    async answer(call) {
      await call.services.catalogue.checkWritable(call.path.collection);
      return loadBody(call, 'add');
    },
  },
  {
    method: 'POST',
    url: '/:collection/delete',
    summary: 'Delete captures and aliases',
    role: 'index_edit',
    destroys: 'all that the lines of its body name',
    parameters: 'badLines recanonicalize',
    example: { body: EXAMPLE_LINE },
    produces: TEXT,
    async answer(call) {
      await writableCollection(call);
      return loadBody(call, 'delete');
    },
  },
];
