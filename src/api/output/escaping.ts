import type { ByteWriter } from '../../base/bytes/byte-writer.ts';
import { percentEscape } from '../../base/bytes/utf8.ts';

/** How a format keeps text from being taken for its own syntax. */
export class Escaping {
  readonly escape: (text: string) => string;
  /** Marks the bytes that may need escaping. */
  readonly #suspect: Uint8Array;
  /** Whether printable ASCII is always safe, as URL keys then are. */
  readonly sparesAscii: boolean;

  constructor(syntax: string, escapeText: (text: string) => string) {
    this.escape = escapeText;
    this.sparesAscii = syntax === '';
    this.#suspect = Uint8Array.from({ length: 256 }, (_, byte) =>
      Number(byte <= 0x20 || byte >= 0x7f || syntax.includes(String.fromCharCode(byte))),
    );
  }

  /** Escapes what was written from `start` on. */
  escapeFrom(out: ByteWriter, start: number): void {
    const { bytes, length } = out;
    let at = start;
    while (at < length && !this.#suspect[bytes[at]]) at++;
    if (at === length) return;
    const text = out.toString(at);
    out.length = at;
    out.text(this.escape(text));
  }
}

export function percentEscapes(text: string): string {
  return Array.from(Buffer.from(text), percentEscape).join('');
}

/** Clients split lines at spaces, and some at any of Unicode's line ends. */
export const IN_COLUMN = new Escaping('', (text) => text.replace(/[\p{Cc} \u2028\u2029]/gu, percentEscapes));

export const IN_JSON = new Escaping('"\\', (text) => JSON.stringify(text).slice(1, -1));

const ENTITIES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** XML 1.0 cannot hold control characters in any form, so they are percent-encoded. */
export const IN_XML = new Escaping('&<>', (text) =>
  text.replace(/[&<>\p{Cc}\ufffe\uffff]/gu, (character) => ENTITIES[character] ?? percentEscapes(character)),
);
