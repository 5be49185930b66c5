import { BOOL, INT, type Type } from '../types.ts';
import type { Ordered } from '../values/value.ts';
import { method, type Overload } from './overload.ts';

/** The methods that stand in for `<` and `>` on a library's own type. */
export function comparisons(type: Type<Ordered>): Overload[] {
  return [
    method('compareTo', [type, type], INT, (left, right) => Math.sign(left.compareTo(right))),
    method('isLessThan', [type, type], BOOL, (left, right) => left.compareTo(right) < 0),
    method('isGreaterThan', [type, type], BOOL, (left, right) => left.compareTo(right) > 0),
  ];
}
