// Finds where a journal ends, and whether it has every frame that the store lacks. It changes nothing.
import { damageIn, type Flaw, FrameFile } from './frames.ts';
import { readHead } from './head.ts';
import { lacking, segmentPath, segmentsIn } from './segments.ts';

export interface Survey {
  /** The first frame of each segment, in order. */
  readonly segments: readonly number[];
  /** The number of the last committed frame. */
  readonly last: number;
  readonly head: number | 'absent' | 'unreadable';
  /** Where the frames of the last segment end, if the journal goes on from there. What follows was torn. */
  readonly tailSize?: number;
  /** Damage to frames that the store holds already, which only a secondary could want. */
  readonly historyDamage?: string;
}

interface Contents {
  readonly path: string;
  /** The number of its last sound frame. */
  readonly last: number;
  /** The offset where that ends. */
  readonly size: number;
  readonly flaw?: Flaw;
}

/**
 * Throws if a frame after `applied` that may have been acknowledged is missing or damaged.
 * Segments that the store wholly holds are read only if `extent` asks for them.
 */
export async function surveyJournal(
  collectionFolder: string,
  applied: number,
  extent: 'what is needed' | 'everything' = 'what is needed',
): Promise<Survey> {
  const [segments, head] = [await segmentsIn(collectionFolder), await readHead(collectionFolder)];
  let last = applied;
  let tailSize: number | undefined;
  let historyDamage: string | undefined;
  for (const [index, first] of segments.entries()) {
    const next: number | undefined = segments[index + 1];
    const isHistory = next !== undefined && next <= applied + 1;
    if (isHistory && extent !== 'everything') continue;
    if (first > last + 1) throw lacking(last + 1, first - 1);
    const contents = await contentsOf(segmentPath(collectionFolder, first), first);
    const expected = next === undefined ? Math.max(applied, typeof head === 'number' ? head : 0) : next - 1;
    const isShort = contents.last < expected;
    if (isShort || (next === undefined && !couldBeTorn(contents, head))) {
      const damage = contents.flaw ? damageIn(contents.path, contents.size) : lacking(contents.last + 1, expected);
      // Without a head, nothing says what a last segment has lost.
      const isEndKnown = next !== undefined || typeof head === 'number';
      if (!isShort || !isEndKnown || expected > applied) throw damage;
      historyDamage ??= damage.message;
    } else if (next === undefined) tailSize = contents.size;
    last = Math.max(last, contents.last);
  }
  if (typeof head === 'number' && head > last) throw lacking(last + 1, head);
  return { segments, last, head, tailSize, historyDamage };
}

/** Whether a crash could have left a last segment so. Without a head, a file of zeros might have held anything. */
function couldBeTorn({ flaw, size }: Contents, head: Survey['head']): boolean {
  if (flaw === 'zeros') return typeof head === 'number' || size > 0;
  return flaw !== 'garbled';
}

async function contentsOf(path: string, first: number): Promise<Contents> {
  const file = await FrameFile.open(path);
  try {
    let contents: Contents = { path, last: first - 1, size: 0 };
    let isMidLoad = false;
    // A load of several frames enters the journal whole, by a rename, so no crash can tear it.
    while (contents.size < file.size || isMidLoad) {
      const frame = await file.frameAt(contents.size);
      if (typeof frame === 'string') return { ...contents, flaw: isMidLoad ? 'garbled' : frame };
      contents = { path, last: contents.last + 1, size: frame.end };
      isMidLoad = frame.continued;
    }
    return contents;
  } finally {
    await file.close();
  }
}
