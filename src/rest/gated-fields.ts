// Drops the fields whose feature is off in the emulated release, unless the stored object uses them already.
import { isObject, type JsonObject } from '../base/json.ts';
import type { ApiObject } from '../model/object.ts';
import { DROPPED_WHEN_EMPTY, KEPT_SINCE, RESET_TO } from '../model/release/gated-fields.ts';
import { builtinSchema } from '../model/schema/builtin.ts';
import type { Schema } from '../model/schema/schema.ts';
import type { Kind, Write } from './kind.ts';

/** A type that has gated fields, in itself or further in. */
interface Place {
  readonly type: string;
  readonly gated: readonly string[];
  readonly inner: readonly (readonly [field: string, place: Place])[];
}

/** A gated field that an object has. */
interface Use {
  /** `Type.field`. */
  readonly gate: string;
  drop(): void;
}

function placeOf(given: Schema, release: number, above: readonly Schema[] = []): Place | undefined {
  const schema = given.type === 'list' ? given.items : given;
  if (schema.type !== 'object' || above.includes(schema)) return undefined;
  const type = schema.name?.split('.').at(-1) ?? '';
  const gated: string[] = [];
  const inner: [string, Place][] = [];
  for (const field of schema.fields.values()) {
    const isGated = release < (KEPT_SINCE[type]?.[field.name] ?? 0);
    const place = !isGated && placeOf(field.schema, release, [...above, schema]);
    if (isGated) gated.push(field.name);
    if (place) inner.push([field.name, place]);
  }
  return gated.length + inner.length > 0 ? { type, gated, inner } : undefined;
}

function findUses(place: Place, holder: unknown, uses: Use[], parent?: JsonObject, name = ''): Use[] {
  if (Array.isArray(holder)) for (const item of holder) findUses(place, item, uses);
  if (!isObject(holder)) return uses;
  for (const field of place.gated) {
    if (holder[field] === undefined) continue;
    const gate = `${place.type}.${field}`;
    const harmless = RESET_TO[gate];
    if (holder[field] === harmless) continue;
    const drop = (): void => {
      if (harmless) holder[field] = harmless;
      else delete holder[field];
      if (parent && DROPPED_WHEN_EMPTY.includes(place.type) && Object.keys(holder).length === 0) delete parent[name];
    };
    uses.push({ gate, drop });
  }
  for (const [field, inner] of place.inner) findUses(inner, holder[field], uses, holder, field);
  return uses;
}

export function withGatedFields(kind: Kind, release: number): Kind {
  let root: Place | undefined;

  function usesIn(object: ApiObject | undefined): Use[] {
    root ??= placeOf(builtinSchema(kind.apiVersion, kind.kind, release), release) ?? { type: '', gated: [], inner: [] };
    return findUses(root, object, []);
  }

  const gatesIn = (object: ApiObject | undefined): Set<string> => new Set(usesIn(object).map(({ gate }) => gate));

  function dropAllBut(kept: ReadonlySet<string>, object: ApiObject): void {
    for (const { gate, drop } of usesIn(object)) if (!kept.has(gate)) drop();
  }

  /** The kind's own `prepare` must not see those fields, and may set some. */
  function around<W extends Write<ApiObject>>(
    prepare?: (object: ApiObject, write: W) => void,
  ): (object: ApiObject, write: W) => void {
    return (object, write) => {
      const kept = gatesIn(write.old);
      dropAllBut(kept, object);
      prepare?.(object, write);
      dropAllBut(kept, object);
    };
  }

  /** Defaults are also applied to what is read, where no `prepare` follows. */
  function defaults(object: ApiObject): void {
    const kept = gatesIn(object);
    kind.defaults?.(object);
    dropAllBut(kept, object);
  }

  return {
    ...kind,
    defaults: kind.defaults && defaults,
    prepare: around(kind.prepare),
    status: kind.status && { ...kind.status, prepare: around(kind.status.prepare) },
  };
}
