// Lists and maps: sizes, Kubernetes' list functions, sets, and the general extensions of 1.34 and later.

import { LIST_COST } from '../costs.ts';
import { fail } from '../errors.ts';
import { checkResultSize, type Meter } from '../meter.ts';
import { BOOL, contentOf, DOUBLE, DURATION, DYN, INT, listOf, mapOf, type Type, UINT } from '../types.ts';
import { CelList, ValueList } from '../values/collections.ts';
import { Duration } from '../values/time.ts';
import { compare, Double, equals, type Int, typeNameOf, Uint, type Value } from '../values/value.ts';
import { ORDERED_TYPES, operators } from './operators.ts';
import { A, B, type Bound, func, method, type Overload, scan, since, type Traits } from './overload.ts';

function maxWalkCost({ size, itemSize, type }: Bound): number {
  if (type.name !== 'list') return scan(size);
  const { name } = contentOf(type);
  return size * (name === 'string' || name === 'bytes' ? 1 + scan(itemSize) : 1);
}

const WALKS: Traits = { cost: (size) => size, maxCost: maxWalkCost };
const ZEROS: [Type, Value][] = [
  [INT, 0],
  [UINT, new Uint(0n)],
  [DOUBLE, new Double(0)],
  [DURATION, new Duration(0n)],
];

function isSorted(list: CelList): boolean {
  return list.toArray().every((item, index) => index === 0 || compare(list.at(index - 1), item) <= 0);
}

/** The least item for a `direction` of -1, the greatest for 1. */
function extreme(list: CelList, direction: number): Value {
  if (list.size === 0) fail('an empty list has no least or greatest item');
  return list.toArray().reduce((best, item) => (compare(item, best) * direction > 0 ? item : best));
}

function sum(list: CelList, zero: Value, meter: Meter): Value {
  if (list.size === 0) return zero;
  const name = typeNameOf(list.at(0));
  const isSummable = ZEROS.some(([type]) => type.name === name) && list.toArray().every((item) => typeNameOf(item) === name);
  const add = operators.find((overload) => overload.name === '+' && overload.parameters[0]?.name === name);
  if (!add || !isSummable) return fail('sum() needs numbers or durations of one type');
  return list.toArray().reduce((total, item) => add.run(total, item, meter));
}

function lastIndexOf(list: CelList, wanted: Value, meter: Meter): number {
  return list.toArray().findLastIndex((item) => equals(wanted, item, meter));
}

/** Lets one expression read a value that may be a list or a scalar. */
const includes = (target: Value, wanted: Value, meter: Meter): boolean =>
  target instanceof CelList ? target.indexOf(wanted, meter) >= 0 : equals(target, wanted, meter);

const containsAll = (list: CelList, part: CelList, meter: Meter): boolean =>
  part.toArray().every((item) => list.indexOf(item, meter) >= 0);

function setFunction(name: string, passes: number, holds: (left: CelList, right: CelList, meter: Meter) => boolean): Overload {
  return func(`sets.${name}`, [listOf(A), listOf(A)], BOOL, holds, {
    since: 29,
    cost: (left, right) => 1 + passes * left * right,
  });
}

function slice(list: CelList, start: Int, end: Int): ValueList {
  if (start < 0 || start > end || end > list.size) fail(`index out of range: ${start} to ${end}`);
  return new ValueList(list.toArray().slice(Number(start), Number(end)));
}

function flatten(list: CelList, depth: Int, meter: Meter): readonly Value[] {
  if (depth < 0) fail('the depth may not be negative');
  meter.charge(list.size);
  return list
    .toArray()
    .flatMap((item) => (depth > 0 && item instanceof CelList ? flatten(item, Number(depth) - 1, meter) : [item]));
}

function range(count: Int, meter: Meter): ValueList {
  const length = Math.max(Number(count), 0);
  checkResultSize(length);
  meter.charge(length);
  return new ValueList(Array.from({ length }, (_, index) => index));
}

const COPIES: Traits = { cost: (size) => size + LIST_COST + 1, maxSize: ({ size }) => size };
const COMPARES_PAIRS: Traits = { ...COPIES, cost: (size) => 2 * size * size + LIST_COST + 1 };

export const lists: Overload[] = [
  ...[func, method].flatMap((declare) => [
    declare('size', [listOf(A)], INT, ({ size }) => size),
    declare('size', [mapOf(A, B)], INT, ({ size }) => size),
  ]),

  ...ORDERED_TYPES.flatMap((type) => [
    method('isSorted', [listOf(type)], BOOL, isSorted, WALKS),
    method('min', [listOf(type)], type, (list) => extreme(list, -1), WALKS),
    method('max', [listOf(type)], type, (list) => extreme(list, 1), WALKS),
  ]),
  ...ZEROS.map(([type, zero]) => method('sum', [listOf(type)], type, (list, meter) => sum(list, zero, meter), WALKS)),
  method('indexOf', [listOf(A), A], INT, (list, wanted, meter) => list.indexOf(wanted, meter), WALKS),
  method('lastIndexOf', [listOf(A), A], INT, lastIndexOf, WALKS),

  method('includes', [DYN, DYN], BOOL, includes, { ...WALKS, maxCost: ({ size }) => size, since: 37 }),

  setFunction('contains', 1, containsAll),
  setFunction('equivalent', 2, (left, right, meter) => containsAll(left, right, meter) && containsAll(right, left, meter)),
  setFunction('intersects', 1, (left, right, meter) => left.toArray().some((item) => right.indexOf(item, meter) >= 0)),

  ...since(34, [
    method('slice', [listOf(A), INT, INT], listOf(A), slice, COPIES),
    method('reverse', [listOf(A)], listOf(A), (list) => new ValueList(list.toArray().toReversed()), COPIES),
    method('flatten', [listOf(listOf(A))], listOf(A), (list, meter) => new ValueList(flatten(list, 1, meter))),
    method('flatten', [listOf(DYN), INT], listOf(DYN), (...args) => new ValueList(flatten(...args))),
    method(
      'distinct',
      [listOf(A)],
      listOf(A),
      (list, meter) => new ValueList(list.toArray().filter((item, index) => list.indexOf(item, meter) >= index)),
      COMPARES_PAIRS,
    ),
    ...ORDERED_TYPES.map((type) =>
      method('sort', [listOf(type)], listOf(type), (list) => new ValueList(list.toArray().toSorted(compare)), COMPARES_PAIRS),
    ),
    func('lists.range', [INT], listOf(INT), range, { cost: () => LIST_COST + 1 }),
  ]),
];
