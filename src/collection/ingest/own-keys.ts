import { ByteWriter } from '../../base/bytes/byte-writer.ts';
import { sameBytes } from '../../base/bytes/words.ts';
import type { RecordReader } from '../../formats/outbackcdx/record.ts';
import type { Canonicaliser } from '../../formats/urlkey/canonicaliser.ts';
import { firstRow, type ReadableStore } from '../../storage/store.ts';
import { readTarget } from '../aliases.ts';

/** OutbackCDX follows no longer chain. */
const LONGEST_CHAIN = 32;

/** Puts a record's own key in the place of its stored one, if it was an alias that moved it. Other keys are kept. */
export type KeyRestorer = (record: RecordReader) => Promise<void> | undefined;

/** OutbackCDX stores an aliased capture under the alias's target. Without aliases there is nothing to restore. */
export async function keyRestorer(store: ReadableStore, canonicaliser: Canonicaliser): Promise<KeyRestorer> {
  if (!(await firstRow(store, 'aliases', {}))) return () => undefined;
  const own = new ByteWriter();
  async function restore({ urlKey }: RecordReader, ownKey: string): Promise<void> {
    const stored = urlKey.toString();
    let at: string | undefined = ownKey;
    for (let steps = 0; at !== undefined && at !== stored && steps < LONGEST_CHAIN; steps++)
      at = await readTarget(store, at);
    if (at !== stored) return;
    urlKey.length = 0;
    urlKey.text(ownKey);
  }
  return (record) => {
    const { urlKey, capture } = record;
    own.length = 0;
    canonicaliser.writeKey(capture.bytes, capture.url.start, capture.url.end, own);
    const isOwn = own.length === urlKey.length && sameBytes(own.view, 0, urlKey.view, 0, own.length);
    return isOwn ? undefined : restore(record, own.toString());
  };
}
