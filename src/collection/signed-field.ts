// A field that is computed with a secret key, such as a link that a storage server honours for a while.
import { createHash, createHmac, getHashes } from 'node:crypto';
import { quote, SpinifexError } from '../base/errors.ts';
import type { StoredCapture } from '../storage/captures/stored-capture.ts';
import { extraField, type Field, RANGE, STANDARD_FIELDS } from './fields.ts';

export interface SignedFieldSettings {
  readonly name: string;
  /** As Java names it: `HmacSHA256`, `SHA-1` and so on. */
  readonly algorithm: string;
  readonly message: string;
  readonly field: string;
  readonly key: string;
  readonly seconds: number;
}

interface Signing {
  readonly capture: StoredCapture;
  /** Seconds since 1970. */
  readonly now: number;
  readonly signature: Buffer;
}

type Variable = (signing: Signing) => string;
type Variables = Readonly<Record<string, Variable>>;

const base64 = ({ signature }: Signing): string => signature.toString('base64').replaceAll('=', '');
const SIGNATURE: Variables = {
  hmac_hex: ({ signature }) => signature.toString('hex'),
  hmac_base64: base64,
  hmac_base64_pct: (signing) => base64(signing).replaceAll('+', '%2B'),
  hmac_base64_url: ({ signature }) => signature.toString('base64url'),
};
const CHARACTERS: Variables = { dollar: () => '$', CR: () => '\r', LF: () => '\n', CRLF: () => '\r\n' };

function timeVariables(name: string, ahead: number): Variables {
  return {
    [name]: ({ now }) => String(now + ahead),
    [`${name}_hex`]: ({ now }) => (now + ahead).toString(16),
    [`${name}_iso8601`]: ({ now }) => new Date((now + ahead) * 1000).toISOString().replace('.000', ''),
  };
}

const FIELDS: Variables = Object.fromEntries(
  [
    ...STANDARD_FIELDS,
    ['http_range', RANGE] as const,
    ...['method', 'requestBody'].map((name) => [name, extraField(name)] as const),
  ].map(([name, field]): [string, Variable] => [name, ({ capture }) => field.text(capture) ?? '-']),
);

/** Throws if the settings are bad, with a message that holds neither the key nor what might be the key. */
export function signedField({ name, algorithm, message, field, key, seconds }: SignedFieldSettings): Field {
  const refusal = (problem: string): SpinifexError =>
    new SpinifexError('bad-setting', `Bad hmac-field ${quote(name)}: ${problem}`);
  const isHmac = /^hmac/i.test(algorithm);
  const hash = algorithm
    .toLowerCase()
    .replace(/^hmac-?/, '')
    .replace(/^sha$/, 'sha1')
    .replace(/^sha-/, 'sha')
    .replace('/', '-');
  if (!getHashes().includes(hash))
    throw refusal('its algorithm is not one such as HmacSHA256, HmacSHA1, SHA-256 or MD5');

  function compile(template: string, which: string, own: Variables): Variable {
    const known = {
      ...FIELDS,
      ...CHARACTERS,
      ...timeVariables('now', 0),
      ...timeVariables('expires', seconds),
      ...own,
    };
    const parts = template.split(/(\$\w+|\$\{\w*\}?)/).map((part, index): Variable => {
      if (index % 2 === 0) return () => part;
      const variable = part.replace(/^\$\{(\w+)\}$|^\$/, '$1');
      if (Object.hasOwn(known, variable)) return known[variable];
      throw refusal(`its ${which} cannot use ${key.includes(part) ? 'one of its variables' : part}`);
    });
    return (signing) => parts.map((part) => part(signing)).join('');
  }

  const messageOf = compile(message, 'message', { secret_key: () => key, secret_value: () => key });
  const valueFor = compile(field, 'field', SIGNATURE);
  return {
    absent: '-',
    needsFile: true,
    text(capture) {
      const unsigned = { capture, now: Math.floor(Date.now() / 1000), signature: Buffer.alloc(0) };
      const signature = (isHmac ? createHmac(hash, key) : createHash(hash)).update(messageOf(unsigned)).digest();
      return valueFor({ ...unsigned, signature });
    },
  };
}
