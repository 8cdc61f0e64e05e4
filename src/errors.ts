/** The kinds of failure that a user or operator can act on. Anything else is a defect in Spinifex. */
export type ErrorCode =
  | 'bad-parameter'
  | 'bad-line'
  | 'bad-body'
  | 'bad-setting'
  | 'bad-token'
  | 'forbidden'
  | 'not-found'
  | 'bad-gateway'
  | 'gone'
  | 'unsupported'
  | 'too-large'
  | 'too-costly'
  | 'incompatible'
  | 'corrupt'
  | 'disk-full'
  | 'unavailable'
  | 'abandoned';

/** A failure whose message names the place and the cause, and is fit to show to whoever caused it. */
export class SpinifexError extends Error {
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function badParameter(name: string, problem: string): SpinifexError {
  return new SpinifexError('bad-parameter', `Bad parameter ${name}: ${problem}`);
}

export function badBody(problem: string, options?: ErrorOptions): SpinifexError {
  return new SpinifexError('bad-body', problem, options);
}

const LONGEST_QUOTE = 80;

/** Quotes a user's text for a message: short, on one line and free of control characters. */
export function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Turns a file system's or an engine's report of a full disk into ours, and leaves other failures as they are. */
export function noticeFullDisk(cause: unknown): unknown {
  const full =
    !(cause instanceof SpinifexError) && /no space left|quota exceeded|file too large/i.test(messageOf(cause));
  return full ? new SpinifexError('disk-full', 'The disk is full', { cause }) : cause;
}
