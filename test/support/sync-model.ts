// A small source and its collection, which are changed step by step and held to what docs/sync.md promises.
// Each version of an archive has one capture, whose URL is called its content here.
import { posix } from 'node:path';
import { sync } from '../../src/operations/sync/sync.ts';
import { SyncServer } from '../../src/operations/sync/sync-server.ts';
import { line } from './lines.ts';
import { moveFile, writeSettled } from './syncing.ts';
import { warcOf } from './warc.js';

const NAMES = ['a.warc.gz', 'b.warc.gz', 'c.warc.gz', 'd.warc.gz', 'old/a.warc.gz'];
const INDEX = 'all.cdx';
/** A capture's time shows whether it was read from an archive or from the index. */
const TIMES = { archive: '20200101000000', index: '20210101000000' };
const WATCHER = { onStage() {}, onProgress() {}, onException() {}, onNote() {} };

const pick = (choices, number) => choices[number % choices.length];

export class SyncModel {
  /** What has been done, in words. */
  #history = [];
  #server;
  #collection;
  #folder = writeSettled({});
  #syncsArchives;
  #versions = 0;
  /** The contents of the archives, by their paths. */
  #archives = new Map();
  /** The contents that the index gives, by their names. */
  #index = new Map();
  /** An index is reported only by the sync that reads it. */
  #wasIndexReported = false;
  /** The contents that the server has read from archives, by their paths. */
  #synced = new Map();
  /** The contents that have been withdrawn under any name. */
  #excused = new Set();
  /** Those that were then served under no other, each with what a sync could know it by. */
  #withdrawn = new Map();

  /** `parts` says whether the source starts with the `archives`, their `index` or `both`. */
  static async start(server, collection, parts) {
    const model = new SyncModel(server, collection, parts !== 'index');
    model.#history.push(`start with ${parts}`);
    for (const path of NAMES.slice(0, 3)) model.#write(path, model.#newContent());
    if (parts !== 'archives') await model.reindex(0);
    await model.sync(0);
    return model;
  }

  constructor(server, collection, syncsArchives) {
    this.#server = server;
    this.#collection = collection;
    this.#syncsArchives = syncsArchives;
  }

  touch(which) {
    const path = this.#path(which);
    this.#history.push(`touch ${path}`);
    this.#write(path, this.#archives.get(path));
  }

  rewrite(which) {
    const [path, content] = [pick(NAMES, which), this.#newContent()];
    this.#history.push(`write ${content} to ${path}`);
    this.#write(path, content);
  }

  copy(which, where) {
    const [from, to] = [this.#path(which), pick(NAMES, where)];
    this.#history.push(`copy ${from} to ${to}`);
    this.#write(to, this.#archives.get(from));
  }

  move(which, where) {
    const [from, to] = [this.#path(which), pick(NAMES, where)];
    const content = this.#archives.get(from);
    this.#history.push(`move ${from} to ${to}`);
    this.#archives.delete(from);
    this.#archives.set(to, content);
    if (this.#syncsArchives) moveFile(this.#folder, from, to);
  }

  /** Makes the index again, with the archives' paths or else with the names that the server has for them. */
  async reindex(how) {
    const served = how % 3 === 2 ? await this.#served() : [];
    const named = Array.from(this.#archives, ([path, content]) => {
      const name = served.find((capture) => capture.content === content)?.name ?? path;
      return [name, content] as const;
    });
    this.#index = new Map(named);
    this.#wasIndexReported = false;
    this.#history.push(`index ${[...this.#index].map((entry) => entry.join('=')).join(' ')}`);
    const lines = Array.from(this.#index, ([file, url]) => `${line({ url, file, timestamp: TIMES.index })}\n`);
    writeSettled({ [INDEX]: lines.join('') }, this.#folder);
  }

  async rename(which, where) {
    const live = await this.#names();
    const taken = [...live, ...(await this.#names('?withdrawn=true'))];
    // Most faults need a name that a file has on disk, so those are three times as likely.
    const paths = [...this.#archives.keys()];
    const free = [...NAMES, ...paths, ...paths].filter((name) => !taken.includes(name));
    const [from, to] = [pick(live, which), pick(free, where)];
    if (!from || !to) return;
    this.#history.push(`rename ${from} to ${to}`);
    await this.#server.postJson(`/${this.#collection}/rename`, { from, to });
  }

  async withdraw(which) {
    const served = await this.#served();
    const name = pick(served, which)?.name;
    if (!name) return;
    this.#history.push(`withdraw ${name}`);
    await this.#server.send('DELETE', `/${this.#collection}/files/${encodeURIComponent(name)}`);
    const kept = new Set(served.filter((capture) => capture.name !== name).map(({ content }) => content));
    const taken = served.filter((capture) => capture.name === name);
    for (const { content } of taken) {
      this.#excused.add(content);
      const isFingerprinted = taken.some((capture) => capture.content === content && capture.from === 'archive');
      const oldNames = [...this.#synced].filter(([, given]) => given === content).map(([oldName]) => oldName);
      const names = new Set([name, ...oldNames].map((known) => this.#likenessOf(known)));
      if (!kept.has(content)) this.#withdrawn.set(content, { isFingerprinted, names });
    }
  }

  async sync(how) {
    const prune = how % 2 === 1;
    const server = new SyncServer(`${this.#server.url}/${this.#collection}`, { retries: 0 });
    const options = { prune, force: prune, settle: 0, jobs: 1, retries: 0 };
    const liveBefore = new Set(this.#withdrawn.size > 0 ? await this.#names() : []);
    const report = await sync({ server, sourceAddress: this.#folder, options, watcher: WATCHER, async prepare() {} });
    const exceptions = [...report.heldOut, ...report.failed];
    const served = await this.#served();
    this.#history.push(
      prune ? 'sync --prune' : 'sync',
      ...exceptions.map(({ path, reason }) => `  reported ${path}: ${reason}`),
      `  served ${served.map(({ name, content, from }) => `${name}=${content}(${from})`).join(' ')}`,
    );
    if (report.stopped) this.#fail(`The sync stopped: ${report.stopped}`);
    if (!report.failed.some(({ path }) => path === INDEX)) this.#synced = this.#index;
    const reported = new Set(exceptions.map(({ path }) => path));
    this.#wasIndexReported ||= reported.has(INDEX);
    this.#checkNothingLeaked(served, liveBefore);
    await this.#checkNothingLost(served, reported);
  }

  /** A base name is enough only if the withdrawn file is not in its place, as it never is without the archives. */
  #likenessOf(name) {
    return this.#syncsArchives ? name : posix.basename(name);
  }

  #checkNothingLeaked(served, liveBefore) {
    for (const { name, content, from } of served) {
      const known = this.#withdrawn.get(content);
      if (!known) continue;
      const hasArchive = from === 'archive' || (this.#syncsArchives && this.#archives.get(name) === content);
      const isKnownByName = known.names.has(this.#likenessOf(name)) && !liveBefore.has(name);
      if ((known.isFingerprinted && hasArchive) || isKnownByName)
        this.#fail(`Withdrawn content is served from the ${from}: ${content} as ${name}`);
      // The manual says that it cannot be recognised, so it is now a file like any other.
      this.#withdrawn.delete(content);
    }
  }

  async #checkNothingLost(served, reported) {
    const isMissing = (content, from) =>
      !this.#excused.has(content) && !served.some((capture) => capture.content === content && capture.from === from);
    for (const [path, content] of this.#syncsArchives ? this.#archives : [])
      if (isMissing(content, 'archive') && !reported.has(path)) this.#fail(`An archive is not served: ${path}`);
    if (this.#wasIndexReported) return;
    const withdrawnNames = await this.#names('?withdrawn=true');
    for (const [name, content] of this.#index)
      if (isMissing(content, 'index') && !withdrawnNames.includes(name)) this.#fail(`A line is not served: ${name}`);
  }

  #fail(problem) {
    throw new Error([problem, ...this.#history].join('\n'));
  }

  #names(query = '') {
    return this.#server.json(`/${this.#collection}/files${query}`);
  }

  async #served() {
    return (await this.#server.dump(this.#collection, '&fl=url,timestamp,filename')).map((row) => {
      const [content, time, name] = row.split(' ');
      return { content, name, from: time === TIMES.index ? 'index' : 'archive' };
    });
  }

  #path(which) {
    return pick([...this.#archives.keys()].sort(), which);
  }

  #newContent() {
    return `http://v${++this.#versions}/`;
  }

  #write(path, content) {
    this.#archives.set(path, content);
    if (this.#syncsArchives) writeSettled({ [path]: warcWith(content) }, this.#folder);
  }
}

/** Kept, since a file that is written again must have the same bytes. */
const warcs = new Map();

function warcWith(url) {
  if (!warcs.has(url)) warcs.set(url, warcOf('', [{ url, timestamp: TIMES.archive, body: url }]).bytes);
  return warcs.get(url);
}
