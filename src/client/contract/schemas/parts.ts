import Type, { type TSchema } from 'typebox';

export function orNull<Schema extends TSchema>(schema: Schema, description?: string) {
  return Type.Union([schema, Type.Null()], description ? { description } : {});
}

export function word<const Words extends string[]>(words: readonly [...Words]) {
  return Type.Enum(words, { type: 'string' });
}

export const TEXTS = Type.Array(Type.String());

/** Tells a generated client that 32 bits will not do. */
export const LARGE_NUMBER = Type.Integer({ format: 'int64' });
