// One request of `spinifex sync`: some files' index lines, what they replace, and the record that they were read.
import { badBody, hasCode, quote, SpinifexError } from '../../base/errors.ts';
import type { Author, BarredFile, SyncedFile } from '../../storage/journal/batch.ts';
import { MOST_FILES_A_REQUEST } from '../files/requests.ts';
import { type Headings, Intake, type LoadOptions, type LoadReport } from './intake.ts';
import { replacementIn } from './load.ts';

export interface SyncManifest {
  readonly files: readonly Omit<SyncedFile, 'names'>[];
  readonly replace: readonly string[];
  readonly gone: readonly string[];
  /** The paths of files that had captures, and so are taken for damaged if they now have none. */
  readonly notEmpty: readonly string[];
  /** The names that the files' captures may have had, none of which may have been withdrawn. */
  readonly formerNames: readonly string[];
  readonly bar: readonly BarredFile[];
  readonly unbar: readonly string[];
}

export interface SyncReport extends LoadReport {
  readonly files: readonly SyncedFile[];
  readonly problems: readonly { path: string; line: number; problem: string }[];
}

/** Where a request's lines come from. */
export interface SyncBody {
  readonly manifest: SyncManifest;
  /** The bytes of the manifest's next file. */
  nextFile(): AsyncIterable<Buffer>;
  /** Throws if there is more. */
  end(): Promise<void>;
}

export async function syncLoad(body: SyncBody, options: LoadOptions, author: Author): Promise<SyncReport> {
  const { files, replace, gone, notEmpty, formerNames, bar, unbar } = body.manifest;
  const replaced = new Set(replace);
  /** For each file that has been begun. A batch holds the lines of only the last of them. */
  const names: Set<string>[] = [];
  /** For each file with renamings, the names that its lines give. */
  const namesRead = files.map(({ renamed }) => renamed && new Set<string>());
  const saved = (): SyncedFile[] =>
    files.map((file, index) => ({
      ...file,
      names: [...names[index]],
      renamed: file.renamed?.filter((pair) => !isTakenUp(pair, namesRead[index], newNames[index])),
    }));
  const newNames = files.map(({ renamed }) => new Map(renamed?.map(([now, asRead]) => [asRead, now])));
  const headings: Headings = (asRead, isLast) => {
    const [file, named] = [files[names.length - 1], names[names.length - 1]];
    const inBatch = afterRenaming(asRead, newNames[names.length - 1]);
    for (const name of inBatch) named.add(name);
    for (const name of asRead) namesRead[names.length - 1]?.add(name);
    if (named?.size > MOST_FILES_A_REQUEST)
      throw new SpinifexError(
        'too-large',
        `${quote(file.path)} names more than ${MOST_FILES_A_REQUEST} files. Split it`,
      );
    return {
      files: inBatch,
      author: { ...author, readFrom: file?.location },
      replacing: replacementIn(inBatch, isLast, author, replaced),
      keepsWithdrawals: true,
      ...(isLast && { synced: { saved: checkedNotEmpty(saved(), new Set(notEmpty)), gone }, bar, unbar }),
    };
  };
  const problems: SyncReport['problems'][number][] = [];
  const commit: LoadOptions['commit'] = (change) => options.commit({ ...change, formerNames });
  const report = await Intake.run({ ...options, commit }, headings, async (intake) => {
    for (const { path } of files) {
      if (names.length > 0) await intake.endBatch();
      names.push(new Set());
      await intake.read(body.nextFile()).catch((error) => {
        throw hasCode(error, 'bad-line') ? new SpinifexError('bad-line', `${quote(path)}: ${error.message}`) : error;
      });
      problems.push(...intake.problems.slice(problems.length).map((problem) => ({ path, ...problem })));
    }
    await body.end();
  });
  return { ...report, files: saved(), problems };
}

/** A batch cannot have one name twice, so a file keeps its old name if the index has the new one for another file. */
function afterRenaming(asRead: readonly string[], newNames: ReadonlyMap<string, string>): readonly string[] {
  const renamed = asRead.filter((name) => newNames.has(name));
  const oldNames = new Map(renamed.map((name) => [newNames.get(name), name]));
  const unchanged = new Set(asRead.filter((name) => oldNames.get(newNames.get(name)) !== name));
  // The loop reaches what it adds, since the name that one file keeps may be the new name of another.
  for (const name of unchanged) {
    const rival = oldNames.get(name);
    if (rival !== undefined) unchanged.add(rival);
  }
  return asRead.map((name) => (unchanged.has(name) ? name : (newNames.get(name) ?? name)));
}

/** Whether an index now gives a file's new name in the place of its old. A further renaming must start from there. */
function isTakenUp(
  [now, old]: readonly [string, string],
  namesRead: ReadonlySet<string> | undefined,
  newNames: ReadonlyMap<string, string>,
): boolean {
  return namesRead?.has(now) === true && !namesRead.has(old) && !newNames.has(now);
}

function checkedNotEmpty(files: SyncedFile[], notEmpty: ReadonlySet<string>): SyncedFile[] {
  const emptied = files.find(({ path, names }) => names.length === 0 && notEmpty.has(path));
  if (emptied) throw badBody(`${quote(emptied.path)} had captures, and now has none. If that is right, give --force`);
  return files;
}
