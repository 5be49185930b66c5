import type { Json } from '../../../base/json.ts';
import { fail } from '../errors.ts';
import { type Budget, Meter } from '../meter.ts';
import { typeNameOf, type Value } from '../values/value.ts';

/** The variables' values: JSON, which is read as its declared type says, or ready values. An absent one is null. */
export type Bindings = Readonly<Record<string, Json | Value | undefined>>;

/** The state of one evaluation. */
export class Frame extends Meter {
  readonly locals: Value[] = [];

  constructor(
    readonly bindings: Bindings,
    budget: Budget,
  ) {
    super(budget);
  }
}

/** A compiled node. */
export type Step = (frame: Frame) => Value;

export function noOverload(name: string, ...args: Value[]): never {
  return fail(`no such overload: '${name}' cannot be applied to (${args.map(typeNameOf).join(', ')})`);
}

export function asBoolean(value: Value): boolean {
  return typeof value === 'boolean' ? value : fail(`no such overload: found ${typeNameOf(value)} where bool is needed`);
}
