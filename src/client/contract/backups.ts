import { bytes, json, type Operations } from './operation.ts';
import { text } from './parameter.ts';

// A backup holds private comments and the history of the rules, so it needs rules_edit.
export const BACKUPS = {
  makeCheckpoint: {
    method: 'POST',
    path: '/{collection}/checkpoint',
    summary: 'Make a copy on the server that can be served as it is',
    role: 'index_edit',
    query: { name: text("The checkpoint's name") },
    answers: { 200: json('Where it is', 'NewCheckpoint') },
    example: { query: 'name=nightly' },
  },
  listCheckpoints: {
    method: 'GET',
    path: '/{collection}/checkpoints',
    summary: "List a collection's checkpoints, oldest first",
    role: 'index_edit',
    answers: { 200: json('The checkpoints', 'Checkpoints') },
  },
  getBackup: {
    method: 'POST',
    path: '/{collection}/backup',
    summary: 'Get the files of a collection that a backup lacks',
    role: 'rules_edit',
    body: { 'application/json': 'BackupRequest' },
    answers: { 200: bytes('Frames for spinifex backup') },
    example: { body: { held: {} } },
  },
  noteBackup: {
    method: 'POST',
    path: '/{collection}/backup/done',
    summary: 'Record that a backup has been stored and verified',
    role: 'rules_edit',
    query: { time: text('When the backup was taken, as the server gave it. By default, now') },
    answers: { 200: json('It is recorded', 'Success') },
  },
} as const satisfies Operations;
