// The types that bind a handler to its operation in the contract.

import type { Contract, JsonIn, OperationId, PathNamesOf, QueryOf } from '../../client/contract/index.ts';
import type { Answer } from '../output/answer.ts';
import type { JsonAnswer } from './json-answer.ts';
import type { Call } from './route.ts';

export type CallTo<Id extends OperationId> = Call<QueryOf<Id>, PathNamesOf<Id>>;

type OtherAnswer = Answer & { readonly isJson?: undefined };

type AnswerFor<Outcome, Status extends number> = Outcome extends { readonly content: infer Content }
  ?
      | ('application/json' extends keyof Content ? JsonAnswer<JsonIn<Outcome>, Status> : never)
      | (keyof Content extends 'application/json' ? never : OtherAnswer)
  : never;

type AnswerAmong<Outcomes> = {
  [Status in keyof Outcomes & number]: AnswerFor<Outcomes[Status], Status>;
}[keyof Outcomes & number];

/** JSON of the shape that is declared for its status, or anything else if another media type is declared. */
export type AnswerTo<Id extends OperationId> = AnswerAmong<Contract[Id]['answers']>;

/** A handler for each of some operations. */
export type Handlers<Some> = {
  readonly [Id in keyof Some & OperationId]: (call: CallTo<Id>) => Promise<AnswerTo<Id>>;
};
