import { json, type Operations } from './operation.ts';
import { text, texts } from './parameter.ts';

export const UPKEEP = {
  getStats: {
    method: 'GET',
    path: '/{collection}/stats',
    summary: "Count a collection's captures, and read the store's statistics",
    role: 'anyone',
    query: { property: texts("RocksDB's properties, with commas between") },
    answers: { 200: json('The count, and each property under its name', 'Stats') },
    example: { query: 'property=rocksdb.total-sst-files-size' },
  },
  compactCollection: {
    method: 'POST',
    path: '/{collection}/compact',
    summary: 'Start rewriting a collection to take the least room',
    role: 'index_edit',
    answers: { 200: json('False if a compaction is running already', 'Success') },
  },
  upgradeCollection: {
    method: 'POST',
    path: '/{collection}/upgrade',
    summary: 'Do nothing, as every record is in the newest form already',
    role: 'index_edit',
    answers: { 200: json('There was nothing to do', 'Success') },
  },
  dropCollection: {
    method: 'DELETE',
    path: '/{collection}',
    summary: 'Drop a collection, with its aliases and rules',
    role: 'index_edit',
    destroys: 'the whole collection',
    query: { confirm: text("The collection's name again") },
    answers: { 200: json('It is dropped', 'Success') },
    example: { query: 'confirm=demo' },
  },
} as const satisfies Operations;
