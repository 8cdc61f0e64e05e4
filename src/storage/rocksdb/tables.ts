// Finds the tables of a database that may not open.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { SPACES } from '../store.ts';
import { type Manifest, readManifest, type Table } from './manifest.ts';

export interface TableFiles {
  /** Those that are there. */
  readonly tables: readonly Table[];
  /** Those that the manifest lists, and that are gone or empty. */
  readonly missing: readonly Table[];
  /** The names of those that may be in use, and that do not say which key space they belong to. */
  readonly unplaced: readonly string[];
  readonly blobFiles: readonly number[];
  /** Whether the manifest could be read. Without it, tables that were no longer in use are taken too. */
  readonly hasManifest: boolean;
  /** Whether it takes tables that the manifest does not list. */
  readonly hasUnlisted: boolean;
}

const FOOTER_SIZE = 53;
const TABLE_END_SIZE = 8192;
/** The end of the name of a table's property, whose value follows it. */
const FAMILY_PROPERTY = 'column.family.id';

export function fileNameOf(number: number, kind: 'sst' | 'blob'): string {
  return `${String(number).padStart(6, '0')}.${kind}`;
}

/** Unless it `trustsManifest`, it also takes tables that the manifest never mentions, as that may have lost its end. */
export async function findTables(database: string, trustsManifest: boolean): Promise<TableFiles> {
  const files = readdirSync(database);
  const numbersOf = (kind: string): number[] =>
    files.filter((file) => new RegExp(`^\\d+\\.${kind}$`).test(file)).map((file) => Number.parseInt(file, 10));
  const sizeOf = (number: number): number =>
    statSync(join(database, fileNameOf(number, 'sst')), { throwIfNoEntry: false })?.size ?? 0;
  const manifest = latestManifest(database, files);
  const listed = manifest?.isWhole ? manifest.tables : [];
  const tables = listed
    .map((table) => ({ ...table, size: sizeOf(table.number) }))
    .filter(({ size }) => size > FOOTER_SIZE);
  const missing = listed.filter(({ number }) => sizeOf(number) <= FOOTER_SIZE);
  const inUse = new Set(manifest?.tables.map(({ number }) => number));
  const unlisted = numbersOf('sst').filter(
    (number) => !manifest?.mentioned.has(number) || (!manifest.isWhole && inUse.has(number)),
  );
  const unplaced: string[] = [];
  let hasUnlisted = false;
  for (const number of trustsManifest && manifest?.isWhole ? [] : unlisted) {
    const family = await familyOf(join(database, fileNameOf(number, 'sst')));
    if (family !== undefined) tables.push({ number, family, level: 0, size: sizeOf(number) });
    // Beside a sound manifest, a table without an end is one that a kill cut short.
    else if (!manifest?.isWhole) unplaced.push(fileNameOf(number, 'sst'));
    hasUnlisted ||= family !== undefined;
  }
  return { tables, missing, unplaced, blobFiles: numbersOf('blob'), hasManifest: listed.length > 0, hasUnlisted };
}

function latestManifest(database: string, files: readonly string[]): Manifest | undefined {
  const manifests = files.filter((file) => /^MANIFEST-\d+$/.test(file));
  const current = files.includes('CURRENT') ? readFileSync(join(database, 'CURRENT'), 'latin1').trim() : '';
  const name = manifests.includes(current)
    ? current
    : manifests.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1);
  return name === undefined ? undefined : readManifest(join(database, name));
}

/** A table's properties are near its end, and are not compressed. */
async function familyOf(path: string): Promise<number | undefined> {
  const file = await open(path);
  try {
    const start = Math.max((await file.stat()).size - TABLE_END_SIZE, 0);
    const { buffer } = await file.read(Buffer.alloc(TABLE_END_SIZE), 0, TABLE_END_SIZE, start);
    const at = buffer.lastIndexOf(FAMILY_PROPERTY);
    const family = buffer[at + FAMILY_PROPERTY.length];
    return at >= 0 && family < SPACES.length ? family : undefined;
  } finally {
    await file.close();
  }
}
