// The form of the generated files in ./data: what Kubernetes' built-in types look like in JSON, protobuf and OpenAPI.
import type { Json } from '../api/json.ts';
import { PACKAGES } from './data/index.ts';

export interface PackageFacts {
  /** What OpenAPI puts before the names of its types. */
  readonly prefix: string;
  readonly apiVersion: string;
  readonly types: Readonly<Record<string, TypeFacts>>;
}

export interface TypeFacts {
  readonly mapType?: string;
  readonly unions?: Json;
  /** In the order in which JSON prints them. */
  readonly fields: Readonly<Record<string, FieldFacts>>;
}

export interface FieldFacts {
  /** A scalar such as `int32`, `[]T`, `map[string]T`, a type of the same package, or one of another: `meta-v1.ObjectMeta`. */
  readonly type: string;
  /** The protobuf field number. A field without one is not stored. */
  readonly number?: number;
  /** JSON shows the fields of this type in its place, while protobuf nests them. */
  readonly inline?: boolean;
  readonly pointer?: boolean;
  readonly omitEmpty?: boolean;
  /** Protobuf wraps the list, or each list of the map, in a message. */
  readonly wrapped?: boolean;
  readonly required?: boolean;
  readonly default?: Json;
  /** The values of a string, or of the strings in a list or map. */
  readonly enum?: readonly string[];
  readonly listType?: string;
  readonly keys?: readonly string[];
  readonly mapType?: string;
  /** The strategies of strategic merge, joined by commas. */
  readonly patch?: string;
  readonly patchKey?: string;
}

/** A field as JSON shows it, which may have come from an inlined type. */
export interface FlatField {
  readonly name: string;
  readonly facts: FieldFacts;
  /** The OpenAPI name of the type that declares it. */
  readonly owner: string;
  /** The numbers of the inlined messages around it, then its own. Empty when protobuf lacks it. */
  readonly numbers: readonly number[];
}

function splitName(name: string): { prefix: string; shortName: string } {
  const dot = name.lastIndexOf('.');
  return { prefix: name.slice(0, dot), shortName: name.slice(dot + 1) };
}

/** The facts of a type, by its OpenAPI name. */
export function typeFacts(name: string): TypeFacts {
  const { prefix, shortName } = splitName(name);
  const facts = Object.values(PACKAGES).find((candidate) => candidate.prefix === prefix)?.types[shortName];
  if (!facts) throw new Error(`no built-in type is named ${name}`);
  return facts;
}

/** The OpenAPI name of a built-in kind, if there is one. */
export function kindTypeName(apiVersion: string, kind: string): string | undefined {
  const found = Object.values(PACKAGES).find((candidate) => candidate.apiVersion === apiVersion);
  return found && Object.hasOwn(found.types, kind) ? `${found.prefix}.${kind}` : undefined;
}

/** The OpenAPI name of the type that a field of `owner` refers to. */
export function resolveTypeName(reference: string, owner: string): string {
  if (!reference.includes('.')) return `${splitName(owner).prefix}.${reference}`;
  const { prefix: id, shortName } = splitName(reference);
  return `${PACKAGES[id]?.prefix}.${shortName}`;
}

export function flatFields(owner: string): FlatField[] {
  return Object.entries(typeFacts(owner).fields).flatMap(([name, facts]) => {
    const { number } = facts;
    if (!facts.inline) return { name, facts, owner, numbers: number ? [number] : [] };
    const inlined = flatFields(resolveTypeName(facts.type, owner));
    return inlined.map((field) => ({ ...field, numbers: number ? [number, ...field.numbers] : [] }));
  });
}
