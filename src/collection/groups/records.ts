// Who is in a group, in the `access` key space. Values are JSON.
//
//   | m |  ->  a group's members, as names and patterns       | g |  ->  the groups that a member is in
//
// A member has a record of its own so that a copy of it, wherever that is served, knows whose rules it needs.

import { badBody, quote } from '../../base/errors.ts';
import type { ReadableStore, Write } from '../../storage/store.ts';
import { asGroup, type Format, metaWrite, newFormat } from '../meta.ts';
import { corruptRecord, parseStored } from '../stored-json.ts';

const KEYS = { members: 'm', groups: 'g' } as const;
const MOST_MEMBERS = 10_000;

async function readList(store: ReadableStore, kind: keyof typeof KEYS): Promise<string[] | undefined> {
  const value = await store.get('access', KEYS[kind]);
  if (!value) return undefined;
  const record = `the list of its ${kind}`;
  const names = parseStored(value, record);
  // Taking a damaged list for an empty one would free a member from its group's rules.
  if (Array.isArray(names) && names.every((name) => typeof name === 'string' && isNamePattern(name))) return names;
  throw corruptRecord(record);
}

/** Gives nothing if it is no group, or a repair has lost them. */
export function readMembers(store: ReadableStore): Promise<string[] | undefined> {
  return readList(store, 'members');
}

export async function readGroups(store: ReadableStore): Promise<string[]> {
  return (await readList(store, 'groups')) ?? [];
}

export function membershipWrite(kind: keyof typeof KEYS, names: readonly string[]): Write {
  return { space: 'access', key: KEYS[kind], value: Buffer.from(JSON.stringify(names)) };
}

/** A group without this record goes on binding every collection that has a record of it. */
export function forgetMembersWrite(): Write {
  return { space: 'access', key: KEYS.members };
}

export function firstWritesOfGroup(
  { indexVersion, fuzzyRules }: Pick<Format, 'indexVersion' | 'fuzzyRules'>,
  members: readonly string[],
): Write[] {
  return [metaWrite('format', asGroup(newFormat(indexVersion, fuzzyRules))), membershipWrite('members', members)];
}

/** Reads the body that defines a group. What `GET` gave may be sent back. */
export function membersIn(body: unknown): string[] {
  const { members, name: _name, collections: _collections, ...rest } = Object(body);
  if (!Array.isArray(members)) throw badBody('The body must be such as {"members": ["crawl-*", "selective"]}');
  const [unknown] = Object.keys(rest);
  if (unknown !== undefined) throw badBody(`A group has no ${quote(unknown)}, only members`);
  if (members.length > MOST_MEMBERS) throw badBody(`There are more than ${MOST_MEMBERS} members. Use a pattern`);
  for (const [index, member] of members.entries()) {
    if (typeof member !== 'string' || !isNamePattern(member))
      throw badBody(`Member ${index + 1} is not a collection's name, nor one with * for any characters`);
  }
  return [...new Set<string>(members)];
}

export function isNamePattern(text: string): boolean {
  return /^[\w*-]{1,255}$/.test(text);
}
