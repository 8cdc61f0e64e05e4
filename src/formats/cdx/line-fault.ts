import { quote } from '../../base/errors.ts';

/**
 * Why a line cannot be read. The reader adds which line it was. It is not an Error, because a file may have millions
 * of bad lines and a stack trace for each would be slow.
 */
export class LineFault {
  readonly problem: string;

  constructor(problem: string) {
    this.problem = problem;
  }
}

export function fieldFault(field: string, value: string, expected: string): LineFault {
  return new LineFault(`field ${field} is ${quote(value)}, which is not ${expected}`);
}

export const A_TIMESTAMP = 'a timestamp such as 20200131235959';
export const A_STATUS = 'a status code';
export const A_SIZE = 'a number of bytes';

/** Reads a status, which may be one of Heritrix's negative fetch codes. A missing status is zero. */
export function parseStatus(text: string): number | undefined {
  if (text === '' || text === '-') return 0;
  return /^-?\d{1,9}$/.test(text) ? Number(text) | 0 : undefined;
}
