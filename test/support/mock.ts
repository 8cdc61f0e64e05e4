import { once } from 'node:events';
import { createServer } from 'node:http';
import { atEnd } from './scratch.ts';

/** Serves on a free port of loopback until the test file ends, and gives the address. */
export async function mockServer(answer) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  atEnd(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
