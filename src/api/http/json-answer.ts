// JSON answers that remember their type, so that the compiler can hold a handler to the contract.

import { type Answer, jsonAnswer, jsonListAnswer } from '../output/answer.ts';

export interface JsonAnswer<Value, Status extends number = 200> extends Answer {
  readonly status: Status;
  /** Never set. It is here only for its type. */
  readonly value?: Value;
  readonly isJson: true;
}

export function json<const Value>(value: Value): JsonAnswer<Value> {
  return jsonWithStatus(200, value);
}

export function jsonWithStatus<const Value, Status extends number>(
  status: Status,
  value: Value,
): JsonAnswer<Value, Status> {
  return { ...jsonAnswer(value), status, isJson: true };
}

/** A list of any length, which is sent as its slices come. */
export function jsonList<Item>(slices: AsyncIterable<readonly Item[]>): JsonAnswer<readonly Item[]> {
  return writtenAsJson(jsonListAnswer(slices, (item) => item));
}

/** For JSON that is written as bytes, where only a test can tell that it has the type. */
export function writtenAsJson<Value>(answer: Answer): JsonAnswer<Value> {
  return { ...answer, status: 200, isJson: true };
}
