import { type ErrorCode, messageOf } from '../base/errors.ts';
import type { Json } from './contract/index.ts';

/** `internal` is a defect in the server. `unreachable` means that no answer came, or that it was cut short. */
export type ClientErrorCode = ErrorCode | 'internal' | 'unreachable';

interface Details {
  readonly status: number;
  readonly code: ClientErrorCode | undefined;
  readonly problems?: Json<'RuleProblems'>;
  readonly cause?: unknown;
}

/** A request failed. The message is for people, and may change; `status` and `code` are for programs. */
export class ClientError extends Error {
  override readonly name = 'ClientError';
  /** The HTTP status, or 0 if there was no whole answer. */
  readonly status: number;
  /** Undefined if the answer had none, as from a proxy, OutbackCDX or Spinifex 0.1. */
  readonly code: ClientErrorCode | undefined;
  /** What is wrong with each rule that was refused. */
  readonly problems: Json<'RuleProblems'>;

  constructor(message: string, { status, code, problems = [], cause }: Details) {
    super(message, cause === undefined ? undefined : { cause });
    this.status = status;
    this.code = code;
    this.problems = problems;
  }
}

/** Node reports a refused connection to a name with several addresses as an error with no message. */
export function messageOfFault(cause: unknown): string {
  return messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
}

export function unreachable(cause: unknown): ClientError {
  return new ClientError(messageOfFault(cause), { status: 0, code: 'unreachable', cause });
}

/** For a success that makes no sense, such as another kind of server's front page. */
export function notUnderstood(cause?: unknown): ClientError {
  return new ClientError('The server did not answer as a CDX server does', {
    status: 200,
    code: 'incompatible',
    cause,
  });
}
