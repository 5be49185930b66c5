// The most that an expression can cost, from the largest sizes that its variable's type allows. The figures are those
// of Kubernetes, oddities included, since they decide which CustomResourceDefinitions are accepted.
import type { Checked } from './checker.ts';
import { LIST_COST, LOOP_COSTS, MAP_COST } from './costs.ts';
import type { Bound } from './libraries/overload.ts';
import type { Call, Index, Loop, Node, Select } from './syntax/tree.ts';
import { contentOf, keyOf, type Type } from './types.ts';
import { sizeOf } from './values/value.ts';

const UNBOUNDED = 2 ** 64;
const FIXED_SIZE = new Set(['bool', 'int', 'uint', 'double', 'google.protobuf.Duration', 'google.protobuf.Timestamp']);

/** Where a value lies in the declared type: `undefined` if it is computed, and `null` if the type says nothing of it. */
type Place = Type | null | undefined;

interface Estimate {
  readonly cost: number;
  readonly place?: Place;
  readonly size?: number | undefined;
  /** The size of the values in a computed list or map. */
  readonly entry?: number | undefined;
}

const total = (all: readonly Estimate[]): number => all.reduce((sum, { cost }) => sum + cost, 0);
const largest = (sizes: readonly (number | undefined)[]): number =>
  sizes.reduce<number>((most, size) => Math.max(most, size ?? UNBOUNDED), 0);
const itemOf = (type: Type): Type | undefined => (type.name === 'list' || type.name === 'map' ? contentOf(type) : undefined);
const mapKeyOf = (type: Type): Type | undefined => (type.name === 'map' ? keyOf(type) : undefined);

function mergeEntries({ entry: left }: Estimate, { entry: right }: Estimate): Estimate['entry'] {
  return left === undefined || right === undefined ? undefined : Math.max(left, right);
}

function fixedSize(type: Type): number | undefined {
  if (type.name === 'optional_type') return fixedSize(contentOf(type));
  return FIXED_SIZE.has(type.name) ? 1 : undefined;
}

class Estimator {
  private readonly locals: Estimate[] = [];

  constructor(
    private readonly checked: Checked,
    private readonly root: Type,
  ) {}

  estimate(node: Node): Estimate {
    return this.withSize(this.measure(node), this.checked.typeOf(node));
  }

  private withSize(estimate: Estimate, type: Type): Estimate {
    const { cost, place, size, entry } = estimate;
    return { cost, place, entry, size: size ?? (place ? (place.maxSize ?? 0) : fixedSize(type)) };
  }

  /** The first step into a computed value lands on the root. */
  private inside(place: Place, step: (type: Type) => Type | undefined): Place {
    return place === undefined ? this.root : place && (step(place) ?? null);
  }

  private measure(node: Node): Estimate {
    const reference = this.checked.references.get(node);
    if (reference)
      return reference.kind === 'local' ? { ...this.locals[reference.slot], cost: 1 } : { cost: 1, place: this.root };
    switch (node.kind) {
      case 'literal':
        return { cost: 0, size: typeof node.value === 'string' ? [...node.value].length : sizeOf(node.value) };
      case 'name':
        return { cost: 1 };
      case 'select':
        return this.select(node);
      case 'index':
        return this.index(node);
      case 'call':
        return this.call(node);
      case 'logic':
        return { cost: total(node.terms.map((term) => this.estimate(term))) };
      case 'choice': {
        const whenTrue = this.estimate(node.whenTrue);
        const whenFalse = this.estimate(node.whenFalse);
        const cost = this.estimate(node.condition).cost + Math.max(whenTrue.cost, whenFalse.cost);
        return { cost, size: largest([whenTrue.size, whenFalse.size]), entry: mergeEntries(whenTrue, whenFalse) };
      }
      case 'list': {
        const items = node.items.map(({ value }) => this.estimate(value));
        return {
          cost: LIST_COST + total(items),
          size: items.length,
          entry: largest(items.map(({ size }) => size)),
        };
      }
      case 'map': {
        const keys = node.entries.map(({ key }) => this.estimate(key));
        const values = node.entries.map(({ value }) => this.estimate(value));
        const entry = largest(values.map(({ size }) => size));
        return { cost: MAP_COST + total(keys) + total(values), size: keys.length, entry };
      }
      case 'loop':
        return this.loop(node);
    }
  }

  private select({ operand, field, mode }: Select): Estimate {
    const { cost, place } = this.estimate(operand);
    if (mode !== 'value') return { cost: mode === 'optional' ? cost + 1 : cost };
    const owner = this.checked.typeOf(operand);
    const own = owner.name === 'map' || owner.field ? 1 : 0;
    return { cost: cost + own, place: this.inside(place, (type) => type.field?.(field)?.type) };
  }

  private index({ operand, key, isOptional }: Index): Estimate {
    const owner = this.estimate(operand);
    const cost = owner.cost + this.estimate(key).cost + 1;
    if (isOptional || this.checked.typeOf(operand).name === 'optional_type') return { cost };
    return { cost, size: owner.entry, place: this.inside(owner.place, itemOf) };
  }

  private bound(node: Node, { size, place }: Estimate): Bound {
    const item = place && itemOf(place);
    const literal = node.kind === 'literal' ? node.value : undefined;
    return {
      size: size ?? UNBOUNDED,
      itemSize: item ? (item.maxSize ?? 0) : UNBOUNDED,
      type: this.checked.typeOf(node),
      literal,
    };
  }

  private call(node: Call): Estimate {
    const { overloads, args } = this.checked.callOf(node);
    const parts = args.map((arg) => this.estimate(arg));
    const [first, second] = parts;
    if (node.name === 'dyn' && first) return { cost: first.cost + 1, size: first.size, entry: first.entry };
    const bounds = args.map((arg, index) => this.bound(arg, parts[index] as Estimate));
    const costs = overloads.map(({ maxCost, cost }) => maxCost?.(...bounds) ?? cost?.(...bounds.map(({ size }) => size)) ?? 1);
    const sizes = overloads.flatMap(({ maxSize }) => (maxSize ? [maxSize(...bounds)] : []));
    return {
      cost: Math.min(total(parts) + largest(costs), UNBOUNDED),
      size: sizes.length > 0 ? Math.min(largest(sizes), UNBOUNDED) : undefined,
      entry: node.name === '+' && first && second ? mergeEntries(first, second) : undefined,
    };
  }

  private loopVariables(node: Loop, { place }: Estimate): Estimate[] {
    const type = this.checked.typeOf(node.range);
    const value = this.withSize({ cost: 0, place: this.inside(place, itemOf) }, contentOf(type));
    const key = this.withSize({ cost: 0, place: this.inside(place, mapKeyOf) }, keyOf(type));
    if (node.variables.length === 2) return [type.name === 'list' ? { cost: 0, size: 1 } : key, value];
    if (type.name === 'optional_type') return [{ cost: 0 }];
    return [type.name === 'list' ? value : key];
  }

  private loop(node: Loop): Estimate {
    const range = this.estimate(node.range);
    this.locals.push(...this.loopVariables(node, range));
    const filter = node.filter ? this.estimate(node.filter).cost : 0;
    const body = this.estimate(node.body);
    this.locals.length -= node.variables.length;

    const { once, each } = LOOP_COSTS[node.action];
    if (node.action === 'optMap' || node.action === 'optFlatMap')
      return { cost: 2 * range.cost + once + body.cost, size: UNBOUNDED };
    const rounds = range.size ?? UNBOUNDED;
    const cost = Math.min(range.cost + once + rounds * (each + filter + body.cost), UNBOUNDED);
    if (node.action === 'all' || node.action === 'exists' || node.action === 'existsOne') return { cost };
    return { cost, size: rounds, entry: node.action === 'list' ? (body.size ?? UNBOUNDED) : undefined };
  }
}

/** `root` is the declared type of every variable. */
export function estimateCost(tree: Node, checked: Checked, root: Type): number {
  return new Estimator(checked, root).estimate(tree).cost;
}
