// OutbackCDX's views of a collection as a whole.

import type { Alias } from '../../collection/aliases.ts';
import * as fields from '../../collection/fields.ts';
import { hostOf } from '../../collection/query/key-range.ts';
import { list } from '../../collection/query/listing.ts';
import { plainQuery } from '../../collection/query/query.ts';
import { givenKey } from '../../formats/urlkey/given-key.ts';
import type { StoredCapture } from '../../storage/captures/stored-capture.ts';
import { type Answer, jsonListAnswer, TEXT } from '../output/answer.ts';
import type { ListFormat } from '../output/list-formats.ts';
import { listAnswer, type Search } from './search.ts';

const DEFAULT_LIMIT = 1000;

function pageOf({ parameters }: Search): { key: string; limit: number } {
  return { key: givenKey(parameters.text('key') ?? ''), limit: parameters.integer('limit', 0) ?? DEFAULT_LIMIT };
}

/** The names are those of OutbackCDX's own record. */
const RECORD = Object.entries({
  urlkey: fields.URL_KEY,
  timestamp: fields.TIMESTAMP,
  original: fields.ORIGINAL_URL,
  mimetype: fields.MIME,
  status: fields.STATUS,
  digest: fields.DIGEST,
  length: fields.LENGTH,
  file: fields.FILENAME,
  compressedoffset: fields.OFFSET,
  redirecturl: fields.REDIRECT,
  robotflags: fields.ROBOTFLAGS,
  originalLength: fields.ORIGINAL_LENGTH,
  originalCompressedoffset: fields.ORIGINAL_OFFSET,
  originalFile: fields.ORIGINAL_FILENAME,
});

const RECORDS: ListFormat = {
  type: 'application/json',
  opening: '[',
  writeRow(capture, out, isFirst) {
    const members = RECORD.map(([name, field]) => [name, field.number?.(capture) ?? field.text(capture) ?? '-']);
    out.text((isFirst ? '' : ',') + JSON.stringify(Object.fromEntries(members)));
  },
  closing: () => ']',
};

export function capturesAnswer(search: Search): Answer {
  const { key, limit } = pageOf(search);
  return listAnswer(search, { ...plainQuery(key, 'range'), limit }, RECORDS);
}

export function aliasesAnswer(search: Search): Answer {
  const { key, limit } = pageOf(search);
  async function* slices(): AsyncGenerator<Alias[]> {
    let room = limit;
    for await (const aliases of search.collection.aliases.from(key)) {
      yield aliases.slice(0, room);
      room -= aliases.length;
      if (room <= 0) return;
      await search.context.pace();
    }
  }
  return jsonListAnswer(slices(), (alias) => alias);
}

const WELL_FORMED_TYPE = /^[a-z\d][\w!#$&^.+-]{0,126}\/[a-z\d][\w!#$&^.+-]{0,126}$/i;
/** A host with more cells than this, which takes made-up media types, has its lines written in several goes. */
const MOST_CELLS = 100_000;

/** Counts captures and bytes by host, media type, status and year. */
export function cubeAnswer({ collection, context }: Search): Answer {
  return {
    type: TEXT,
    async write(body) {
      const cells = new Map<string, { count: number; bytes: number }>();
      let host = '';
      const writeCells = (): void => {
        for (const [cell, { count, bytes }] of [...cells].sort(([a], [b]) => (a < b ? -1 : 1))) {
          body.out.text(`${host} ${cell} ${count} ${bytes}\n`);
        }
        cells.clear();
      };
      for await (const captures of list(collection, plainQuery('', 'range'), { ...context, scanCap: Infinity })
        .slices) {
        for (const capture of captures) {
          const ownHost = hostOf(capture.urlKey);
          if (ownHost !== host || cells.size >= MOST_CELLS) writeCells();
          host = ownHost;
          const cell = cubeCell(capture);
          const { count, bytes } = cells.get(cell) ?? { count: 0, bytes: 0 };
          cells.set(cell, { count: count + 1, bytes: bytes + Math.max(capture.length, 0) });
        }
        await body.flush();
      }
      writeCells();
    },
  };
}

function cubeCell({ mime, status, timestamp }: StoredCapture): string {
  return `${WELL_FORMED_TYPE.test(mime) ? mime : '-'} ${status} ${Math.floor(timestamp / 1e10)}`;
}
