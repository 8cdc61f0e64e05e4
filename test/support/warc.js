// Makes WARC files, and the index lines that describe them.
import { createHash } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import { gzipSync } from 'node:zlib';

export function digestOf(payload) {
  const bits = BigInt(`0x${createHash('sha1').update(payload).digest('hex')}`);
  return Array.from(
    bits.toString(32).padStart(32, '0'),
    (digit) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'[Number.parseInt(digit, 32)],
  ).join('');
}

const isoDate = (timestamp) => timestamp.replace(/(....)(..)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:$6Z');
const headerLines = (headers) =>
  Object.entries(headers)
    .map(([name, value]) => `${name}: ${value}\r\n`)
    .join('');

export function warcRecord(headers, block) {
  const hash = createHash('md5').update(JSON.stringify(headers)).digest('hex');
  const id = `<urn:uuid:${hash.replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')}>`;
  const all = { 'WARC-Record-ID': id, ...headers, 'Content-Length': Buffer.byteLength(block) };
  return Buffer.concat([`WARC/1.0\r\n${headerLines(all)}\r\n`, block, '\r\n\r\n'].map((part) => Buffer.from(part)));
}

/** A response, or a revisit of the capture in `revisits`. */
export function captureRecord({ url, timestamp, mime = 'text/html', status = 200, headers = {}, body = '', revisits }) {
  const http = {
    'Content-Type': mime,
    ...(!headers['Transfer-Encoding'] && { 'Content-Length': Buffer.byteLength(body) }),
    ...headers,
  };
  const head = Buffer.from(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headerLines(http)}\r\n`);
  const common = {
    'WARC-Type': revisits ? 'revisit' : 'response',
    'WARC-Target-URI': url,
    'WARC-Date': isoDate(timestamp),
    'WARC-Payload-Digest': `sha1:${digestOf(body)}`,
    'Content-Type': 'application/http; msgtype=response',
  };
  if (!revisits) return warcRecord(common, Buffer.concat([head, Buffer.from(body)]));
  const reference = {
    'WARC-Profile': 'http://netpreserve.org/warc/1.0/revisit/identical-payload-digest',
    'WARC-Refers-To-Target-URI': revisits.url,
    'WARC-Refers-To-Date': isoDate(revisits.timestamp),
  };
  return warcRecord({ ...common, ...reference }, head);
}

export function warcOf(filename, captures) {
  const members = captures.map((capture) => gzipSync(captureRecord(capture)));
  let offset = 0;
  const lines = captures.map(
    ({ url, timestamp, mime = 'text/html', status = 200, headers, body = '', revisits }, index) => {
      const { length } = members[index];
      const described = [
        timestamp,
        url,
        revisits ? 'warc/revisit' : mime,
        status,
        digestOf(body),
        headers?.Location ?? '-',
      ];
      offset += length;
      return ['-', ...described, '-', length, offset - length, filename].join(' ');
    },
  );
  return { bytes: Buffer.concat(members), lines };
}
