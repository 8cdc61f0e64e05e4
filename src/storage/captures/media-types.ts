import { Phrase } from '../../base/bytes/phrase.ts';

/** Media types that are stored as one byte. Persisted by position: only ever add at the end. */
const COMMON = `
  - warc/revisit text/html text/plain text/css text/javascript text/xml text/dns text/csv text/calendar text/vtt
  image/jpeg image/png image/gif image/webp image/avif image/svg+xml image/x-icon image/vnd.microsoft.icon
  image/bmp image/tiff image/jpg image/pjpeg
  application/javascript application/x-javascript application/json application/ld+json application/manifest+json
  application/xml application/xhtml+xml application/rss+xml application/atom+xml application/rdf+xml
  application/pdf application/postscript application/rtf application/msword application/vnd.ms-excel
  application/vnd.ms-powerpoint application/vnd.openxmlformats-officedocument.wordprocessingml.document
  application/vnd.openxmlformats-officedocument.spreadsheetml.sheet
  application/vnd.openxmlformats-officedocument.presentationml.presentation application/epub+zip
  application/zip application/gzip application/x-gzip application/octet-stream binary/octet-stream application/wasm
  application/x-shockwave-flash application/vnd.apple.mpegurl application/x-mpegurl application/dash+xml
  application/font-woff application/font-woff2 application/x-font-woff application/x-font-ttf
  application/vnd.ms-fontobject font/woff font/woff2 font/ttf font/otf
  audio/mpeg audio/mp4 audio/ogg audio/x-wav video/mp4 video/mp2t video/mpeg video/quicktime video/webm video/x-flv
  application/http application/warc-fields warc/metadata warc/request unk unknown no-type
`;

export const MEDIA_TYPES: readonly Phrase[] = COMMON.trim()
  .split(/\s+/)
  .map((type) => new Phrase(type));

export const NO_MEDIA_TYPE = 0;
export const REVISIT = 1;
/** The id of any other media type, whose text follows. Persisted. */
export const OTHER_MEDIA_TYPE = 0xff;

/** The ids of the types of each length in bytes, so that a look-up compares only a few. */
const IDS_BY_LENGTH: number[][] = [];
MEDIA_TYPES.forEach(({ length }, id) => {
  IDS_BY_LENGTH[length] = [...(IDS_BY_LENGTH[length] ?? []), id];
});

export function mediaTypeId(text: Uint8Array, start: number, end: number): number {
  if (start === end) return NO_MEDIA_TYPE;
  for (const id of IDS_BY_LENGTH[end - start] ?? []) if (MEDIA_TYPES[id].isAt(text, start)) return id;
  return OTHER_MEDIA_TYPE;
}
