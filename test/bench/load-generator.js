// Node's own HTTP client would take most of a core. This one writes ready-made requests, and only finds answers' ends.
import { connect } from 'node:net';

/** Keeps connections busy until `until` resolves. Gives the requests a second, and the 99th percentile in ms. */
export async function hammer(url, requests, until, connections = 16) {
  const { hostname, port, pathname } = new URL(url);
  const wire = requests.map((request) => {
    const { path, body } = typeof request === 'string' ? { path: request } : request;
    const head = `${body ? 'POST' : 'GET'} ${pathname}${path} HTTP/1.1\r\nHost: ${hostname}\r\n`;
    return Buffer.from(body ? `${head}Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}` : `${head}\r\n`);
  });
  const times = [];
  let next = 0;
  let running = true;
  const stopped = until.finally(() => {
    running = false;
  });

  const converse = () =>
    new Promise((resolve, reject) => {
      const socket = connect({ host: hostname, port, noDelay: true }, ask).on('error', reject).on('close', resolve);
      let answer = {};
      function ask() {
        answer = { began: performance.now(), head: '', tail: '' };
        socket.write(wire[next++ % wire.length]);
      }
      socket.on('data', (chunk) => {
        if (!hasEnded(answer, chunk)) return;
        times.push(performance.now() - answer.began);
        if (!answer.head.startsWith('HTTP/1.1 200')) reject(new Error(`${url} answered ${answer.head}`));
        if (running && !/connection: close/i.test(answer.head)) ask();
        else socket.destroy();
      });
    });

  const began = performance.now();
  const clients = Array.from({ length: connections }, async () => {
    while (running) await converse();
  });
  await Promise.all([stopped, ...clients]);
  const rate = times.length / ((performance.now() - began) / 1000);
  return { rate, p99: Float64Array.from(times).sort()[Math.floor(times.length * 0.99)] };
}

function hasEnded(answer, chunk) {
  if (answer.left === undefined) {
    answer.head += chunk.toString('latin1', 0, 1024);
    const headEnd = answer.head.indexOf('\r\n\r\n');
    if (headEnd < 0) return false;
    const received = answer.head.length - Math.min(chunk.length, 1024) + chunk.length;
    answer.left = Number(/content-length: (\d+)/i.exec(answer.head)?.[1] ?? Infinity) + headEnd + 4 - received;
  } else answer.left -= chunk.length;
  if (answer.left < Infinity) return answer.left <= 0;
  answer.tail = (answer.tail + chunk.toString('latin1', Math.max(chunk.length - 7, 0))).slice(-7);
  return answer.tail === '\r\n0\r\n\r\n';
}
