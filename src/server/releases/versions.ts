// Makes a kind for each version that a resource has had, from the one that is declared.
import type { Json } from '../../base/json.ts';
import { conform } from '../../model/codec/decode.ts';
import { type ApiObject, joinApiVersion, splitApiVersion } from '../../model/object.ts';
import { builtinSchema } from '../../model/schema/builtin.ts';
import { Field } from '../../model/validation/field.ts';
import type { Kind, KindVersion, Part, Write } from '../../rest/kind.ts';

interface Version {
  readonly apiVersion: string;
  readonly isSameShape: boolean;
  toDeclared(object: ApiObject): ApiObject;
  fromDeclared(object: ApiObject): ApiObject;
}

function versionOf(kind: Kind, { version, conversion }: KindVersion, release: number): Version {
  const apiVersion = joinApiVersion(splitApiVersion(kind.apiVersion).group, version);
  if (!conversion) return { apiVersion, isSameShape: true, toDeclared: (object) => object, fromDeclared: (object) => object };
  const canonical = (object: ApiObject, as: string): ApiObject =>
    conform(builtinSchema(as, kind.kind, release), object as unknown as Json);
  return {
    apiVersion,
    isSameShape: false,
    toDeclared(object) {
      const declared = canonical(conversion.toDeclared(object), kind.apiVersion);
      kind.defaults?.(declared);
      return declared;
    },
    fromDeclared(object) {
      if (!conversion.fromDeclared) throw new Error(`${kind.kind} cannot be written as ${apiVersion}`);
      return canonical(conversion.fromDeclared(object), apiVersion);
    },
  };
}

/** The declared kind's rules, each given the object in the declared version. */
function convertedRules(kind: Kind, { toDeclared, fromDeclared }: Version): Partial<Kind> {
  const withOld = <W extends Write<ApiObject>>(write: W): W => ({ ...write, old: write.old && toDeclared(write.old) });
  const reading =
    <R>(read: (object: ApiObject) => R) =>
    (object: ApiObject): R =>
      read(toDeclared(object));
  const changing =
    <W extends Write<ApiObject>>(prepare?: (object: ApiObject, write: W) => void) =>
    (object: ApiObject, write: W): void => {
      const declared = toDeclared(object);
      prepare?.(declared, withOld(write));
      Object.assign(object, fromDeclared(declared));
    };
  const judging =
    (validate: Part<ApiObject>['validate']): Part<ApiObject>['validate'] =>
    (field, old, write) =>
      validate?.(inDeclared(field), toDeclared(old), withOld(write));

  /** Rules deep inside an object read the whole of it from their scope. */
  function inDeclared({ value, scope }: Field<ApiObject>): Field<ApiObject> {
    const object = toDeclared(value);
    return new Field(object, { ...scope, object, old: scope.old && toDeclared(scope.old as ApiObject) });
  }

  const { status, generation, selectable } = kind;
  return {
    defaults: (object) => Object.assign(object, fromDeclared(toDeclared(object))),
    prepare: changing(kind.prepare),
    validate: (field, write) => kind.validate?.(inDeclared(field), withOld(write)),
    validateUpdate: judging(kind.validateUpdate),
    warnings: (object, write) => kind.warnings?.(toDeclared(object), withOld(write)) ?? [],
    generation: generation && reading(generation),
    status: status && { ...status, prepare: changing(status.prepare), validate: judging(status.validate) },
    selectable: selectable && Object.fromEntries(Object.entries(selectable).map(([name, read]) => [name, reading(read)])),
    columns: kind.columns?.map((column) => ({ ...column, cell: (object, now) => column.cell(toDeclared(object), now) })),
  };
}

/** A kind in one of its versions, on a server that stores it in another, or in the same. */
export function inVersion(
  kind: Kind,
  version: KindVersion,
  storageVersion: KindVersion,
  release: number,
  isServed: boolean,
): Kind {
  const own = versionOf(kind, version, release);
  const stored = versionOf(kind, storageVersion, release);
  const storage = version !== storageVersion && {
    ...kind.storage,
    apiVersion: stored.apiVersion,
    toStored: (object: ApiObject) => stored.fromDeclared(own.toDeclared(object)),
    fromStored: (objects: ApiObject[]) => objects.map((object) => own.fromDeclared(stored.toDeclared(object))),
  };
  // A version that is only read gets its defaults as it is converted.
  const rules = !own.isSameShape && (isServed ? convertedRules(kind, own) : { defaults: undefined });
  return { ...kind, ...rules, apiVersion: own.apiVersion, ...(storage && { storage }) };
}
