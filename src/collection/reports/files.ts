import type { Collection } from '../collection.ts';
import { list, pastScanCap, type ReadContext } from '../query/listing.ts';
import { plainQuery } from '../query/query.ts';

export interface FilesRequest {
  readonly prefix: string;
  readonly after: string | undefined;
  readonly limit: number;
}

export async function fileNames(
  collection: Collection,
  request: FilesRequest,
  context: ReadContext,
): Promise<string[]> {
  // The dictionary knows nothing of rules, and OutbackCDX has none.
  if (context.accessPoint !== undefined || !collection.store.traits.hasFileDictionary)
    return namesInCaptures(collection, request, context);
  const names: string[] = [];
  for await (const slice of collection.files.list(request.prefix, request.after)) {
    names.push(...slice);
    if (names.length >= request.limit) break;
    await context.pace();
  }
  return names.slice(0, request.limit);
}

async function namesInCaptures(
  collection: Collection,
  { prefix, after = '', limit }: FilesRequest,
  context: ReadContext,
): Promise<string[]> {
  let names = new Set<string>();
  const first = (): string[] => [...names].sort().slice(0, limit);
  const { slices, ending } = list(collection, plainQuery('', 'range'), context);
  for await (const captures of slices) {
    for (const { file } of captures)
      if (file && file.text > after && file.text.startsWith(prefix)) names.add(file.text);
    if (names.size > 2 * limit + 1000) names = new Set(first());
  }
  if (ending.cut) throw pastScanCap('Reading every capture for its file', 'Ask without an access point, or migrate');
  return first();
}
