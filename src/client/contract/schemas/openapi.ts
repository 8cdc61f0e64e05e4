// As much of the OpenAPI document as the dashboard's page of routes reads.

import Type from 'typebox';
import { TEXTS } from './parts.ts';

const OPEN = { additionalProperties: true };

const PARAMETER = Type.Object(
  {
    name: Type.String(),
    description: Type.String(),
    schema: Type.Object({ type: Type.String(), enum: Type.Optional(TEXTS) }, OPEN),
  },
  OPEN,
);

const BODY = Type.Object(
  { content: Type.Record(Type.String(), Type.Object({ example: Type.Optional(Type.Unknown()) }, OPEN)) },
  OPEN,
);

const OpenApiOperation = Type.Object(
  {
    operationId: Type.String(),
    tags: TEXTS,
    summary: Type.String(),
    description: Type.Optional(Type.String()),
    parameters: Type.Array(PARAMETER),
    requestBody: Type.Optional(BODY),
    'x-example': Type.String({ description: 'A path and a query that work on the sample' }),
  },
  { ...OPEN, title: 'OpenApiOperation' },
);

export const OPENAPI_SCHEMAS = {
  OpenApiOperation,
  OpenApiDocument: Type.Object(
    {
      info: Type.Object({ description: Type.String() }, OPEN),
      tags: Type.Array(Type.Object({ name: Type.String() })),
      paths: Type.Record(Type.String(), Type.Record(Type.String(), OpenApiOperation)),
    },
    { ...OPEN, title: 'OpenApiDocument' },
  ),
};
