// Values at run time. Null, booleans, integers, strings and bytes are JavaScript's own; the rest extend `Boxed`.
import { compareText } from '../../../base/json.ts';
import { fail } from '../errors.ts';
import type { Meter } from '../meter.ts';

/** A `number` when that is safe, else a `bigint`, as in the server's JSON. */
export type Int = number | bigint;
export type Value = null | boolean | Int | string | Uint8Array | Boxed;

export abstract class Boxed {
  abstract readonly typeName: string;
  abstract equals(other: Value, meter: Meter): boolean;

  /** How many items it has, as far as cost goes. */
  get size(): number {
    return 1;
  }
}

export class Double extends Boxed {
  readonly typeName = 'double';

  constructor(readonly value: number) {
    super();
  }

  equals(other: Value): boolean {
    return compareNumbers(this, other) === 0;
  }
}

export class Uint extends Boxed {
  readonly typeName = 'uint';

  constructor(readonly value: bigint) {
    super();
    if (BigInt.asUintN(64, value) !== value) fail('unsigned integer overflow');
  }

  equals(other: Value): boolean {
    return compareNumbers(this, other) === 0;
  }
}

export class TypeValue extends Boxed {
  readonly typeName = 'type';

  constructor(readonly name: string) {
    super();
  }

  equals(other: Value): boolean {
    return other instanceof TypeValue && other.name === this.name;
  }
}

export class Optional extends Boxed {
  readonly typeName = 'optional_type';

  constructor(readonly value: Value | undefined) {
    super();
  }

  override get size(): number {
    return this.value === undefined ? 1 : sizeOf(this.value);
  }

  equals(other: Value, meter: Meter): boolean {
    if (!(other instanceof Optional)) return false;
    if (this.value === undefined || other.value === undefined) return this.value === other.value;
    return equals(this.value, other.value, meter);
  }
}

/** A value on a line, such as a point in time. */
export abstract class Ordered extends Boxed {
  abstract compareTo(other: this): number;

  equals(other: Value): boolean {
    return typeNameOf(other) === this.typeName && this.compareTo(other as this) === 0;
  }
}

export function toInt(value: bigint): Int {
  const small = Number(value);
  if (Number.isSafeInteger(small)) return small;
  return BigInt.asIntN(64, value) === value ? value : fail('integer overflow');
}

export function typeNameOf(value: Value): string {
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value !== 'object') return 'int';
  if (value === null) return 'null_type';
  return value instanceof Uint8Array ? 'bytes' : value.typeName;
}

export function sizeOf(value: Value): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object' || value === null) return 1;
  return value instanceof Uint8Array ? value.length : value.size;
}

export function numberIn(value: Value): Int | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  return value instanceof Double || value instanceof Uint ? value.value : undefined;
}

/** NaN unless both are numbers with an order. Beside a double, an integer is rounded to a double. */
function compareNumbers(left: Value, right: Value): number {
  let a = numberIn(left);
  let b = numberIn(right);
  if (a === undefined || b === undefined) return Number.NaN;
  if (left instanceof Double || right instanceof Double) [a, b] = [Number(a), Number(b)];
  if (a < b) return -1;
  if (a > b) return 1;
  return a <= b ? 0 : Number.NaN;
}

export function equals(left: Value, right: Value, meter: Meter): boolean {
  if (typeof left === 'string' || typeof left === 'boolean' || left === null) return left === right;
  if (typeof left !== 'object') return left === right || (typeof right === 'object' && compareNumbers(left, right) === 0);
  if (left instanceof Uint8Array) return right instanceof Uint8Array && Buffer.compare(left, right) === 0;
  return left.equals(right, meter);
}

/** Negative, zero or positive. */
export function compare(left: Value, right: Value): number {
  if (typeof left === 'number' && typeof right === 'number') return left - right;
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right);
  if (typeof left === 'boolean' && typeof right === 'boolean') return Number(left) - Number(right);
  if (left instanceof Uint8Array && right instanceof Uint8Array) return Buffer.compare(left, right);
  if (left instanceof Ordered && typeNameOf(right) === left.typeName) return left.compareTo(right as Ordered);
  const order = compareNumbers(left, right);
  return Number.isNaN(order) ? fail(`these ${typeNameOf(left)} and ${typeNameOf(right)} values have no order`) : order;
}
