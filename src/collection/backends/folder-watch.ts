import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Tells when someone has changed a damaged collection's files, or put others in their place, and has finished. */
export class FolderWatch {
  readonly #folder: string;
  /** How it looked when it was found damaged, and at the last look. */
  readonly #damaged: string | undefined;
  #latest: string | undefined;

  /** If it is not these files that were found damaged, any that are there deserve to be opened. */
  constructor(folder: string, areTheseDamaged: boolean) {
    this.#folder = folder;
    this.#damaged = areTheseDamaged ? outlineOf(folder) : undefined;
  }

  /** True once the files differ from the damaged ones, and are as they were at the look before. */
  hasNewFiles(): boolean {
    const [before, now] = [this.#latest, outlineOf(this.#folder)];
    this.#latest = now;
    return now !== undefined && now !== this.#damaged && now === before;
  }
}

/** Changes when a file is added, removed, replaced or written. Gives nothing while the folder is away. */
function outlineOf(folder: string): string | undefined {
  try {
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
    const files = names.map((name) => statSync(join(folder, name)));
    const bytes = files.reduce((total, { size }) => total + size, 0);
    const changed = files.reduce((latest, { mtimeMs }) => Math.max(latest, mtimeMs), 0);
    return `${statSync(folder).ino} ${files.length} ${bytes} ${changed}`;
  } catch {
    return undefined;
  }
}
