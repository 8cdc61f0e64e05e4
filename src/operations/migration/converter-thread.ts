// The entry point of the thread that reads and encodes OutbackCDX's captures while another stores them.

import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { messageOf, quote, SpinifexError } from '../../base/errors.ts';
import { expose } from '../../base/threads/remote.ts';
import { keyRestorer } from '../../collection/ingest/own-keys.ts';
import { RecordReader } from '../../formats/outbackcdx/record.ts';
import { Canonicaliser } from '../../formats/urlkey/canonicaliser.ts';
import { FuzzyRules } from '../../formats/urlkey/fuzzy-rules.ts';
import { InPlaceStore } from '../../storage/in-place/in-place-store.ts';
import { Batch } from '../../storage/journal/batch.ts';
import { BATCH_SIZE, BatchBuilder } from '../../storage/journal/batch-builder.ts';
import { type Key, keyOf, MAX_KEY_LENGTH, type Row, slicesOf, successor } from '../../storage/store.ts';
import { type Tally, tallyBatch } from './tally.ts';

export interface ConverterData {
  readonly folder: string;
  readonly maxOpenFiles: number;
  /** The YAML. */
  readonly fuzzyRules: string | undefined;
}

export interface Converted {
  readonly batch: Uint8Array;
  readonly tally: Tally;
  /** Whether any was written at index version 4 or 5. */
  readonly isLocated: boolean;
  /** The key of OutbackCDX's to go on from, unless this is the end. */
  readonly next: Key | undefined;
}

export interface Converter {
  convert(from: Key | undefined): Promise<Converted>;
  close(): Promise<void>;
}

const { folder, maxOpenFiles, fuzzyRules } = workerData as ConverterData;
const source = await InPlaceStore.open(folder, maxOpenFiles);
const restoreKey = await keyRestorer(source, new Canonicaliser(FuzzyRules.parse(fuzzyRules)));
const record = new RecordReader();
const builder = new BatchBuilder('add');

function read(row: Row): boolean {
  try {
    return record.read(row);
  } catch (cause) {
    throw new SpinifexError('corrupt', `At the key ${quote(keyOf(row))}: ${messageOf(cause)}`);
  }
}

const converter: Converter = {
  async convert(from) {
    let next: Key | undefined;
    let isLocated = false;
    for await (const rows of slicesOf(source.database.scan('default', { from, bulk: true }))) {
      for (const row of rows) {
        if (!read(row)) continue;
        const restoring = restoreKey(record);
        if (restoring) await restoring;
        isLocated ||= record.isLocated;
        for (const name of record.extraNames) builder.extraField(name);
        builder.capture(record.capture, record.urlKey);
      }
      // A scan cannot start from a very long key.
      const last = builder.size > BATCH_SIZE && rows.length > 0 ? keyOf(rows[rows.length - 1]) : '';
      next = last && last.length < MAX_KEY_LENGTH ? successor(last) : undefined;
      if (next) break;
    }
    const batch = builder.take();
    return { batch, tally: tallyBatch(new Batch(batch)), isLocated, next };
  },
  close: () => source.close(),
};
expose(converter, parentPort as MessagePort);
