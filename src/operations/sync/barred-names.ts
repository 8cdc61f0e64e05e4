// An index that is made again after a withdrawn archive has moved gives that archive a new name, which the server
// would accept.
import { posix } from 'node:path';
import type { SyncContext } from './context.ts';
import { plainForm } from './namesakes.ts';
import type { Withdrawals } from './withdrawals.ts';

export class BarredNames {
  readonly #withdrawals: Withdrawals;
  readonly #live: ReadonlySet<string>;
  /** By base name, since an index that is beside its archive seldom gives the folders. */
  readonly #originals: ReadonlyMap<string, string>;
  /** The names of the source's files that this sync holds out. */
  readonly #heldOut: ReadonlySet<string>;

  /** `copies` has the names of the source's archives that are copies of withdrawn ones, with the names of those. */
  constructor(
    { withdrawals, source, reporter }: SyncContext,
    live: ReadonlySet<string>,
    copies: ReadonlyMap<string, string>,
  ) {
    this.#withdrawals = withdrawals;
    this.#live = live;
    this.#originals = new Map(Array.from(copies, ([name, original]) => [posix.basename(plainForm(name)), original]));
    this.#heldOut = new Set(reporter.report.heldOut.map(({ path }) => plainForm(source.files.get(path)?.name ?? path)));
  }

  /** If so, indexes need not be parsed before they are posted. */
  get isEmpty(): boolean {
    return this.#heldOut.size === 0 && this.#withdrawals.namesakes.isEmpty;
  }

  /** Why the lines that give a name are to be left out, if they are. The server leaves out withdrawn names itself. */
  reasonFor(name: string): string | undefined {
    if (this.#withdrawals.has(name)) return undefined;
    // A name that is live may be so by another file, which was at that path or has been renamed to it.
    if (this.#live.has(name))
      return this.#heldOut.has(plainForm(name)) ? `its lines of ${name}, since that file is held out` : undefined;
    const original =
      this.#originals.get(posix.basename(plainForm(name))) ?? this.#withdrawals.namesakes.originalOf(name);
    return original && `its lines of ${name}, since that may be ${original}, which was withdrawn`;
  }
}
