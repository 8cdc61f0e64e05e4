import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import type { Catalogue } from '../collection/catalogue.ts';
import type { DataDirectory } from '../collection/data-directory.ts';
import type { Pace } from '../collection/pace.ts';
import type { Writer } from '../collection/write/writer.ts';
import type { Answer } from '../dialects/answer.ts';
import type { Parameters } from '../dialects/parameters.ts';
import type { AnswerSettings, Search } from '../dialects/search.ts';
import type { Canonicaliser } from '../urlkey/canonicaliser.ts';

export interface HttpSettings extends AnswerSettings {
  readonly contextPath: string;
  readonly scanCap: number;
  readonly maxLoadSize: number;
  /** In seconds. */
  readonly idleTimeout: number;
  readonly verbose: boolean;
}

/** What the routes of one thread work with. */
export interface Services {
  readonly settings: HttpSettings;
  readonly directory: DataDirectory;
  readonly catalogue: Catalogue;
  readonly writer: Writer;
  readonly canonicaliser: Canonicaliser;
  readonly log: Logger;
}

/** One request, as a route sees it. */
export interface Call {
  readonly services: Services;
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  /** The parts of the path that the route names. */
  readonly path: Readonly<Record<string, string>>;
  readonly parameters: Parameters;
  readonly pace: Pace;
}

export interface Route {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly url: string;
  readonly summary: string;
  answer(call: Call): Promise<Answer>;
}

export async function searchOf({ services, path, parameters, pace }: Call): Promise<Search> {
  const { catalogue, settings } = services;
  const collection = await catalogue.get(path.collection);
  return { collection, parameters, settings, limits: { scanCap: settings.scanCap, pace } };
}
