import { SpinifexError } from '../../base/errors.ts';
import type { SourcePosition } from '../../storage/journal/batch.ts';
import type { Amendment } from '../access/amendment.ts';
import type { Change } from '../ingest/change.ts';
import type { Format } from '../meta.ts';
import type {
  Backend,
  BackendKind,
  Capabilities,
  Capability,
  Changes,
  ChangesRequest,
  CollectionFigures,
} from './backend.ts';
import { checkCollectionName, noSuchCollection } from './data-directory.ts';
import type { CollectionHealth } from './state.ts';

export interface CollectionStatus extends CollectionFigures {
  /** Whether it is served from OutbackCDX's own files. */
  readonly isInPlace: boolean;
}

/** What a thread needs to open a collection for reading. */
export interface Opened {
  readonly kind: BackendKind;
  readonly format: Format;
}

const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1);

/**
 * What any thread may ask of the one that writes. It passes each request to the backend that keeps the collection,
 * or refuses it if that lacks the capability. Arguments and results are plain data, since they cross threads.
 */
export class Writer {
  readonly #backends: readonly Backend[];

  /** A new name goes to the first backend that has any collection, or else to the first. */
  constructor(backends: readonly Backend[]) {
    this.#backends = backends;
  }

  #backendOf(name: string): Backend {
    const backends = this.#backends;
    return backends.find((one) => one.claims(name)) ?? backends.find(({ isEmpty }) => !isEmpty) ?? backends[0];
  }

  #capability<Name extends Capability>(name: string, capability: Name): Capabilities[Name] {
    const backend = this.#backendOf(name);
    const found = backend.capabilities[capability];
    if (found) return found;
    throw (
      backend.explainLack?.(capability) ?? new SpinifexError('unsupported', `Collection ${name} lacks ${capability}`)
    );
  }

  async #fromEach<T>(ask: (backend: Backend) => Promise<T[]>): Promise<T[]> {
    return (await Promise.all(this.#backends.map(ask))).flat();
  }

  /** The names of the collections, sorted. */
  async list(): Promise<string[]> {
    return (await this.#fromEach((backend) => backend.names())).sort();
  }

  async status(): Promise<CollectionStatus[]> {
    const statuses = await this.#fromEach(async (backend) =>
      (await backend.figures()).map((figures) => ({ ...figures, isInPlace: backend.kind === 'in-place' })),
    );
    return statuses.sort(byName);
  }

  /** The collections that are not fully in service. */
  async faults(): Promise<CollectionHealth[]> {
    const all = await this.#fromEach((backend) => backend.health());
    return all.filter(({ state }) => state !== 'serving').sort(byName);
  }

  async open(name: string): Promise<Opened | undefined> {
    const backend = this.#backendOf(name);
    const format = await backend.open(name);
    return format && { kind: backend.kind, format };
  }

  async reportDamage(name: string, cause: string, requestBegan: number): Promise<string> {
    return this.#backendOf(name).reportDamage(name, cause, requestBegan);
  }

  /** Throws unless there is such a collection and its backend has the capability. It need not be in service. */
  async checkCapability(name: string, capability: Capability): Promise<void> {
    if (!(await this.#backendOf(name).has(name))) throw noSuchCollection(name);
    this.#capability(name, capability);
  }

  async checkWritable(name: string): Promise<void> {
    checkCollectionName(name);
    await this.#capability(name, 'writes').checkWritable(name);
  }

  async commit(name: string, change: Change): Promise<void> {
    return this.#capability(name, 'writes').commit(name, change);
  }

  async amend(name: string, amendment: Amendment): Promise<number[]> {
    return this.#capability(name, 'writes').amend(name, amendment);
  }

  async checkDroppable(name: string): Promise<void> {
    checkCollectionName(name);
    return this.#capability(name, 'writes').checkDroppable(name);
  }

  async drop(name: string): Promise<void> {
    return this.#capability(name, 'writes').drop(name);
  }

  async compact(name: string): Promise<boolean> {
    return this.#capability(name, 'compaction').compact(name);
  }

  async checkpoint(name: string): Promise<string> {
    return this.#capability(name, 'checkpoints').checkpoint(name);
  }

  async noteBackup(name: string, time: string): Promise<void> {
    return this.#capability(name, 'checkpoints').noteBackup(name, time);
  }

  async position(name: string): Promise<SourcePosition> {
    return this.#capability(name, 'changeFeed').position(name);
  }

  async changes(name: string, request: ChangesRequest): Promise<Changes> {
    return this.#capability(name, 'changeFeed').changes(name, request);
  }

  async forgetHistory(name: string): Promise<void> {
    return this.#capability(name, 'changeFeed').forgetHistory(name);
  }

  async stopWaiting(): Promise<void> {
    for (const { capabilities } of this.#backends) await capabilities.changeFeed?.stopWaiting();
  }

  async close(): Promise<void> {
    for (const backend of this.#backends) await backend.close();
  }
}
