// The form of the generated files in ./data: what Kubernetes' built-in types look like in JSON, protobuf and OpenAPI.
import type { Json } from '../../base/json.ts';
import { isInRelease } from '../release/history.ts';
import { PACKAGES } from './data/index.ts';

export interface PackageFacts {
  /** What OpenAPI puts before the names of its types. */
  readonly prefix: string;
  readonly apiVersion: string;
  /** In a build, the first read of this parses it. */
  readonly types: Readonly<Record<string, TypeFacts>>;
}

interface TypeFacts {
  readonly mapType?: string;
  readonly unions?: Json;
  /** In the order in which JSON prints them. */
  readonly fields: Readonly<Record<string, FieldFacts>>;
}

export interface FieldFacts {
  /** The first release that has it. */
  readonly since?: number;
  /** The last one. */
  readonly until?: number;
  /** By release: the facts that are different from then on. Null removes one. */
  readonly changes?: Readonly<Record<number, object>>;
  /** A scalar such as `int32`, `[]T`, `map[string]T`, a type of the same package, or one of another: `meta-v1.ObjectMeta`. */
  readonly type: string;
  /** The protobuf field number. A field without one is not stored. */
  readonly number?: number;
  /** JSON shows the fields of this type in its place, while protobuf nests them. */
  readonly inline?: boolean;
  readonly pointer?: boolean;
  readonly omitEmpty?: boolean;
  /** Earlier releases print it even when it is empty. */
  readonly omitEmptySince?: number;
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

/** In these versions, the kinds that are still stored or sent have exactly the fields of another version. */
const SAME_SHAPE: ReadonlyMap<string, string> = new Map([
  ['admissionregistration.k8s.io/v1alpha1', 'admissionregistration.k8s.io/v1'],
  ['admissionregistration.k8s.io/v1beta1', 'admissionregistration.k8s.io/v1'],
  ['authentication.k8s.io/v1beta1', 'authentication.k8s.io/v1'],
  ['apidiscovery.k8s.io/v2beta1', 'apidiscovery.k8s.io/v2'],
  ['apiregistration.k8s.io/v1beta1', 'apiregistration.k8s.io/v1'],
  ['networking.k8s.io/v1beta1', 'networking.k8s.io/v1'],
  ['resource.k8s.io/v1beta2', 'resource.k8s.io/v1'],
  ['storage.k8s.io/v1beta1', 'storage.k8s.io/v1'],
  ['storagemigration.k8s.io/v1beta1', 'storagemigration.k8s.io/v1'],
]);

/** Those versions too, under their own names. */
const ALL_PACKAGES: readonly PackageFacts[] = Object.values(PACKAGES).flatMap((found) => {
  const twins = [...SAME_SHAPE].flatMap(([apiVersion, model]) =>
    model === found.apiVersion
      ? {
          apiVersion,
          prefix: found.prefix.replace(/\w+$/, apiVersion.split('/')[1] ?? ''),
          get types() {
            return found.types;
          },
        }
      : [],
  );
  return [found, ...twins];
});

const BY_PREFIX = new Map(ALL_PACKAGES.toReversed().map((found) => [found.prefix, found]));

function splitName(name: string): { prefix: string; shortName: string } {
  const dot = name.lastIndexOf('.');
  return { prefix: name.slice(0, dot), shortName: name.slice(dot + 1) };
}

function packageOf(name: string): PackageFacts | undefined {
  return BY_PREFIX.get(splitName(name).prefix);
}

/** The facts of a type, by its OpenAPI name. */
export function typeFacts(name: string): TypeFacts {
  const facts = packageOf(name)?.types[splitName(name).shortName];
  if (!facts) throw new Error(`no built-in type is named ${name}`);
  return facts;
}

/** The OpenAPI name of a built-in kind, if there is one. */
export function kindTypeName(apiVersion: string, kind: string): string | undefined {
  // The one kind of those versions that had another shape. No release since 1.22 has it.
  if (apiVersion === 'networking.k8s.io/v1beta1' && kind === 'Ingress') return undefined;
  const found = ALL_PACKAGES.find((candidate) => candidate.apiVersion === apiVersion);
  return found && Object.hasOwn(found.types, kind) ? `${found.prefix}.${kind}` : undefined;
}

/** The group and version that a type belongs to. */
export function apiVersionOf(name: string): string {
  return packageOf(name)?.apiVersion ?? '';
}

/** The OpenAPI name of the type that a field of `owner` refers to. */
export function resolveTypeName(reference: string, owner: string): string {
  if (!reference.includes('.')) return `${splitName(owner).prefix}.${reference}`;
  const { prefix: id, shortName } = splitName(reference);
  return `${PACKAGES[id]?.prefix}.${shortName}`;
}

function factsIn(facts: FieldFacts, release: number): FieldFacts {
  if (!facts.changes) return facts;
  const changes = Object.entries(facts.changes).flatMap(([since, changed]) => (Number(since) <= release ? changed : []));
  const members = Object.entries(Object.assign({ ...facts }, ...changes)).filter(([, value]) => value !== null);
  return Object.fromEntries(members) as unknown as FieldFacts;
}

export function flatFields(owner: string, release: number): FlatField[] {
  return Object.entries(typeFacts(owner).fields).flatMap(([name, declared]) => {
    if (!isInRelease(declared, release)) return [];
    const facts = factsIn(declared, release);
    const { number } = facts;
    if (!facts.inline) return { name, facts, owner, numbers: number ? [number] : [] };
    const inlined = flatFields(resolveTypeName(facts.type, owner), release);
    return inlined.map((field) => ({ ...field, numbers: number ? [number, ...field.numbers] : [] }));
  });
}
