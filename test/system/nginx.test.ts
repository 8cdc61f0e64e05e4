import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { blocksIn } from '../support/manual.ts';
import { freePort } from '../support/ports.js';
import { eventually, launch } from '../support/processes.ts';
import { scratchFolder } from '../support/scratch.ts';
import { startServer } from '../support/server.ts';

test('nginx serves a record for a signed URL, and refuses an altered or expired one', async () => {
  const [folder, port] = [scratchFolder(), await freePort()];
  const [[location], [settings]] = ['nginx', 'yaml'].map((language) => blocksIn('docs/access-control.md', language));
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${folder};`);
  const site = `server { listen 127.0.0.1:${port}; ${location.replace('/srv/warcs', resolve('sample'))} }`;
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid pid; events {} http { access_log off; ${temporary.join(' ')} ${site} }`,
  );
  launch('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
  });
  await eventually(() => fetch(`http://127.0.0.1:${port}/`));

  const config = join(folder, 'spinifex.yaml');
  writeFileSync(config, settings.replace('https://store.example', `http://127.0.0.1:${port}`).replace('3600', '2'));
  const server = await startServer(['--config', config], { env: { LINK_KEY: 'SECRET' } });
  await server.post('/c', readFileSync('sample/herbarium.cdx'));
  const [capture] = await server.json('/c?url=herbarium.example/plants&fl=link,range,url&output=jsondict&limit=1');
  const get = (url = capture.link, range = capture.range) => fetch(url, { headers: { range } });

  const record = await get();
  expect([record.status, String(gunzipSync(await record.arrayBuffer()))]).toEqual([
    206,
    expect.stringContaining(capture.url),
  ]);
  expect((await get(capture.link, 'bytes=0-')).status).toBe(403);
  expect((await get(capture.link.replace('expires=', 'expires=1'))).status).toBe(403);
  await sleep(3100);
  expect((await get()).status).toBe(410);
});
