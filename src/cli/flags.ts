import { Option } from 'commander';
import type { Reader } from './values.ts';

export function flag<T>(names: string, description: string, read: Reader<T>, fallback?: string): Option {
  const option = new Option(names, description).argParser((text) => read(text));
  return fallback === undefined ? option : option.default(read(fallback), fallback);
}

/** In a settings file, it takes a list. */
export class RepeatableOption extends Option {}

export function repeatable<T>(names: string, description: string, read: Reader<T>): Option {
  return new RepeatableOption(names, `${description}; repeatable`).argParser((text, earlier: T[] = []) => [
    ...earlier,
    read(text),
  ]);
}
