// JSON seen as CEL values. Nothing is copied: a member is read, as its declared type says, when it is asked for.

import { getMember, isEqual, isObject, type Json, type JsonObject, setMember } from '../../../base/json.ts';
import { isFraction } from '../../codec/json/fractions.ts';
import { fail } from '../errors.ts';
import type { Meter } from '../meter.ts';
import { contentOf, DYN, type Type } from '../types.ts';
import { CelList, CelMap } from './collections.ts';
import { Duration, Timestamp } from './time.ts';
import { Boxed, Double, equals, numberIn, Optional, typeNameOf, type Value } from './value.ts';

function viewUndeclared(json: Json): Value {
  if (typeof json === 'number') return Number.isSafeInteger(json) ? json : new Double(json);
  if (typeof json !== 'object' || json === null) return json;
  return Array.isArray(json) ? new ListView(json, DYN) : new MapView(json, DYN);
}

export function view(json: Json, type: Type): Value {
  if (json === null) return null;
  if (type.read) return type.read(json);
  const { name } = type;
  if (name === 'dyn') return viewUndeclared(json);
  switch (typeof json) {
    case 'string':
      if (name === 'string') return json;
      break;
    case 'boolean':
      if (name === 'bool') return json;
      break;
    case 'object':
      if (Array.isArray(json)) {
        if (name === 'list') return type.listKeys ? new UnorderedListView(json, type) : new ListView(json, type);
      } else if (type.field) return new ObjectView(json, type);
      else if (name === 'map') return new MapView(json, type);
      break;
    default:
      if (name === 'double') return new Double(Number(json));
      if (name === 'int' && (typeof json === 'bigint' || Number.isSafeInteger(json))) return json;
  }
  return fail(`the data does not have its declared type, ${name}`);
}

export const FRACTION_AS_INTEGER = 'invalid data, expected int, got float64: write the number without a point';
export const refusesFractions = (type: Type): boolean => type.name === 'int' || type.isIntOrString === true;

function viewMember(container: object, step: string | number, json: Json, type: Type): Value {
  if (typeof json !== 'number' || !isFraction(container, step)) return view(json, type);
  return refusesFractions(type) ? fail(FRACTION_AS_INTEGER) : new Double(json);
}

class ListView extends CelList {
  constructor(
    protected readonly items: readonly Json[],
    protected readonly type: Type,
  ) {
    super();
  }

  override get size(): number {
    return this.items.length;
  }

  at(index: number): Value {
    return viewMember(this.items, index, this.items[index] ?? null, contentOf(this.type));
  }
}

/** Text that is the same exactly for equal JSON. */
function fingerprint(json: Json | undefined): string {
  if (typeof json === 'string') return JSON.stringify(json);
  if (Array.isArray(json)) return `[${json.map(fingerprint)}]`;
  if (!isObject(json)) return String(json);
  const keys = Object.keys(json).filter((key) => json[key] !== undefined);
  return `{${keys.sort().map((key) => `${fingerprint(key)}:${fingerprint(json[key])}`)}}`;
}

/** What tells an item of a set, or of a list with these keys, from the others. */
export function identityOf(item: Json, keys: readonly string[]): string {
  return fingerprint(keys.length > 0 && isObject(item) ? keys.map((key) => getMember(item, key) ?? null) : item);
}

/** A list of type `set` or `map`: order does not count, and `+` merges. */
class UnorderedListView extends ListView {
  private identify(item: Json): string {
    return identityOf(item, this.type.listKeys ?? []);
  }

  private static jsonOf(list: CelList, meter: Meter): readonly Json[] {
    meter.step(list.size);
    return list instanceof UnorderedListView ? list.items : list.toArray().map((item) => toJson(item, meter));
  }

  override equals(other: Value, meter: Meter): boolean {
    if (!(other instanceof CelList) || other.size !== this.size) return false;
    const positions = new Map(this.items.map((item, index) => [this.identify(item), index]));
    return UnorderedListView.jsonOf(other, meter).every((item, index) => {
      const position = positions.get(this.identify(item));
      return position !== undefined && equals(this.at(position), other.at(index), meter);
    });
  }

  override concat(other: CelList, meter: Meter): CelList {
    const merged = new Map(this.items.map((item) => [this.identify(item), item]));
    for (const item of UnorderedListView.jsonOf(other, meter)) merged.set(this.identify(item), item);
    return new UnorderedListView([...merged.values()], this.type);
  }
}

class MapView extends CelMap {
  private knownKeys: string[] | undefined;

  constructor(
    readonly json: JsonObject,
    protected readonly type: Type,
  ) {
    super();
  }

  get(key: Value): Value | undefined {
    const member = typeof key === 'string' ? getMember(this.json, key) : undefined;
    return member === undefined ? undefined : viewMember(this.json, key as string, member, contentOf(this.type));
  }

  keys(): readonly string[] {
    this.knownKeys ??= Object.keys(this.json).filter((key) => this.json[key] !== undefined);
    return this.knownKeys;
  }
}

/** A field that is null counts as absent. Undeclared members are hidden, but count in comparisons. */
class ObjectView extends MapView {
  override get(name: Value): Value | undefined {
    const field = typeof name === 'string' ? this.type.field?.(name) : undefined;
    if (!field) return undefined;
    const member = getMember(this.json, field.key);
    return member == null ? undefined : viewMember(this.json, field.key, member, field.type);
  }

  override equals(other: Value, meter: Meter): boolean {
    if (!(other instanceof ObjectView)) return super.equals(other, meter);
    if (other.size !== this.size) return false;
    meter.step(this.size);
    return this.keys().every((key) => {
      const mine = this.json[key] ?? null;
      const theirs = getMember(other.json, key);
      if (theirs === undefined) return false;
      const type = this.type.field?.(key)?.type;
      return type ? equals(view(mine, type), view(theirs, type), meter) : isEqual(mine, theirs);
    });
  }
}

/** The JSON form of a result. Throws an `EvaluationError` for values that have none. */
export function toJson(value: Value, meter?: Meter, spellsTimes = false): Json {
  meter?.step();
  if (value instanceof MapView) return value.json;
  if (value instanceof CelList) return value.toArray().map((item) => toJson(item, meter, spellsTimes));
  if (value instanceof Optional) return toJson(value.value ?? null, meter, spellsTimes);
  if (value instanceof CelMap) {
    const json: JsonObject = {};
    for (const key of value.keys()) setMember(json, String(toJson(key)), toJson(value.get(key) ?? null, meter, spellsTimes));
    return json;
  }
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (spellsTimes && (value instanceof Duration || value instanceof Timestamp)) return String(value);
  if (!(value instanceof Boxed)) return value;
  return numberIn(value) ?? fail(`a ${typeNameOf(value)} has no JSON form`);
}
