import { fail } from '../errors.ts';
import { BOOL, listOf, optionalOf } from '../types.ts';
import { type CelList, ValueList } from '../values/collections.ts';
import { Duration, FIRST_INSTANT, Timestamp } from '../values/time.ts';
import { numberIn, Optional, sizeOf, type Value } from '../values/value.ts';
import { A, func, method, type Overload, since, type Traits } from './overload.ts';

const MAYBE = optionalOf(A);
const FREE_AT_RUN_TIME: Traits = { cost: () => 0, maxCost: () => 1 };

function isZero(value: Value): boolean {
  if (value instanceof Duration) return value.nanoseconds === 0n;
  if (value instanceof Timestamp) return value.nanoseconds === FIRST_INSTANT;
  if (value instanceof Optional) return false;
  return value === null || value === false || Number(numberIn(value) ?? sizeOf(value)) === 0;
}

const itemAt = (list: CelList, index: number): Optional => new Optional(list.size > 0 ? list.at(index) : undefined);

function unwrap(list: CelList): ValueList {
  const contents = list
    .toArray()
    .map((item) => (item instanceof Optional ? item.value : fail('only optionals can be unwrapped')));
  return new ValueList(contents.filter((content) => content !== undefined));
}

export const optionals: Overload[] = since(28, [
  func('optional.of', [A], MAYBE, (value) => new Optional(value)),
  func('optional.ofNonZeroValue', [A], MAYBE, (value) => new Optional(isZero(value) ? undefined : value)),
  func('optional.none', [], MAYBE, () => new Optional(undefined)),
  func('optional.unwrap', [listOf(MAYBE)], listOf(A), unwrap),
  method('unwrapOpt', [listOf(MAYBE)], listOf(A), unwrap),
  method('hasValue', [MAYBE], BOOL, ({ value }) => value !== undefined),
  method('value', [MAYBE], A, ({ value }) => (value === undefined ? fail('the optional has no value') : value)),
  method('or', [MAYBE, MAYBE], MAYBE, (first, second) => (first.value === undefined ? second : first), FREE_AT_RUN_TIME),
  method('orValue', [MAYBE, A], A, ({ value }, fallback) => (value === undefined ? fallback : value), FREE_AT_RUN_TIME),
  method('first', [listOf(A)], MAYBE, (list) => itemAt(list, 0)),
  method('last', [listOf(A)], MAYBE, (list) => itemAt(list, list.size - 1)),
]);
