import type { IndexVersion } from '../collection/meta.ts';
import type { SignedFieldSettings } from '../collection/signed-field.ts';
import type { HttpSettings } from '../http/route.ts';
import type { RocksOptions } from '../store/rocksdb.ts';

/** Everything that a server is started with. It is plain data, so that each thread can be given a copy. */
export interface Settings extends HttpSettings, RocksOptions {
  readonly bind: string;
  readonly port: number;
  readonly inheritSocket: boolean;
  readonly publicListener: { readonly bind: string; readonly port: number; readonly accessPoint: string } | undefined;
  readonly signedFields: readonly SignedFieldSettings[];
  readonly dataDir: string;
  readonly threads: number;
  readonly indexVersion: IndexVersion;
  /** The YAML of the fuzzy rules. */
  readonly fuzzyRules: string | undefined;
}
