import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { estimateCaptures } from '../../collection/reports/count.ts';
import { type Answer, jsonAnswer } from '../../dialects/answer.ts';
import { badParameter, noticeFullDisk, quote, SpinifexError } from '../../errors.ts';
import { moveFolder } from '../../journal/durable-files.ts';
import { readOnlyRefusal } from '../../outbackcdx/in-place-store.ts';
import { type Call, collectionOf, type Route, writableCollection } from '../route.ts';

async function checkpoint(call: Call): Promise<Answer> {
  const { settings, writer } = call.services;
  const { name: collection } = await collectionOf(call);
  await writer.position(collection);
  if (!settings.checkpointDir)
    throw new SpinifexError('unsupported', 'To make checkpoints, start the server with --checkpoint-dir');
  const name = call.parameters.text('name') ?? `cp-${Date.now()}`;
  if (!/^\w[\w.-]{0,199}$/.test(name))
    throw badParameter('name', 'use up to 200 letters, digits, _, and after the first also . and -');
  const path = join(settings.checkpointDir, name, collection);
  const taken = new SpinifexError('incompatible', `Checkpoint ${name} has this collection already`);
  if (existsSync(path)) throw taken;
  const folder = await writer.checkpoint(collection);
  try {
    await moveFolder(folder, path);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw existsSync(path) ? taken : noticeFullDisk(error);
  }
  return jsonAnswer({ collection, name, path });
}

export const UPKEEP_ROUTES: readonly Route[] = [
  {
    method: 'GET',
    url: '/:collection/stats',
    summary: "Count a collection's captures, and read the store's statistics",
    role: 'anyone',
    parameters: 'property',
    example: { query: 'property=rocksdb.total-sst-files-size' },
    async answer({ services, path, parameters, pace }) {
      const collection = await services.catalogue.get(path.collection);
      const names = parameters.all('property').flatMap((list) => list.split(',').filter(Boolean));
      const properties = names.map((name) => {
        const value = collection.store.property(name);
        if (value === undefined) throw badParameter('property', `the store has none named ${quote(name)}`);
        return [name, value];
      });
      return jsonAnswer({
        estimatedRecordCount: await estimateCaptures(collection, pace),
        ...Object.fromEntries(properties),
      });
    },
  },
  {
    method: 'POST',
    url: '/:collection/compact',
    summary: 'Start rewriting a collection to take the least room',
    role: 'index_edit',
    async answer({ services, path }) {
      const { name } = await services.catalogue.get(path.collection);
      return jsonAnswer({ success: await services.writer.compact(name) });
    },
  },
  {
    method: 'POST',
    url: '/:collection/upgrade',
    summary: 'Do nothing, as every record is in the newest form already',
    role: 'index_edit',
    async answer(call) {
      if ((await collectionOf(call)).format.isInPlace) throw readOnlyRefusal();
      return jsonAnswer({ success: true });
    },
  },
  {
    method: 'POST',
    url: '/:collection/checkpoint',
    summary: 'Make a backup that can be served as it is',
    role: 'index_edit',
    parameters: 'name',
    example: { query: 'name=nightly' },
    answer: checkpoint,
  },
  {
    method: 'DELETE',
    url: '/:collection',
    summary: 'Drop a collection, with its aliases and rules',
    role: 'index_edit',
    parameters: 'confirm',
    example: { query: 'confirm=demo' },
    async answer(call) {
      const { name } = await writableCollection(call);
      if (call.parameters.text('confirm') !== name)
        throw badParameter('confirm', `to drop the collection, it must be ${name}`);
      await call.services.writer.drop(name);
      return jsonAnswer({ success: true });
    },
  },
];
