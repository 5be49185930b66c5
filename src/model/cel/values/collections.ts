// Lists and maps. Those that view JSON are in views.ts.
import { fail } from '../errors.ts';
import { checkResultSize, type Meter } from '../meter.ts';
import { Boxed, Double, equals, numberIn, typeNameOf, Uint, type Value } from './value.ts';

export abstract class CelList extends Boxed {
  readonly typeName = 'list';

  /** `index` must be in range. */
  abstract at(index: number): Value;

  toArray(): readonly Value[] {
    const items: Value[] = [];
    for (let index = 0; index < this.size; index++) items.push(this.at(index));
    return items;
  }

  indexOf(wanted: Value, meter: Meter): number {
    meter.step(this.size);
    for (let index = 0; index < this.size; index++) if (equals(wanted, this.at(index), meter)) return index;
    return -1;
  }

  concat(other: CelList, meter: Meter): CelList {
    checkResultSize(this.size + other.size);
    meter.step(this.size + other.size);
    return new ValueList(this.toArray().concat(other.toArray()));
  }

  equals(other: Value, meter: Meter): boolean {
    if (!(other instanceof CelList) || other.size !== this.size) return false;
    meter.step(this.size);
    for (let index = 0; index < this.size; index++) if (!equals(this.at(index), other.at(index), meter)) return false;
    return true;
  }
}

export class ValueList extends CelList {
  constructor(private readonly items: readonly Value[]) {
    super();
  }

  override get size(): number {
    return this.items.length;
  }

  at(index: number): Value {
    return this.items[index] as Value;
  }

  override toArray(): readonly Value[] {
    return this.items;
  }
}

/** Maps and objects, which differ only to the type checker. */
export abstract class CelMap extends Boxed {
  readonly typeName: string = 'map';

  abstract get(key: Value): Value | undefined;
  abstract keys(): readonly Value[];

  has(key: Value): boolean {
    return this.get(key) !== undefined;
  }

  override get size(): number {
    return this.keys().length;
  }

  equals(other: Value, meter: Meter): boolean {
    const keys = this.keys();
    if (!(other instanceof CelMap) || other.size !== keys.length) return false;
    meter.step(keys.length);
    return keys.every((key) => {
      const theirs = other.get(key);
      return theirs !== undefined && equals(this.get(key) ?? null, theirs, meter);
    });
  }
}

/** Numbers that are equal are one key, whatever their types. */
function slotOf(key: Value): unknown {
  if (!(key instanceof Uint || key instanceof Double)) return key;
  const small = Number(numberIn(key));
  return Number.isSafeInteger(small) || !Number.isInteger(small) ? small : BigInt(key.value);
}

export class ValueMap extends CelMap {
  private readonly entries = new Map<unknown, { key: Value; value: Value }>();

  override get size(): number {
    return this.entries.size;
  }

  get(key: Value): Value | undefined {
    return this.entries.get(slotOf(key))?.value;
  }

  keys(): readonly Value[] {
    return Array.from(this.entries.values(), ({ key }) => key);
  }

  /** Only for whoever is still building the map. */
  set(key: Value, value: Value): void {
    if (key instanceof Uint8Array) fail(`a map key cannot be of type ${typeNameOf(key)}`);
    this.entries.set(slotOf(key), { key, value });
  }
}
