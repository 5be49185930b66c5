// Drops the fields whose gate is off, without a word, as the real server does. A field that the stored object uses already
// is kept: another server may have written it with the gate on.
import { isObject, type JsonObject } from '../base/json.ts';
import type { ApiObject } from '../model/object.ts';
import type { Features } from '../model/release/features.ts';
import type { Gate } from '../model/release/gates.ts';
import { builtinSchema } from '../model/schema/builtin.ts';
import type { Schema } from '../model/schema/schema.ts';
import type { Kind, Part, Subresource, Write } from './kind.ts';

/** For a field that is not simply removed. The functions are given an object of the type that the field is declared in. */
export interface FieldGate<Holder = never> {
  readonly gate: Gate;
  isUsedIn?(holder: Holder): unknown;
  dropFrom?(holder: Holder): void;
  /** Whether the kind's `defaults` or `prepare` set it. They need not ask for the gate: it is dropped again after them. */
  readonly isDefaulted?: boolean;
  /** Whether the holder goes too, once it is empty. */
  readonly takesHolder?: boolean;
}

/** By `Type.field`, such as `PodSpec.hostUsers`. */
export type GatedFields = Readonly<Record<string, Gate | FieldGate>>;

interface Closed extends FieldGate<JsonObject> {
  readonly field: string;
}

/** A type that has closed fields, in itself or further in. */
interface Place {
  readonly closed: readonly Closed[];
  readonly inner: readonly (readonly [field: string, place: Place])[];
  /** Set for a map: the place of its values. */
  readonly values?: Place;
  /** Whether one of them `isDefaulted`. */
  readonly isSetByHooks: boolean;
}

interface Use {
  readonly closed: Closed;
  readonly holder: JsonObject;
  readonly parent: readonly [object: JsonObject, field: string] | undefined;
}

const NOWHERE: Place = { closed: [], inner: [], isSetByHooks: false };

const throughMap = (values: Place): Place => (values === NOWHERE ? NOWHERE : { ...values, closed: [], inner: [], values });

function findUses(place: Place, holder: unknown, uses: Use[], above?: JsonObject, name = ''): Use[] {
  if (Array.isArray(holder)) for (const item of holder) findUses(place, item, uses);
  if (!isObject(holder)) return uses;
  if (place.values) return findUses(place.values, Object.values(holder), uses);
  for (const closed of place.closed) {
    const isUsed = closed.isUsedIn ? closed.isUsedIn(holder) : holder[closed.field] !== undefined;
    if (isUsed) uses.push({ closed, holder, parent: above && [above, name] });
  }
  for (const [field, inner] of place.inner) if (holder[field] !== undefined) findUses(inner, holder[field], uses, holder, field);
  return uses;
}

function dropUses(place: Place, object: ApiObject, keptIn: () => readonly Use[]): void {
  const uses = findUses(place, object, []);
  if (uses.length === 0) return;
  const kept = new Set(keptIn().map(({ closed }) => closed));
  for (const { closed, holder, parent } of uses) {
    if (kept.has(closed)) continue;
    if (closed.dropFrom) closed.dropFrom(holder);
    else delete holder[closed.field];
    if (closed.takesHolder && parent && Object.values(holder).every((value) => value === undefined)) delete parent[0][parent[1]];
  }
}

/** Where the closed fields are in each type. A type is looked at when a kind that has it is first written. */
function placesOf(gated: GatedFields, features: Features): (schema: Schema) => Place {
  const places = new Map<string, Place>();
  return function placeOf(given: Schema): Place {
    if (given.type === 'map') return throughMap(placeOf(given.values));
    const schema = given.type === 'list' ? given.items : given;
    if (schema.type !== 'object' || !schema.name) return NOWHERE;
    const known = places.get(schema.name);
    if (known) return known;
    // A type may contain itself.
    places.set(schema.name, NOWHERE);
    const type = schema.name.slice(schema.name.lastIndexOf('.') + 1);
    const closed: Closed[] = [];
    const inner: [string, Place][] = [];
    for (const { name: field, schema: ofField } of schema.fields.values()) {
      const declared = gated[`${type}.${field}`];
      const entry = typeof declared === 'string' ? { gate: declared } : (declared as FieldGate<JsonObject> | undefined);
      if (entry && !features.has(entry.gate)) closed.push({ ...entry, field });
      const further = placeOf(ofField);
      if (further !== NOWHERE) inner.push([field, further]);
    }
    const isSetByHooks = closed.some(({ isDefaulted }) => isDefaulted) || inner.some(([, place]) => place.isSetByHooks);
    const place = closed.length + inner.length > 0 ? { closed, inner, isSetByHooks } : NOWHERE;
    places.set(schema.name, place);
    return place;
  };
}

const isPart = (subresource: Subresource<ApiObject>): subresource is Part<ApiObject> =>
  !('accepts' in subresource || 'connect' in subresource);

/** Returns what makes a kind drop the fields that any of `kinds` has put behind a gate that is off. */
export function fieldGating(kinds: readonly Kind[], features: Features): (kind: Kind) => Kind {
  const placeOf = placesOf(Object.assign({}, ...kinds.map(({ gated }) => gated)), features);

  return (kind) => {
    let known: Place | undefined;
    const root = (): Place => (known ??= placeOf(builtinSchema(kind.apiVersion, kind.kind, features.release)));

    function guarded<W extends Write<ApiObject>>(prepare?: (object: ApiObject, write: W) => void) {
      return (object: ApiObject, write: W): void => {
        const place = root();
        const stored = (): Use[] => findUses(place, write.old, []);
        dropUses(place, object, stored);
        prepare?.(object, write);
        if (place.isSetByHooks) dropUses(place, object, stored);
      };
    }

    /** Defaults are also applied to what is read, where no `prepare` follows. */
    function defaults(object: ApiObject): void {
      const place = root();
      const before = place.isSetByHooks && findUses(place, object, []);
      kind.defaults?.(object);
      if (before) dropUses(place, object, () => before);
    }

    const guardedPart = <P extends Part<ApiObject>>(part: P): P => ({ ...part, prepare: guarded(part.prepare) });
    const subresources = Object.entries(kind.subresources ?? {}).map(([name, sub]) => [
      name,
      isPart(sub) ? guardedPart(sub) : sub,
    ]);
    return {
      ...kind,
      defaults: kind.defaults && defaults,
      prepare: guarded(kind.prepare),
      status: kind.status && guardedPart(kind.status),
      subresources: Object.fromEntries(subresources),
    };
  };
}
