import type { StoredCapture } from '../../storage/captures/stored-capture.ts';
import { hostOf } from '../query/key-range.ts';
import type { Listing } from '../query/listing.ts';

export interface CubeCell {
  /** As in a URL key. */
  readonly host: string;
  /** The media type, the status and the year, with spaces between. */
  readonly kind: string;
  count: number;
  bytes: number;
}

const WELL_FORMED_TYPE = /^[a-z\d][\w!#$&^.+-]{0,126}\/[a-z\d][\w!#$&^.+-]{0,126}$/i;
/** A host with more cells than this, which takes made-up media types, is given in several goes. */
const MOST_CELLS = 100_000;

/** Counts captures and bytes by host, media type, status and year. Each host's cells come once it has ended. */
export async function* cubeOf({ slices }: Listing): AsyncGenerator<CubeCell[]> {
  const open = new Map<string, CubeCell>();
  const takeCells = (): CubeCell[] => {
    const cells = [...open.values()].sort((a, b) => (a.kind < b.kind ? -1 : 1));
    open.clear();
    return cells;
  };
  let host = '';
  for await (const captures of slices) {
    const finished: CubeCell[][] = [];
    for (const capture of captures) {
      const ownHost = hostOf(capture.urlKey);
      if (ownHost !== host || open.size >= MOST_CELLS) finished.push(takeCells());
      host = ownHost;
      const kind = kindOf(capture);
      const cell = open.get(kind) ?? { host, kind, count: 0, bytes: 0 };
      if (cell.count === 0) open.set(kind, cell);
      cell.count++;
      cell.bytes += Math.max(capture.length, 0);
    }
    yield finished.flat();
  }
  yield takeCells();
}

function kindOf({ mime, status, timestamp }: StoredCapture): string {
  return `${WELL_FORMED_TYPE.test(mime) ? mime : '-'} ${status} ${Math.floor(timestamp / 1e10)}`;
}
