import { ByteWriter } from '../base/bytes/byte-writer.ts';
import { Aliases, readTarget } from '../collection/aliases.ts';
import { freshHistory } from '../collection/backends/local/change-log.ts';
import { extraField } from '../collection/fields.ts';
import { FileNames } from '../collection/file-names.ts';
import { applyBatches, applyHeading } from '../collection/ingest/batch-applier.ts';
import { type Format, metaWrite, readMeta } from '../collection/meta.ts';
import { CaptureScan } from '../collection/query/capture-scan.ts';
import { IncomingCapture } from '../formats/capture.ts';
import type { Canonicaliser } from '../formats/urlkey/canonicaliser.ts';
import { urlWithRequest } from '../formats/urlkey/request-key.ts';
import { boundedUrlKey, urlTimeKeyOf } from '../storage/captures/capture-key.ts';
import type { StoredCapture } from '../storage/captures/stored-capture.ts';
import { Batch } from '../storage/journal/batch.ts';
import { BatchBuilder } from '../storage/journal/batch-builder.ts';
import { type Key, type Store, slicesOf, successor, type Write } from '../storage/store.ts';
import type { Reporter } from './migration/migration.ts';

export interface Rekeyed {
  moved: number;
  /** Captures that keep their old key, since at index version 3 the new one has a capture in that second. */
  crowded: number;
  /** Aliases with a fuzzy key, whose URL is not known. */
  unsureAliases: number;
}

const [METHOD, REQUEST_BODY] = [extraField('method'), extraField('requestBody')];
const isFuzzy = (urlKey: string): boolean => urlKey.startsWith('fuzzy:');

/** Moves captures to the keys that other fuzzy rules give them. It can be stopped and run again. */
export async function rekeyStore(
  store: Store,
  format: Format,
  canonicaliser: Canonicaliser,
  reporter: Reporter,
): Promise<Rekeyed | undefined> {
  const { fuzzyRules } = canonicaliser;
  const origin = fuzzyRules.fingerprint;
  const unfinished = await readMeta(store, 'unfinished');
  if (!unfinished && format.fuzzyRules === origin) return undefined;
  const from = unfinished?.origin === origin ? (unfinished.progress as Key | undefined) : undefined;
  const mark = (progress: Key | undefined): Write => metaWrite('unfinished', { command: 'rekey', origin, progress });
  await store.write([mark(from)]);

  // A key that is not fuzzy may hold what the URL does not, so it is the better place to start from.
  const keyFor = (capture: StoredCapture): string =>
    isFuzzy(capture.urlKey)
      ? canonicaliser.keyOf(urlWithRequest(capture.url, METHOD.text(capture), REQUEST_BODY.text(capture)))
      : fuzzyRules.apply(capture.urlKey);
  const outcome = { moved: 0, crowded: 0, unsureAliases: 0 };
  const names = new FileNames(store);
  const withdrawn = await names.withdrawn();
  reporter.onPhase('Rekeying', await store.estimateCount('captures'), 0);
  for await (const captures of slicesOf(new CaptureScan(store, { from, bulk: true }))) {
    const moving = captures.filter((capture) => !withdrawn.has(capture.fileId) && keyFor(capture) !== capture.urlKey);
    await names.fill(moving);
    for (const capture of moving)
      outcome[(await move(store, format, capture, keyFor(capture))) ? 'moved' : 'crowded']++;
    if (captures.length > 0) await store.write([mark(successor(captures[captures.length - 1].key))]);
    reporter.onProgress(captures.length);
  }
  outcome.unsureAliases = await rekeyAliases(store, (urlKey) => (isFuzzy(urlKey) ? urlKey : fuzzyRules.apply(urlKey)));
  // Secondaries have the old keys, and must copy it afresh.
  const history = [
    freshHistory((await readMeta(store, 'applied')) ?? 0),
    metaWrite('source', undefined),
    metaWrite('sweep', undefined),
  ];
  await store.write([
    metaWrite('format', { ...format, fuzzyRules: origin }),
    ...history,
    metaWrite('unfinished', undefined),
  ]);
  await store.flush();
  return outcome;
}

const [builder, incoming, newKey] = [new BatchBuilder('add'), new IncomingCapture(), new ByteWriter()];

async function move(store: Store, { indexVersion }: Format, capture: StoredCapture, urlKey: string): Promise<boolean> {
  if (indexVersion === 3 && (await store.get('captures', urlTimeKeyOf(boundedUrlKey(urlKey), capture.timestamp))))
    return false;
  newKey.length = 0;
  newKey.text(urlKey);
  builder.capture(incoming.assign(capture.decode()), newKey);
  await applyBatches(store, indexVersion, [new Batch(builder.take())], [{ space: 'captures', key: capture.key }]);
  return true;
}

async function rekeyAliases(store: Store, keyFor: (urlKey: string) => string): Promise<number> {
  let unsure = 0;
  for await (const aliases of new Aliases(store).from('')) {
    for (const { alias, target } of aliases) {
      if (isFuzzy(alias) || isFuzzy(target)) unsure++;
      const [from, to] = [keyFor(alias), keyFor(target)];
      if (from === alias && to === target) continue;
      const isNeeded = from !== to && (await readTarget(store, to)) !== from;
      const changes = [{ from: alias, line: 0 }, ...(isNeeded ? [{ from, to, line: 0 }] : [])];
      await applyHeading(store, { aliases: changes });
    }
  }
  return unsure;
}
