import { MessageChannel } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { SpinifexError } from '../../../src/base/errors.ts';
import { expose, remote } from '../../../src/base/threads/remote.ts';

test('a call gives its value or its error, and fails once the other end has gone', async () => {
  const { port1, port2 } = new MessageChannel();
  const refuse = async () => Promise.reject(new SpinifexError('gone', 'No'));
  expose({ double: async (number) => 2 * number, refuse, hang: () => new Promise(() => {}) }, port1);
  const other = remote(port2);
  expect(await other.double(21)).toBe(42);
  await expect(other.refuse()).rejects.toMatchObject({ code: 'gone', message: 'No' });
  const hanging = other.hang();
  port1.close();
  await expect(hanging).rejects.toMatchObject({ code: 'unavailable' });
  await expect(other.double(1)).rejects.toMatchObject({ code: 'unavailable' });
});
