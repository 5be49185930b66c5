// Calls of library functions. The arguments' types are checked again, since `dyn` and null get past the type checker.
import type { Overload } from '../libraries/overload.ts';
import type { Type } from '../types.ts';
import { Optional, sizeOf, typeNameOf, type Value } from '../values/value.ts';
import { noOverload, type Step } from './frame.ts';

/** The name that an argument's type must have, if any. */
const guardOf = (type: Type | undefined): string | undefined =>
  !type || type.isVariable || type.name === 'dyn' ? undefined : type.name;
const passes = (guard: string | undefined, value: Value): boolean => guard === undefined || typeNameOf(value) === guard;

function unaryCall({ name, parameters, run, cost }: Overload, first: Step): Step {
  const guard = guardOf(parameters[0]);
  return (frame) => {
    const a = first(frame);
    if (!passes(guard, a)) noOverload(name, a);
    frame.charge(cost ? cost(sizeOf(a)) : 1);
    return run(a, frame);
  };
}

function binaryCall({ name, parameters, run, cost }: Overload, first: Step, second: Step): Step {
  const [firstGuard, secondGuard] = parameters.map(guardOf);
  return (frame) => {
    const a = first(frame);
    const b = second(frame);
    if (!passes(firstGuard, a) || !passes(secondGuard, b)) noOverload(name, a, b);
    frame.charge(cost ? cost(sizeOf(a), sizeOf(b)) : 1);
    return run(a, b, frame);
  };
}

function dispatchedCall(name: string, overloads: readonly Overload[], args: readonly Step[]): Step {
  const choices = overloads.map((overload) => ({ overload, guards: overload.parameters.map(guardOf) }));
  return (frame) => {
    const values = args.map((arg) => arg(frame));
    for (const { overload, guards } of choices) {
      if (!values.every((value, index) => passes(guards[index], value))) continue;
      frame.charge(overload.cost ? overload.cost(...values.map(sizeOf)) : 1);
      return overload.run(...values, frame);
    }
    return noOverload(name, ...values);
  };
}

/** `or` and `orValue` evaluate their argument only when it is needed. A value that is no optional is the result itself. */
function fallbackCall(overload: Overload, first: Step, second: Step): Step {
  return (frame) => {
    const optional = first(frame);
    if (!(optional instanceof Optional)) return optional;
    return overload.run(optional, optional.value === undefined ? second(frame) : null, frame);
  };
}

export function callStep(name: string, overloads: readonly Overload[], args: readonly Step[]): Step {
  const [only] = overloads;
  const [first, second] = args;
  if (!only || !first || overloads.length > 1 || args.length > 2) return dispatchedCall(name, overloads, args);
  if (!second) return unaryCall(only, first);
  return name === 'or' || name === 'orValue' ? fallbackCall(only, first, second) : binaryCall(only, first, second);
}
