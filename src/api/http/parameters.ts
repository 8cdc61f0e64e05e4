import { escapeInvalidUtf8 } from '../../base/bytes/utf8.ts';
import { badParameter, quote } from '../../base/errors.ts';
import { parseBound } from '../../base/timestamp.ts';

/** Decodes a query string's text. Bytes that are not UTF-8 stay escaped, as they do in a loaded URL. */
export function decodeComponent(text: string, encoding: 'latin1' | 'utf8' = 'latin1'): string {
  if (!/[%+\x80-\xff]/.test(text)) return text;
  const spaced = text.replaceAll('+', ' ');
  if (!/[^ -~]|%(?![0-7][\da-f])/i.test(spaced)) return decodeURIComponent(spaced);
  const bytes = Buffer.from(spaced, encoding)
    .toString('latin1')
    .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return escapeInvalidUtf8(Buffer.from(bytes, 'latin1')).toString();
}

/** A request's parameters. Of a repeated one the last counts, and an empty one is as good as none. */
export class Parameters {
  readonly #values = new Map<string, string[]>();

  static parse(queryString: string): Parameters {
    const parameters = new Parameters();
    for (const pair of queryString.split('&')) {
      const at = pair.indexOf('=');
      if (at > 0) parameters.add(decodeComponent(pair.slice(0, at)), decodeComponent(pair.slice(at + 1)));
    }
    return parameters;
  }

  add(name: string, value: string): void {
    const values = this.#values.get(name);
    if (values) values.push(value);
    else this.#values.set(name, [value]);
  }

  get isEmpty(): boolean {
    return this.#values.size === 0;
  }

  get names(): Iterable<string> {
    return this.#values.keys();
  }

  without(...names: string[]): [string, string[]][] {
    return [...this.#values].filter(([name]) => !names.includes(name));
  }

  /** Whether it was sent, even empty. */
  has(name: string): boolean {
    return this.#values.has(name);
  }

  text(name: string): string | undefined {
    return this.#values.get(name)?.at(-1) || undefined;
  }

  all(name: string): string[] {
    return this.#values.get(name)?.filter(Boolean) ?? [];
  }

  integer(name: string, lowest = -Infinity): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (/^[+-]?\d+$/.test(text.trim()) && Number(text) >= lowest) return Number(text);
    throw badParameter(
      name,
      `${quote(text)} is not a whole number${lowest > -Infinity ? ` of ${lowest} or more` : ''}`,
    );
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    const choice = choices.find((one) => one === text.toLowerCase());
    if (choice === undefined) throw badParameter(name, `${quote(text)} is not one of ${choices.join(', ')}`);
    return choice;
  }

  flag(name: string): boolean | undefined {
    const choice = this.choice(name, ['true', 'false', '1', '0']);
    return choice && (choice === 'true' || choice === '1');
  }

  /** A timestamp of any precision, as the start or the end of the period that it names. */
  timestamp(name: string, edge: 'start' | 'end'): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    // An unescaped plus before a time zone arrives as a space.
    const timestamp = parseBound(text.trim().replace(/(:\d\d(?:[.,]\d+)?) (?=\d)/, '$1+'), edge);
    if (timestamp === undefined)
      throw badParameter(name, `${quote(text)} is not a date such as 2020, 20200131 or 2020-01-31`);
    return timestamp;
  }
}
