import { rm } from 'node:fs/promises';
import { SpinifexError } from '../../base/errors.ts';
import {
  EPOCH_HEADER,
  encodeChange,
  encodeSnapshot,
  FRAMES_TYPE,
  HEAD_HEADER,
} from '../../operations/replication/wire.ts';
import { type Call, collectionOf, type Route } from '../http/route.ts';
import { type Answer, jsonAnswer, TEXT, textAnswer } from '../output/answer.ts';

const DEFAULT_SIZE = 10 * 1024 * 1024;
const LARGEST_SIZE = 64 * 1024 * 1024;
const LONGEST_WAIT = 60;

async function changes(call: Call): Promise<Answer> {
  const { parameters, services } = call;
  const { name } = await collectionOf(call);
  await services.writer.checkCapability(name, 'changeFeed');
  if (parameters.text('format') !== 'spinifex') {
    throw new SpinifexError(
      'incompatible',
      'This is Spinifex, which OutbackCDX cannot follow. Run Spinifex on the secondary too',
    );
  }
  const { frames, epoch, head } = await services.writer.changes(name, {
    after: { sequence: parameters.integer('since', 0) ?? 0, epoch: parameters.text('epoch') },
    size: Math.min(parameters.integer('size', 1) ?? DEFAULT_SIZE, LARGEST_SIZE),
    waitSeconds: Math.min(parameters.integer('wait', 0) ?? 0, LONGEST_WAIT),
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

// Changes and snapshots hold private comments and the history of the rules.
export const REPLICATION_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    url: '/:collection/sequence',
    summary: 'Get the number of the latest change that is in force',
    role: 'anyone',
    produces: TEXT,
    async answer(call) {
      const { sequence, epoch = '' } = await call.services.writer.position((await collectionOf(call)).name);
      return { ...textAnswer(String(sequence)), headers: { [EPOCH_HEADER]: epoch } };
    },
  },
  {
    method: 'GET',
    url: '/:collection/changes',
    summary: 'Get the changes after a position, for a secondary',
    role: 'rules_edit',
    parameters: 'format changes:since epoch size wait',
    example: { query: 'format=spinifex&since=0&epoch=x' },
    produces: FRAMES_TYPE,
    answer: changes,
  },
  {
    method: 'GET',
    url: '/:collection/snapshot',
    summary: 'Get a whole collection, for a secondary',
    role: 'rules_edit',
    produces: FRAMES_TYPE,
    answer: (call) => checkpointAnswer(call, encodeSnapshot),
  },
  {
    method: 'POST',
    url: '/:collection/truncate_replication',
    summary: 'Forget the history that secondaries read',
    role: 'index_edit',
    destroys: 'all of the history',
    async answer(call) {
      await call.services.writer.forgetHistory((await collectionOf(call)).name);
      return jsonAnswer({ success: true });
    },
  },
];
