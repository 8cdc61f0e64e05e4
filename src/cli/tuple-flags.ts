// Some of OutbackCDX's flags take several values, any of which may start with a dash. Commander takes one,
// so they are folded into a JSON list before it sees them.
import { Option } from 'commander';
import { SpinifexError } from '../base/errors.ts';

export class TupleOption extends Option {
  /** The names of its values, which are also their keys in a settings file. */
  readonly parts: readonly string[];

  constructor(names: string, parts: string, description: string) {
    super(`${names} <value>`, description);
    this.flags = `${names} ${parts.replace(/\S+/g, '<$&>')}`;
    this.parts = parts.split(' ');
    this.argParser((folded, earlier: string[][] = []) => [...earlier, JSON.parse(folded)]);
  }
}

export function foldTuples(args: readonly string[], options: readonly Option[]): string[] {
  const folded: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const [flag, first] = args[at].split(/=(.*)/s);
    const option = options.find(({ short, long }) => flag === short || flag === long);
    if (!(option instanceof TupleOption)) {
      folded.push(args[at]);
      continue;
    }
    const values = [...(first === undefined ? [] : [first]), ...args.slice(at + 1)].slice(0, option.parts.length);
    if (values.length < option.parts.length)
      throw new SpinifexError('bad-setting', `Too few values for ${option.flags}`);
    at += values.length - (first === undefined ? 0 : 1);
    folded.push(flag, JSON.stringify(values));
  }
  return folded;
}
