import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import type { Pace } from '../../base/pace.ts';
import type { DataDirectory } from '../../collection/backends/data-directory.ts';
import type { Writer } from '../../collection/backends/writer.ts';
import type { Catalogue } from '../../collection/catalogue.ts';
import type { Collection } from '../../collection/collection.ts';
import type { Field } from '../../collection/fields.ts';
import type { IndexVersion } from '../../collection/meta.ts';
import type { Canonicaliser } from '../../formats/urlkey/canonicaliser.ts';
import type { AnswerSettings, Search } from '../dialects/search.ts';
import type { Answer } from '../output/answer.ts';
import type { GuardSettings } from './auth/guard.ts';
import type { Role, User } from './auth/roles.ts';
import type { Metrics, Overview } from './metrics.ts';
import type { Parameters } from './parameters.ts';

export interface HttpSettings extends AnswerSettings, GuardSettings {
  readonly contextPath: string;
  readonly scanCap: number;
  readonly maxLoadSize: number;
  /** In seconds. */
  readonly idleTimeout: number;
  readonly verbose: boolean;
  readonly checkpointDir: string | undefined;
  readonly replayUrl: string | undefined;
  readonly warcBaseUrl: string | undefined;
  readonly indexVersion: IndexVersion;
  /** The URLs of the collections to follow. */
  readonly primaries: readonly string[];
  readonly acceptWrites: boolean;
}

/** What the routes of one thread work with. */
export interface Services {
  readonly settings: HttpSettings;
  readonly directory: DataDirectory;
  readonly catalogue: Catalogue;
  readonly writer: Writer;
  readonly overview: Overview;
  readonly metrics: Metrics;
  readonly canonicaliser: Canonicaliser;
  readonly log: Logger;
  readonly signedFields: ReadonlyMap<string, Field>;
}

/** One request, as a route sees it. */
export interface Call {
  readonly services: Services;
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** The parts of the path that the route names. */
  readonly path: Readonly<Record<string, string>>;
  readonly parameters: Parameters;
  /** The archived URL, just as it was sent, for a route that ends in one. */
  readonly rest: string;
  readonly pace: Pace;
  readonly user: User;
  /** Whose rules apply to the captures in the answer. */
  readonly accessPoint: string | undefined;
  /** Whether it came through the public listener. */
  readonly isPublic: boolean;
}

export interface Route {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly url: string;
  readonly summary: string;
  readonly role: Role | 'anyone';
  /** For a POST that changes nothing, which alone may be open to anyone. */
  readonly onlyReads?: true;
  /**
   * Puts it on the public listener. A `filtered` route obeys an access point, and is also served under
   * `/:collection/ap/:point`. A `harmless` one tells nothing of what a collection holds.
   */
  readonly exposure?: 'filtered' | 'harmless';
  /** What it destroys, if anything. Such a route refuses parameters that it does not declare. */
  readonly destroys?: string;
  /** Whether its path ends in an archived URL, whose query is then not ours to read. */
  readonly endsInUrl?: true;
  /** For the API's description: names from `PARAMETERS`, with spaces between. */
  readonly parameters?: string;
  /** A request to try, as the end of its path, its query and its body. */
  readonly example?: { readonly rest?: string; readonly query?: string; readonly body?: string | object };
  /** The media type of a success, if that is not JSON. */
  readonly produces?: string;
  answer(call: Call): Promise<Answer>;
}

export function collectionOf({ services: { catalogue }, path, accessPoint }: Call): Promise<Collection> {
  return accessPoint === undefined ? catalogue.get(path.collection) : catalogue.getForAccessPoint(path.collection);
}

/** Refuses before a body is read. */
export async function writableCollection(call: Call): Promise<Collection> {
  await call.services.catalogue.checkWritable(call.path.collection);
  return collectionOf(call);
}

export async function searchOf(call: Call): Promise<Search> {
  const { parameters, pace, accessPoint } = call;
  const { settings, signedFields } = call.services;
  const context = { scanCap: settings.scanCap, accessPoint, pace };
  return { collection: await collectionOf(call), parameters, settings, signedFields, context };
}
