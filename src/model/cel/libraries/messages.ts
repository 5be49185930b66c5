// Literals of protobuf's well-known messages, such as `google.protobuf.Duration{seconds: 1}`. The parser makes each a call of a
// function that is named after the message and the fields that it sets.
import { BOOL, BYTES, DOUBLE, DURATION, INT, STRING, TIMESTAMP, type Type, UINT } from '../types.ts';
import { Duration, SECOND, Timestamp } from '../values/time.ts';
import { Double, type Int, Uint, type Value } from '../values/value.ts';
import { func, type Overload } from './overload.ts';

const COSTS = { cost: () => 40 };

const WRAPPERS: [name: string, type: Type, zero: Value][] = [
  ['Bool', BOOL, false],
  ['Bytes', BYTES, new Uint8Array()],
  ['Double', DOUBLE, new Double(0)],
  ['Int64', INT, 0],
  ['UInt64', UINT, new Uint(0n)],
  ['String', STRING, ''],
];

function timeLiterals(type: Type, make: (nanoseconds: bigint) => Value): Overload[] {
  const of = (seconds: Int, nanos: Int): Value => make(BigInt(seconds) * SECOND + BigInt(nanos));
  return [
    func(`${type.name}{}`, [], type, () => of(0, 0), COSTS),
    func(`${type.name}{seconds}`, [INT], type, (seconds) => of(seconds, 0), COSTS),
    func(`${type.name}{nanos}`, [INT], type, (nanos) => of(0, nanos), COSTS),
    func(`${type.name}{nanos,seconds}`, [INT, INT], type, (nanos, seconds) => of(seconds, nanos), COSTS),
  ];
}

export const messages: Overload[] = [
  ...timeLiterals(DURATION, (nanoseconds) => new Duration(nanoseconds)),
  ...timeLiterals(TIMESTAMP, (nanoseconds) => new Timestamp(nanoseconds)),
  ...WRAPPERS.flatMap(([name, type, zero]) => [
    func(`google.protobuf.${name}Value{}`, [], type, () => zero, COSTS),
    func(`google.protobuf.${name}Value{value}`, [type], type, (value) => value, COSTS),
  ]),
];
