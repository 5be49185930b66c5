// Arithmetic, comparison and the other operators.
import { fail } from '../errors.ts';
import { BOOL, BYTES, DOUBLE, DURATION, INT, listOf, mapOf, STRING, TIMESTAMP, type Type, UINT } from '../types.ts';
import { Duration, Timestamp } from '../values/time.ts';
import { compare, Double, equals, type Int, toInt, Uint } from '../values/value.ts';
import { A, B, type Bound, func, type Overload, scan, type Traits } from './overload.ts';

export const ORDERED_TYPES: readonly Type[] = [INT, UINT, DOUBLE, BOOL, STRING, BYTES, DURATION, TIMESTAMP];
const NUMBER_TYPES: readonly Type[] = [INT, UINT, DOUBLE];
/** What comparing two values of a library's type costs, however long their text was. */
const EQUALITY_COSTS = new Map(
  Object.entries({ 'net.IP': 1, 'net.CIDR': 1, 'kubernetes.Quantity': 1, 'kubernetes.Semver': 1, 'kubernetes.NamedFormat': 7 }),
);

const scanShorter = (left: number, right: number): number => scan(Math.min(left, right));
const sizeOfBoth = (left: Bound, right: Bound): number => left.size + right.size;
const JOINS: Traits = { cost: (left, right) => scan(left + right), maxSize: sizeOfBoth };

function maxEqualityCost(left: Bound, right: Bound): number {
  const name = left.type.name === right.type.name ? left.type.name : '';
  return name === 'kubernetes.URL' ? scan(right.size) : (EQUALITY_COSTS.get(name) ?? scanShorter(left.size, right.size));
}

const nonZero = (divisor: bigint): bigint => (divisor === 0n ? fail('division by zero') : divisor);

/** `quick` serves while the result is a safe integer, and `exact` beyond. */
function wholeNumbers(
  name: string,
  quick: (a: number, b: number) => number,
  exact: (a: bigint, b: bigint) => bigint,
): Overload[] {
  const onInts = (a: Int, b: Int): Int => {
    const result = typeof a === 'number' && typeof b === 'number' ? quick(a, b) : Number.NaN;
    // Adding zero turns -0 into 0.
    return Number.isSafeInteger(result) ? result + 0 : toInt(exact(BigInt(a), BigInt(b)));
  };
  return [func(name, [INT, INT], INT, onInts), func(name, [UINT, UINT], UINT, (a, b) => new Uint(exact(a.value, b.value)))];
}

function doubles(name: string, operate: (a: number, b: number) => number): Overload {
  return func(name, [DOUBLE, DOUBLE], DOUBLE, (a, b) => new Double(operate(a.value, b.value)));
}

function ordering(name: string, holds: (order: number) => boolean): Overload[] {
  const declare = (left: Type, right: Type, traits: Traits): Overload =>
    func(name, [left, right], BOOL, (a, b) => holds(compare(a, b)), traits);
  return [
    ...ORDERED_TYPES.map((type) => declare(type, type, type === STRING || type === BYTES ? { cost: scanShorter } : {})),
    ...NUMBER_TYPES.flatMap((left) =>
      NUMBER_TYPES.filter((right) => right !== left).map((right) => declare(left, right, { since: 28 })),
    ),
  ];
}

function remainder(a: bigint, b: bigint): bigint {
  return a === -(2n ** 63n) && b === -1n ? fail('integer overflow') : a % nonZero(b);
}

export const operators: Overload[] = [
  func('!', [BOOL], BOOL, (a) => !a),
  func('-', [INT], INT, (a) => toInt(-BigInt(a))),
  func('-', [DOUBLE], DOUBLE, (a) => new Double(-a.value)),

  func('==', [A, A], BOOL, equals, { cost: scanShorter, maxCost: maxEqualityCost }),
  func('!=', [A, A], BOOL, (a, b, meter) => !equals(a, b, meter), { cost: scanShorter }),
  ...ordering('<', (order) => order < 0),
  ...ordering('<=', (order) => order <= 0),
  ...ordering('>', (order) => order > 0),
  ...ordering('>=', (order) => order >= 0),
  func('in', [A, listOf(A)], BOOL, (item, list, meter) => list.indexOf(item, meter) >= 0, { cost: (_item, size) => size }),
  func('in', [A, mapOf(A, B)], BOOL, (key, map) => map.has(key)),

  ...wholeNumbers(
    '+',
    (a, b) => a + b,
    (a, b) => a + b,
  ),
  ...wholeNumbers(
    '-',
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  ...wholeNumbers(
    '*',
    (a, b) => a * b,
    (a, b) => a * b,
  ),
  ...wholeNumbers(
    '/',
    (a, b) => (a - (a % b)) / b,
    (a, b) => a / nonZero(b),
  ),
  ...wholeNumbers('%', (a, b) => a % b, remainder),
  doubles('+', (a, b) => a + b),
  doubles('-', (a, b) => a - b),
  doubles('*', (a, b) => a * b),
  doubles('/', (a, b) => a / b),

  func('+', [STRING, STRING], STRING, (a, b) => a + b, JOINS),
  func('+', [BYTES, BYTES], BYTES, (a, b) => Buffer.concat([a, b]), JOINS),
  func('+', [listOf(A), listOf(A)], listOf(A), (a, b, meter) => a.concat(b, meter), { maxSize: sizeOfBoth }),

  func('+', [DURATION, DURATION], DURATION, (a, b) => new Duration(a.nanoseconds + b.nanoseconds)),
  func('+', [TIMESTAMP, DURATION], TIMESTAMP, (a, b) => new Timestamp(a.nanoseconds + b.nanoseconds, a.zone).checked()),
  func('+', [DURATION, TIMESTAMP], TIMESTAMP, (a, b) => new Timestamp(a.nanoseconds + b.nanoseconds, b.zone).checked()),
  func('-', [DURATION, DURATION], DURATION, (a, b) => new Duration(a.nanoseconds - b.nanoseconds)),
  func('-', [TIMESTAMP, DURATION], TIMESTAMP, (a, b) => new Timestamp(a.nanoseconds - b.nanoseconds, a.zone).checked()),
  func('-', [TIMESTAMP, TIMESTAMP], DURATION, (a, b) => new Duration(a.nanoseconds - b.nanoseconds)),
];
