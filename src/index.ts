// What `spinifex-cdx` exports. Each of these is a promise to other people's programs, so there are few.
export { type ErrorCode, SpinifexError } from './base/errors.ts';
export { type EmbeddedServer, type ServerOptions, startServer } from './cli/embedded-server.ts';
export { type IndexWarcOptions, indexWarc } from './formats/index-warc.ts';
export { type CdxCapture, type ReadCdxOptions, readCdx } from './formats/read-cdx.ts';
export { urlKey } from './formats/url-key.ts';
