import { execFile } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { COMMAND } from './own-server.js';
import { call } from './trials.js';

/** A first backup, a second after one more WARC's lines, a restore, and a repair of what that made. */
export async function backup({ collection, archive, folder, server, cluster, report }) {
  if (!server || cluster) return;
  const backups = join(folder, 'backups');
  const megabytes = () =>
    readdirSync(backups, { recursive: true })
      .map((name) => statSync(join(backups, name)))
      .reduce((total, stats) => total + (stats.isFile() ? stats.size / 1e6 : 0), 0);
  async function timed(name, ...args) {
    const began = performance.now();
    await promisify(execFile)(process.execPath, [COMMAND, ...args]);
    report(`${name}, s`, (performance.now() - began) / 1000);
  }
  await timed('first backup', 'backup', server.url, backups);
  const first = megabytes();
  report('first backup, MB', first);
  await call(collection, archive.file(0).toString().replaceAll('.warc.gz', '-again.warc.gz'));
  await timed('second backup', 'backup', server.url, backups);
  report('second backup, after 10,000 more captures, MB', megabytes() - first);
  await timed('restore', 'restore', backups, join(folder, 'restored'));
  await timed('repair', 'repair', join(folder, 'restored'), join(folder, 'repaired'));
}
