// Drops the fields whose feature is off in the emulated release, unless the stored object uses them already.
import { isObject, type Json, type JsonObject } from '../../api/json.ts';
import type { ApiObject } from '../../api/object.ts';
import { DROPPED_WHEN_EMPTY, KEPT_SINCE } from '../../release/gated-fields.ts';
import { builtinSchema } from '../../schema/builtin.ts';
import type { Schema } from '../../schema/schema.ts';
import type { Kind, Write } from '../kind.ts';

interface Gate {
  readonly field: string;
  readonly dropsHolder: boolean;
  /** The ways to each object that may hold the field. Lists on the way are not spelled out. */
  readonly holders: string[][];
}

function findGates(root: Schema, release: number): Gate[] {
  const gates = new Map<string, Gate>();

  function visit(given: Schema, path: string[], above: readonly Schema[]): void {
    const schema = given.type === 'list' ? given.items : given;
    if (schema.type !== 'object' || above.includes(schema)) return;
    const type = schema.name?.split('.').at(-1) ?? '';
    for (const { name: field, schema: inner } of schema.fields.values()) {
      if (release >= (KEPT_SINCE[type]?.[field] ?? 0)) visit(inner, [...path, field], [...above, schema]);
      else {
        const gate = gates.get(`${type}.${field}`) ?? { field, dropsHolder: DROPPED_WHEN_EMPTY.includes(type), holders: [] };
        gate.holders.push(path);
        gates.set(`${type}.${field}`, gate);
      }
    }
  }

  visit(root, [], []);
  return [...gates.values()];
}

function objectsAt(root: ApiObject, path: readonly string[]): JsonObject[] {
  let found = [root as object].filter(isObject);
  for (const step of path) {
    if (found.length === 0) break;
    found = found.flatMap((object): Json | undefined | Json[] => object[step]).filter(isObject);
  }
  return found;
}

function drop(object: ApiObject, old: ApiObject | undefined, { field, dropsHolder, holders }: Gate): void {
  const usesAt = (root: ApiObject, path: string[]): boolean =>
    objectsAt(root, path).some((holder) => holder[field] !== undefined);
  const used = holders.filter((path) => usesAt(object, path));
  if (used.length === 0 || (old && holders.some((path) => usesAt(old, path)))) return;
  for (const path of used) {
    const name = path.at(-1) as string;
    for (const parent of dropsHolder ? objectsAt(object, path.slice(0, -1)) : []) {
      if (isObject(parent[name]) && Object.keys(parent[name]).join() === field) delete parent[name];
    }
    for (const holder of objectsAt(object, path)) delete holder[field];
  }
}

export function withGatedFields(kind: Kind, release: number): Kind {
  let gates: Gate[] | undefined;

  /** The kind's own `prepare` must not see those fields, and may set some. */
  function around<W extends Write<ApiObject>>(
    prepare?: (object: ApiObject, write: W) => void,
  ): (object: ApiObject, write: W) => void {
    return (object, write) => {
      gates ??= findGates(builtinSchema(kind.apiVersion, kind.kind, release), release);
      for (const gate of gates) drop(object, write.old, gate);
      prepare?.(object, write);
      for (const gate of gates) drop(object, write.old, gate);
    };
  }

  return {
    ...kind,
    prepare: around(kind.prepare),
    status: kind.status && { ...kind.status, prepare: around(kind.status.prepare) },
  };
}
