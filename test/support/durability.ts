// Loads that can be told apart afterwards, for tests that break the server while they arrive.
import { expect } from 'vitest';
import { pages } from './lines.ts';

export class Loads {
  sent = [];

  /** Resolves to the status, or to 0 if the connection broke. */
  async send(server, size) {
    const load = { host: `load${this.sent.length}.test`, size, status: 0 };
    this.sent.push(load);
    const body = pages(size, load.host, { file: `${load.host}.warc.gz` }).join('\n');
    load.status = await server.send('POST', '/c', body).then(
      ({ status }) => status,
      () => 0,
    );
    return load.status;
  }

  /** Every acknowledged load must be whole, and every other whole or absent. */
  async check(server) {
    const counts = new Map();
    for (const name of await server.dump('c', '&fl=filename')) counts.set(name, (counts.get(name) ?? 0) + 1);
    for (const { host, size, status } of this.sent) {
      expect(status === 200 ? [size] : [0, size], `${host}, answered ${status}`).toContain(
        counts.get(`${host}.warc.gz`) ?? 0,
      );
    }
  }
}
