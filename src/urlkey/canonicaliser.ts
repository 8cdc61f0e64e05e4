import type { ByteWriter } from '../codec/byte-writer.ts';
import { escapeAll } from './escapes.ts';
import { FuzzyRules } from './fuzzy-rules.ts';
import { surtOf } from './surt.ts';

const WRAPPED_URL = /^([^/]+):(https?:\/\/[^\n\r\u0085\u2028\u2029]*)$/i;

export class Canonicaliser {
  readonly fuzzyRules: FuzzyRules;

  constructor(fuzzyRules: FuzzyRules = FuzzyRules.NONE) {
    this.fuzzyRules = fuzzyRules;
  }

  keyOf(url: string): string {
    const wrapped = WRAPPED_URL.exec(url);
    const prefix = wrapped?.[1].toLowerCase();
    const key = wrapped
      ? `${prefix === 'urn:transclusions' ? 'youtube-dl' : prefix}:${surtOf(wrapped[2])}`
      : surtOf(url);
    return key.replace(/[^!-~\u0080-\uffff]/g, escapeAll);
  }

  writeKey(url: Buffer, start: number, end: number, out: ByteWriter): void {
    out.text(this.keyOf(url.toString('utf8', start, end)));
  }
}
