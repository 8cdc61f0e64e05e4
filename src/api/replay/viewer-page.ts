import { type Answer, textAnswer } from '../output/answer.ts';

interface Viewing {
  readonly root: string;
  /** The path that replays with `id_`. */
  readonly archive: string;
  readonly timestamp: string;
  readonly url: string;
}

/** Has Webrecorder's wabac.js treat our raw replay as a remote archive, and shows the page that it rewrites. */
const SCRIPT = `
const { root, archive, timestamp, url } = JSON.parse(document.getElementById('viewing').textContent);
const name = archive.replace(/\\W/g, '-');
const archivePrefix = location.origin + archive + '/';
const workers = navigator.serviceWorker;
workers.onmessage = ({ data }) => {
  if (data.msg_type === 'collAdded') document.querySelector('iframe').src = root + '/w/' + name + '/' + timestamp + 'mp_/' + url;
};
await workers.register(root + '/sw.js', { scope: root + '/' });
(await workers.ready).active.postMessage({
  msg_type: 'addColl',
  name,
  type: 'live',
  file: { sourceUrl: 'proxy:' },
  extraConfig: { isLive: false, archivePrefix, baseUrl: location.href },
});`;

export function viewerPage(viewing: Viewing): Answer {
  const page = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Archived page</title>
<iframe title="Archived page" style="position:fixed;inset:0;width:100%;height:100%;border:0"></iframe>
<script id="viewing" type="application/json">${JSON.stringify(viewing).replaceAll('<', '\\u003c')}</script>
<script type="module">${SCRIPT}</script></html>`;
  return textAnswer(page, 'text/html; charset=utf-8');
}
