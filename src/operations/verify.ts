import { ByteWriter } from '../base/bytes/byte-writer.ts';
import { messageOf, quote } from '../base/errors.ts';
import { recordsOf } from '../collection/access/records.ts';
import { Aliases } from '../collection/aliases.ts';
import { FileNames } from '../collection/file-names.ts';
import { IncomingCapture } from '../formats/capture.ts';
import { RuleBook } from '../formats/rules/rule-book.ts';
import { boundedUrlKey, parseUrlTimeKey } from '../storage/captures/capture-key.ts';
import { writeOffsetOrHash, writeValue } from '../storage/captures/capture-value.ts';
import { StoredCapture } from '../storage/captures/stored-capture.ts';
import { keyOf, type Row, readThrough, SPACES, type Store, slicesOf } from '../storage/store.ts';
import type { Reporter } from './migration/migration.ts';

export interface Findings {
  captures: number;
  aliases: number;
  rules: number;
}

/** Reads every record, and so every block's checksum. A record that is wrong is reported; a block that is, thrown. */
export async function verifyStore(
  store: Store,
  isInPlace: boolean,
  reporter: Reporter,
  onProblem: (problem: string) => void,
): Promise<Findings> {
  const findings = { captures: 0, aliases: 0, rules: 0 };
  const names = new FileNames(store);
  reporter.onPhase('Verifying', await store.estimateCount('captures'), 0);
  for await (const rows of slicesOf(store.scan('captures', { bulk: true }))) {
    for (const row of rows) {
      const problem = await checkCapture(row, names).catch(messageOf);
      if (problem) onProblem(`the capture at ${quote(keyOf(row).split('\0')[0])}: ${problem}`);
    }
    findings.captures += rows.length;
    reporter.onProgress(rows.length);
  }
  const aliases = new Aliases(store);
  for await (const slice of aliases.from('')) {
    for (const { alias, target } of slice) {
      if (!isInPlace && !(await aliases.leadsBack(alias, target)))
        onProblem(`the alias ${quote(alias)} is not listed under its target`);
    }
    findings.aliases += slice.length;
  }
  const { policies } = new RuleBook();
  for await (const slice of recordsOf(store, 'p')) for (const policy of slice) policies.set(policy.id, policy);
  for await (const rules of recordsOf(store, 'r')) {
    for (const { id, policyId } of rules) if (!policies.has(policyId ?? -1)) onProblem(`rule ${id} has no policy`);
    findings.rules += rules.length;
  }
  if (!isInPlace) await readThrough(store, SPACES.slice(1));
  return findings;
}

const [incoming, urlKey, encoded] = [new IncomingCapture(), new ByteWriter(), new ByteWriter()];

/** A sound capture, once decoded, encodes to the same bytes again. */
async function checkCapture(row: Row, names: FileNames): Promise<string | undefined> {
  const capture = new StoredCapture(row);
  await names.fill([capture]);
  if (!/^[!-~]+$/.test(capture.urlKey) || parseUrlTimeKey(keyOf(row)).urlKey !== boundedUrlKey(capture.urlKey))
    return 'its key is malformed';
  urlKey.length = encoded.length = 0;
  urlKey.text(capture.urlKey);
  incoming.assign(capture.decode());
  writeOffsetOrHash(incoming, encoded);
  writeValue(incoming, urlKey, encoded);
  const stored = row.bytes.subarray(Math.max(row.end - encoded.length, row.keyStart), row.end);
  return stored.equals(encoded.bytes.subarray(0, encoded.length)) ? undefined : 'its fields do not decode';
}
