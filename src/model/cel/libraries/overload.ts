// How a library declares a function: its types, what it does, and what that costs.
import type { Meter } from '../meter.ts';
import type { Node } from '../syntax/tree.ts';
import { type Type, typeVariable } from '../types.ts';
import type { Value } from '../values/value.ts';

/** What is known of an argument before any evaluation. */
export interface Bound {
  readonly size: number;
  /** The size of a list's items. */
  readonly itemSize: number;
  readonly type: Type;
  /** The value of a literal. */
  readonly literal: Value | undefined;
}

export interface Traits {
  /** The cost of a call, from the sizes of its arguments. It is 1 unless given. */
  readonly cost?: (...sizes: number[]) => number;
  /** The most that a call can cost, where that is not `cost` of the largest arguments. */
  readonly maxCost?: (...args: Bound[]) => number;
  /** The largest result. Without it, that is unknown. */
  readonly maxSize?: (...args: Bound[]) => number;
  /** Looks at the arguments as written, and calls `fail` if the call can never work. */
  readonly checkLiterals?: (args: readonly Node[], typeOf: (node: Node) => Type, meter: Meter) => void;
  /** The minor release of Kubernetes that brought it. */
  readonly since?: number;
}

export interface Overload extends Traits {
  readonly name: string;
  readonly isMethod: boolean;
  /** A method's receiver comes first. */
  readonly parameters: readonly Type[];
  readonly result: Type;
  /** Takes the arguments, then the meter. */
  readonly run: (...args: (Value | Meter)[]) => Value;
}

type Arguments<P> = { -readonly [I in keyof P]: P[I] extends Type<infer V> ? V : never };
type Declare = <const P extends readonly Type[]>(
  name: string,
  parameters: P,
  result: Type,
  run: (...args: [...Arguments<P>, Meter]) => Value,
  traits?: Traits,
) => Overload;

function declarer(isMethod: boolean): Declare {
  return (name, parameters, result, run, traits) => ({ name, isMethod, parameters, result, run: run as never, ...traits });
}

/** Declares `name(a, b)`. */
export const func = declarer(false);
/** Declares `a.name(b)`. */
export const method = declarer(true);

export function since(minor: number, overloads: readonly Overload[]): Overload[] {
  return overloads.map((overload) => ({ since: minor, ...overload }));
}

export const A = typeVariable('A');
export const B = typeVariable('B');

/** The cost of reading that many characters. */
export const scan = (size: number): number => Math.ceil(size * 0.1);
/** The traits of a function that reads its first argument once. */
export const SCANS: Traits = { cost: scan };
/** Likewise, with a result that is no larger. */
export const SCANS_AND_KEEPS_SIZE: Traits = { cost: scan, maxSize: ({ size }) => size };
