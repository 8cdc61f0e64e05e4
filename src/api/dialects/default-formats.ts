import type { ListFormat } from '../output/list-formats.ts';

/** Nearly all requests use a default list of fields, whose few formats are made once. */
export class DefaultFormats {
  readonly #formats = new Map<string, ListFormat>();

  get(id: string, make: () => ListFormat): ListFormat {
    const known = this.#formats.get(id);
    if (known) return known;
    const format = make();
    this.#formats.set(id, format);
    return format;
  }
}
