import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { launch } from './processes.ts';
import { atEnd, scratchFolder } from './scratch.ts';

export const COMMAND = fileURLToPath(new URL('../../bin/spinifex.js', import.meta.url));

/** Runs the command to its end. */
export function spinifex(args, options = {}) {
  return launch(process.execPath, [COMMAND, ...args], options).ended;
}

/** Starts the built server on a free port, with one thread unless the flags ask for more. `wrap` is a command to put around it. */
export async function startServer(flags = [], { dir = scratchFolder(), wrap = [], ...options } = {}) {
  const [command, ...args] = [...wrap, process.execPath, COMMAND, '-p', '0', '-t', '1', '-d', dir, ...flags];
  const running = launch(command, args, options);
  const url = await new Promise((resolve, reject) => {
    running.child.stdout.on('data', () => {
      const [, announced] = / at (\S+)\n/.exec(running.output.stdout) ?? [];
      if (announced) resolve(announced);
    });
    running.ended.then(({ stderr }) => reject(new Error(`The server did not start: ${stderr}`)), reject);
  });
  const [, publicUrl] = /public listener is at (\S+)/.exec(running.output.stdout) ?? [];
  return { ...running, ...clientOf(url), dir, public: publicUrl && clientOf(publicUrl) };
}

/** Sends paths exactly as they are given, which `fetch` would tidy. */
export function clientOf(url) {
  const { port, pathname } = new URL(url);
  const agent = new Agent({ keepAlive: true, maxHeaderSize: 1 << 20 });
  atEnd(() => agent.destroy());

  const open = (method, path, headers = {}) =>
    request({ host: '127.0.0.1', port, method, path: pathname.replace(/\/$/, '') + path, headers, agent });

  async function send(method, path, body, headers = {}) {
    // A reset after the headers fails the reading of the body, and need not be reported twice.
    const [response] = await once(
      open(method, path, headers)
        .on('error', () => {})
        .end(body),
      'response',
    );
    const bytes = await buffer(response);
    const { statusCode: status, trailers } = response;
    return { status, headers: response.headers, trailers, bytes, text: bytes.toString() };
  }

  /** The text of an answer that must be a success. */
  async function ok(method, path, body, headers) {
    const { status, text } = await send(method, path, body, headers);
    if (status >= 300) throw new Error(`${method} ${path.slice(0, 200)} gave ${status}: ${text}`);
    return text;
  }

  const rows = async (path) => (await ok('GET', path)).split('\n').filter(Boolean);
  return {
    url,
    port: Number(port),
    open,
    send,
    rows,
    get: (path, headers) => ok('GET', path, undefined, headers),
    json: async (path, headers) => JSON.parse(await ok('GET', path, undefined, headers)),
    post: (path, body = '', headers) => ok('POST', path, Array.isArray(body) ? `${body.join('\n')}\n` : body, headers),
    postJson: (path, value, headers) => ok('POST', path, JSON.stringify(value), headers),
    dump: (collection, more = '') => rows(`/${collection}?urlkey=&matchType=range${more}`),
    /** A bare connection, on which a test can misbehave. */
    async socket(text) {
      const socket = connect(Number(port), '127.0.0.1').on('error', () => {});
      atEnd(() => socket.destroy());
      await once(socket, 'connect');
      socket.write(text);
      return socket;
    },
  };
}
