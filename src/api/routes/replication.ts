import { rm } from 'node:fs/promises';
import { SpinifexError } from '../../base/errors.ts';
import type { REPLICATION } from '../../client/contract/replication.ts';
import {
  EPOCH_HEADER,
  encodeChange,
  encodeSnapshot,
  FRAMES_TYPE,
  HEAD_HEADER,
} from '../../operations/replication/wire.ts';
import type { CallTo, Handlers } from '../http/handler.ts';
import { json } from '../http/json-answer.ts';
import { type Call, collectionOf } from '../http/route.ts';
import { type Answer, textAnswer } from '../output/answer.ts';

const DEFAULT_SIZE = 10 * 1024 * 1024;

async function getChanges(call: CallTo<'getChanges'>): Promise<Answer> {
  const { parameters, services } = call;
  const { name } = await collectionOf(call);
  await services.writer.checkCapability(name, 'changeFeed');
  if (parameters.format !== 'spinifex') {
    throw new SpinifexError(
      'incompatible',
      'This is Spinifex, which OutbackCDX cannot follow. Run Spinifex on the secondary too',
    );
  }
  const { frames, epoch, head } = await services.writer.changes(name, {
    after: { sequence: parameters.since ?? 0, epoch: parameters.epoch },
    size: parameters.size ?? DEFAULT_SIZE,
    waitSeconds: parameters.wait ?? 0,
    version: parameters.version ?? 1,
  });
  return {
    type: FRAMES_TYPE,
    headers: { [EPOCH_HEADER]: epoch, [HEAD_HEADER]: String(head) },
    async write(body) {
      for (const frame of frames) {
        for (const piece of await encodeChange(frame)) body.out.append(piece);
        await body.flush();
      }
    },
  };
}

/** Sends the frames that `encode` makes of a new checkpoint. */
export async function checkpointAnswer(
  call: Call,
  encode: (folder: string) => AsyncIterable<Uint8Array[]>,
): Promise<Answer> {
  const { name } = await collectionOf(call);
  return {
    type: FRAMES_TYPE,
    async write(body) {
      const folder = await call.services.writer.checkpoint(name);
      try {
        for await (const pieces of encode(folder)) {
          for (const piece of pieces) body.out.append(piece);
          await body.flush();
        }
      } finally {
        await rm(folder, { recursive: true, force: true });
      }
    },
  };
}

export const REPLICATION_HANDLERS: Handlers<typeof REPLICATION> = {
  getChanges,

  getSnapshot: (call) => checkpointAnswer(call, encodeSnapshot),

  async getSequence(call) {
    const { name } = await collectionOf(call);
    const { sequence, epoch = '' } = await call.services.writer.position(name);
    return { ...textAnswer(String(sequence)), headers: { [EPOCH_HEADER]: epoch } };
  },

  async truncateReplication(call) {
    const { name } = await collectionOf(call);
    await call.services.writer.forgetHistory(name);
    return json({ success: true });
  },
};
