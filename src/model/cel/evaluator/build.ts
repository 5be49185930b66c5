// Turns a checked tree into closures, one for each node. No JavaScript source is ever made.
import type { Checked, Reference } from '../checker.ts';
import { LIST_COST, MAP_COST } from '../costs.ts';
import { CompileError, EvaluationError, isAbsorbable } from '../errors.ts';
import { Budget } from '../meter.ts';
import { type Call, childrenOf, type Item, type ListLiteral, type Logic, type MapLiteral, type Node } from '../syntax/tree.ts';
import { ValueList, ValueMap } from '../values/collections.ts';
import { Boxed, Optional, TypeValue, type Value } from '../values/value.ts';
import { view } from '../values/views.ts';
import { indexStep, selectStep } from './access.ts';
import { callStep } from './calls.ts';
import { asBoolean, Frame, noOverload, type Step } from './frame.ts';
import { loopStep } from './loops.ts';

const CONVERSIONS = new Set(['bool', 'bytes', 'double', 'duration', 'dyn', 'int', 'string', 'timestamp', 'type', 'uint']);

/** Whether Kubernetes works the node out once, so that it costs nothing at run time. */
function isConstant(node: Node): boolean {
  switch (node.kind) {
    case 'list':
      return node.items.every(({ value }) => isConstant(value));
    case 'map':
      return node.entries.every(({ key, value }) => isConstant(key) && isConstant(value));
    case 'call':
      return !node.isMethod && CONVERSIONS.has(node.name) && node.args.every(isConstant);
    default:
      return node.kind === 'literal';
  }
}

function referenceStep(reference: Reference): Step {
  if (reference.kind === 'type') {
    const value = new TypeValue(reference.name);
    return () => value;
  }
  if (reference.kind === 'local') {
    const { slot } = reference;
    return (frame) => {
      frame.cost++;
      return frame.locals[slot] as Value;
    };
  }
  const { name, type } = reference;
  return (frame) => {
    frame.cost++;
    const bound = frame.bindings[name] ?? null;
    return bound instanceof Boxed || bound instanceof Uint8Array ? bound : view(bound, type);
  };
}

/** One term that decides the result outweighs errors in the others, in any order. */
function logicStep({ operator }: Logic, terms: readonly Step[]): Step {
  const decisive = operator === '||';
  return (frame) => {
    let failure: EvaluationError | undefined;
    for (const term of terms) {
      try {
        if (asBoolean(term(frame)) === decisive) return decisive;
      } catch (error) {
        if (!isAbsorbable(error)) throw error;
        frame.step();
        failure ??= error;
      }
    }
    if (failure) throw failure;
    return !decisive;
  };
}

class Builder {
  private slots = 0;

  constructor(private readonly checked: Checked) {}

  build(node: Node): Step {
    const reference = this.checked.references.get(node);
    if (reference) return referenceStep(reference);
    const step = this.buildPlain(node);
    if (node.kind === 'literal' || !isConstant(node)) return step;
    let value: Value | undefined;
    return () => {
      value ??= step(new Frame({}, new Budget()));
      return value;
    };
  }

  private buildPlain(node: Node): Step {
    switch (node.kind) {
      case 'literal': {
        const { value } = node;
        return () => value;
      }
      case 'name':
        throw new Error(`${node.name} was not resolved by the type checker`);
      case 'select':
        return selectStep(node, this.build(node.operand));
      case 'index':
        return indexStep(this.build(node.operand), this.build(node.key), node.isOptional);
      case 'call':
        return this.call(node);
      case 'logic':
        return logicStep(
          node,
          node.terms.map((term) => this.build(term)),
        );
      case 'choice': {
        const condition = this.build(node.condition);
        const whenTrue = this.build(node.whenTrue);
        const whenFalse = this.build(node.whenFalse);
        return (frame) => (asBoolean(condition(frame)) ? whenTrue(frame) : whenFalse(frame));
      }
      case 'list':
        return this.list(node);
      case 'map':
        return this.map(node);
      case 'loop': {
        const range = this.build(node.range);
        const slot = this.slots;
        this.slots += node.variables.length;
        const step = loopStep(node, slot, range, node.filter && this.build(node.filter), this.build(node.body));
        this.slots = slot;
        return step;
      }
    }
  }

  private call(node: Call): Step {
    const { overloads, args } = this.checked.callOf(node);
    // Looking in a constant list is free too.
    const isFree = node.name === 'in' && args[1]?.kind === 'list' && isConstant(args[1]);
    const priced = isFree ? overloads.map((overload) => ({ ...overload, cost: () => 0 })) : overloads;
    return callStep(
      node.name,
      priced,
      args.map((arg) => this.build(arg)),
    );
  }

  /** Gives `undefined` for an optional item that is empty. */
  private item({ value, isOptional }: Item): (frame: Frame) => Value | undefined {
    const step = this.build(value);
    if (!isOptional) return step;
    return (frame) => {
      const optional = step(frame);
      return optional instanceof Optional ? optional.value : noOverload('?', optional);
    };
  }

  private list(node: ListLiteral): Step {
    const items = node.items.map((item) => this.item(item));
    return (frame) => {
      frame.charge(LIST_COST);
      return new ValueList(items.map((item) => item(frame)).filter((value) => value !== undefined));
    };
  }

  private map(node: MapLiteral): Step {
    const entries = node.entries.map((entry) => ({ key: this.build(entry.key), item: this.item(entry) }));
    return (frame) => {
      frame.charge(MAP_COST);
      const map = new ValueMap();
      for (const entry of entries) {
        const key = entry.key(frame);
        const value = entry.item(frame);
        if (value !== undefined) map.set(key, value);
      }
      return map;
    };
  }
}

export function buildStep(tree: Node, checked: Checked): Step {
  return new Builder(checked).build(tree);
}

/** Refuses a conversion that can never work, such as `duration("1 day")`. */
export function checkConstants(node: Node, checked: Checked): void {
  if (node.kind !== 'call' || !isConstant(node)) {
    for (const child of childrenOf(node)) checkConstants(child, checked);
    return;
  }
  try {
    buildStep(node, checked)(new Frame({}, new Budget()));
  } catch (error) {
    throw error instanceof EvaluationError ? new CompileError(error.message, node.offset) : error;
  }
}
