// The OpenAPI schemas of built-in types, made from the generated facts.
import { compareText, type Json, type JsonObject } from '../../base/json.ts';
import { splitApiVersion } from '../../model/object.ts';
import { apiVersionOf, type FlatField, flatFields, resolveTypeName, typeFacts } from '../../model/schema/facts.ts';
import type { Descriptions } from './descriptions.ts';
import { type Dialect, META, referenceTo } from './dialect.ts';

const EXTENSIONS = 'io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1';
const MAP_PREFIX = 'map[string]';

const SCALARS: Readonly<Record<string, { readonly schema: JsonObject; readonly zero?: Json }>> = {
  string: { schema: { type: 'string' }, zero: '' },
  boolean: { schema: { type: 'boolean' }, zero: false },
  int32: { schema: { type: 'integer', format: 'int32' }, zero: 0 },
  int64: { schema: { type: 'integer', format: 'int64' }, zero: 0 },
  number: { schema: { type: 'number', format: 'double' }, zero: 0 },
  bytes: { schema: { type: 'string', format: 'byte' } },
};

/** A type that has a name in OpenAPI and no fields. */
interface Leaf {
  readonly name: string;
  readonly description: string;
  readonly schema?: JsonObject;
  /** OpenAPI 2 has no `oneOf`, and calls these strings. */
  readonly oneOf?: readonly string[];
}

const OBJECT = { type: 'object' };
const TIME = { type: 'string', format: 'date-time' };
const LEAVES: Readonly<Record<string, Leaf>> = {
  time: { name: `${META}.Time`, description: 'An RFC 3339 time, kept to the second.', schema: TIME },
  microTime: { name: `${META}.MicroTime`, description: 'An RFC 3339 time with six decimals.', schema: TIME },
  fieldSet: {
    name: `${META}.FieldsV1`,
    description: 'The fields that a manager owns, as a tree of their paths.',
    schema: OBJECT,
  },
  patch: { name: `${META}.Patch`, description: 'The body of a PATCH, in the form that its content type names.', schema: OBJECT },
  rawObject: { name: 'io.k8s.apimachinery.pkg.runtime.RawExtension', description: 'An object of any shape.', schema: OBJECT },
  quantity: {
    name: 'io.k8s.apimachinery.pkg.api.resource.Quantity',
    description:
      'An exact amount: a number with a decimal suffix (n u m k M G T P E), a binary one (Ki to Ei), an exponent, or none.',
    oneOf: ['string', 'number'],
  },
  intOrString: {
    name: 'io.k8s.apimachinery.pkg.util.intstr.IntOrString',
    description: 'A 32-bit integer, or a string such as a name or a percentage.',
    schema: { format: 'int-or-string' },
    oneOf: ['integer', 'string'],
  },
  rawJson: { name: `${EXTENSIONS}.JSON`, description: 'Any JSON value.' },
  schemaOrSchemas: { name: `${EXTENSIONS}.JSONSchemaPropsOrArray`, description: 'A schema, or a list of schemas.' },
  schemaOrBoolean: { name: `${EXTENSIONS}.JSONSchemaPropsOrBool`, description: 'A schema, or true or false.' },
  schemaOrNames: { name: `${EXTENSIONS}.JSONSchemaPropsOrStringArray`, description: 'A schema, or a list of property names.' },
};

/** Every group version has these kinds. */
const SHARED_KINDS = [`${META}.DeleteOptions`, `${META}.WatchEvent`];

interface DefinitionOptions {
  readonly dialect: Dialect;
  readonly release: number;
  readonly hidesEnums?: boolean;
  readonly describe: Descriptions;
  /** The built-in group versions that are served. */
  readonly apiVersions: readonly string[];
}

/** Gathers the definitions of some types, and of all that they refer to. */
export class Definitions {
  private readonly options: DefinitionOptions;
  private readonly wanted = new Set<string>();

  constructor(options: DefinitionOptions) {
    this.options = options;
  }

  want(name: string): void {
    this.wanted.add(name);
  }

  /** One definition at a time, so that the caller can pause. */
  *entries(): Generator<[string, JsonObject]> {
    // A set's iterator also reaches what is added on the way.
    for (const name of this.wanted) {
      const leaf = Object.values(LEAVES).find((candidate) => candidate.name === name);
      yield [name, leaf ? this.leaf(leaf) : this.struct(name)];
    }
  }

  private leaf({ description, schema, oneOf }: Leaf): JsonObject {
    const types = this.options.dialect === 'v2' ? { type: 'string' } : { oneOf: oneOf?.map((type) => ({ type })) };
    return { description, ...schema, ...(oneOf && types) };
  }

  private struct(name: string): JsonObject {
    const { mapType, unions } = typeFacts(name);
    const text = this.options.describe(name);
    const fields = flatFields(name, this.options.release);
    const required = fields.filter(({ facts }) => facts.required).map((field) => field.name);
    const properties = fields
      .sort((left, right) => compareText(left.name, right.name))
      .map((field) => [field.name, this.property(field, text?.fields[field.name] ?? this.summaryOfType(field))]);
    return {
      description: text?.description,
      type: 'object',
      required: required.length > 0 ? required : undefined,
      properties: fields.length > 0 ? Object.fromEntries(properties) : undefined,
      'x-kubernetes-group-version-kind': this.kindsOf(name),
      'x-kubernetes-map-type': mapType,
      'x-kubernetes-unions': unions,
    };
  }

  private kindsOf(name: string): JsonObject[] | undefined {
    const isShared = SHARED_KINDS.includes(name);
    if (!isShared && !typeFacts(name).fields.TypeMeta) return undefined;
    const apiVersions = isShared ? this.options.apiVersions : [name.startsWith(META) ? 'v1' : apiVersionOf(name)];
    const kind = name.slice(name.lastIndexOf('.') + 1);
    return apiVersions.map(splitApiVersion).map(({ group, version }) => ({ group, kind, version }));
  }

  /** The source of descriptions has none for a field whose type has a name. */
  private summaryOfType({ facts: { type }, owner }: FlatField): string | undefined {
    const description = LEAVES[type]?.description ?? this.options.describe(resolveTypeName(type, owner))?.description;
    return description?.split(/(?<=\.) /)[0] ?? 'See its type.';
  }

  private property({ facts, owner }: FlatField, description: string | undefined): JsonObject {
    const beside = { description, default: this.options.dialect === 'v3' ? facts.default : undefined };
    return {
      ...this.value(facts.type, owner, this.options.hidesEnums ? undefined : facts.enum, beside),
      'x-kubernetes-list-map-keys': facts.keys?.slice(),
      'x-kubernetes-list-type': facts.listType,
      'x-kubernetes-map-type': facts.mapType,
      'x-kubernetes-patch-merge-key': facts.patchKey,
      'x-kubernetes-patch-strategy': facts.patch,
    };
  }

  private value(type: string, owner: string, allowed: readonly string[] | undefined, beside: JsonObject): JsonObject {
    if (type.startsWith('[]')) return { ...beside, type: 'array', items: this.element(type.slice(2), owner, allowed) };
    if (type.startsWith(MAP_PREFIX)) {
      return { ...beside, type: 'object', additionalProperties: this.element(type.slice(MAP_PREFIX.length), owner, allowed) };
    }
    if (SCALARS[type]) return { ...beside, ...SCALARS[type].schema, enum: allowed?.slice() };
    const name = LEAVES[type]?.name ?? resolveTypeName(type, owner);
    this.want(name);
    return referenceTo(name, this.options.dialect, beside);
  }

  /** OpenAPI 3 gives the items of a list or map their zero value as a default. */
  private element(type: string, owner: string, allowed: readonly string[] | undefined): JsonObject {
    const isStruct = /^([\w-]+\.)?[A-Z]/.test(type);
    const zero = isStruct ? {} : SCALARS[type]?.zero;
    return this.value(type, owner, allowed, this.options.dialect === 'v3' ? { default: zero } : {});
  }
}
