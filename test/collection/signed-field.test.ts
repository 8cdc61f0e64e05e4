import { createHmac } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { line } from '../support/lines.ts';
import { scratchFolder } from '../support/scratch.ts';
import { spinifex, startServer } from '../support/server.ts';

const braced = (name) => `$\u007b${name}}`;

test('keys come from a settings file and from the environment, and every variable is filled in', async () => {
  const config = join(scratchFolder(), 'settings.yaml');
  const times = '$now|$expires|$now_hex|$expires_iso8601|$dollar';
  const fields = [
    {
      name: 'signed',
      algorithm: 'hmacSHA512/256',
      message: `${braced('filename')}x$CRLF$http_range`,
      field: '$hmac_hex',
      key: 'env:KEY',
      seconds: 0,
    },
    ['url', 'SHA-1', '$secret_value', times, '-dash', 60],
  ];
  writeFileSync(config, JSON.stringify({ 'hmac-field': fields }));
  const server = await startServer(['--config', config], { env: { KEY: 'hush' } });
  await server.post('/c', line());
  const [{ signed, url }] = await server.json('/c?url=a.test&output=jsondict&fl=signed,url');
  expect(signed).toBe(createHmac('sha512-256', 'hush').update('a.warc.gzx\r\nbytes=5-104').digest('hex'));
  const now = Number.parseInt(url, 10);
  expect(url).toBe(
    `${now}|${now + 60}|${now.toString(16)}|${new Date((now + 60) * 1000).toISOString().replace('.000', '')}|$`,
  );
});

test.each([
  [['HmacNone', 'm', 'f', 'hush', '0'], /algorithm/],
  [['MD5', '$nope', 'f', 'hush', '0'], /message cannot use \$nope/],
  [['MD5', '$hmac_hex', 'f', 'hush', '0'], /message cannot use \$hmac_hex/],
  [['MD5', 'm', '$secret_key', 'hush', '0'], /field cannot use \$secret_key/],
  [['MD5', 'm', 'f', '0', 'hush'], /seconds/],
  [['MD5', 'm', 'hush', '0'], /Too few values/],
  [['MD5', 'm', 'f', 'env:UNSET', '0'], /UNSET is not set/],
])('%j stops the start, without showing the key', async (values, message) => {
  const { code, stderr } = await spinifex(['-p', '0', '-d', scratchFolder(), '--hmac-field', 'signed', ...values]);
  expect([code, stderr, stderr.includes('hush')]).toEqual([1, expect.stringMatching(message), false]);
});
