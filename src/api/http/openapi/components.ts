/** As much of JSON Schema as OpenAPI 3.0 spells in another way, or as holds further schemas. */
interface Schema {
  readonly title?: string;
  readonly type?: string;
  readonly const?: unknown;
  readonly items?: Schema;
  readonly anyOf?: readonly Schema[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly patternProperties?: Readonly<Record<string, Schema>>;
}

/** Puts TypeBox's schemas in the dialect of OpenAPI 3.0, and collects those with a title under that name. */
export class Components {
  readonly schemas: Record<string, object> = {};

  describe(given: object): object {
    const schema: Schema = given;
    const translated = this.#translate(schema);
    if (schema.title === undefined) return translated;
    const earlier = this.schemas[schema.title] ?? translated;
    if (JSON.stringify(earlier) !== JSON.stringify(translated))
      throw new Error(`Two schemas are titled ${schema.title}`);
    this.schemas[schema.title] = translated;
    return { $ref: `#/components/schemas/${schema.title}` };
  }

  #translate({ const: only, items, anyOf, properties, patternProperties, ...rest }: Schema): object {
    const members = Object.entries(properties ?? {}).map(([name, member]) => [name, this.describe(member)]);
    // The contract's only patterns match every name.
    const [anyMember] = Object.values(patternProperties ?? {});
    return {
      ...(anyOf && this.#union(anyOf)),
      ...rest,
      ...(only !== undefined && { enum: [only] }),
      ...(items && { items: this.describe(items) }),
      ...(properties && { properties: Object.fromEntries(members) }),
      ...(anyMember && { additionalProperties: this.describe(anyMember) }),
    };
  }

  /** OpenAPI 3.0 has no null type, and ignores whatever stands beside a reference. */
  #union(alternatives: readonly Schema[]): object {
    const others = alternatives.filter(({ type }) => type !== 'null').map((one) => this.describe(one));
    const nullable = others.length < alternatives.length ? { nullable: true } : {};
    if (others.length > 1) return { anyOf: others, ...nullable };
    const [other] = others;
    return '$ref' in other ? { allOf: [other], ...nullable } : { ...other, ...nullable };
  }
}
