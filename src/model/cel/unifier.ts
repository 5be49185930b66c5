// Decides whether types fit together, and learns what type variables stand for as it goes.
import { CompileError } from './errors.ts';
import { DYN, type Type, typeVariable } from './types.ts';

/** Types can double in size with each loop of an expression, so the work on them is limited. */
const FIRST_STEPS = 10_000;
const STEPS_PER_NODE = 100;

const isDyn = (type: Type): boolean => type.name === 'dyn';

function canBeNull({ name, field }: Type): boolean {
  const isLibraryType = name.includes('.') || name === 'optional_type';
  return name === 'null_type' || field !== undefined || isLibraryType;
}

function hasSameShape(left: Type, right: Type): boolean {
  return left.name === right.name && left.field === right.field;
}

export class Unifier {
  private readonly bindings = new Map<Type, Type>();
  private undo: [Type, Type | undefined][] = [];
  private stepsLeft = FIRST_STEPS;

  allowOneNode(): void {
    this.stepsLeft += STEPS_PER_NODE;
  }

  /** A signature with variables of its own. */
  instantiate(types: readonly Type[], fresh = new Map<Type, Type>()): Type[] {
    return types.map((type) => {
      if (type.parameters.length > 0) return { name: type.name, parameters: this.instantiate(type.parameters, fresh) };
      if (type.isVariable && !fresh.has(type)) fresh.set(type, typeVariable(type.name));
      return fresh.get(type) ?? type;
    });
  }

  /** Whether each of `actual` fits its like in `wanted`. Nothing is learned unless all do. */
  unifyAll(actual: readonly Type[], wanted: readonly Type[]): boolean {
    this.undo = [];
    if (actual.every((type, index) => this.fits(type, wanted[index] ?? DYN))) return true;
    for (const [variable, earlier] of this.undo.reverse()) {
      if (earlier) this.bindings.set(variable, earlier);
      else this.bindings.delete(variable);
    }
    return false;
  }

  unify(actual: Type, wanted: Type): boolean {
    return this.unifyAll([actual], [wanted]);
  }

  /** The type with what is known of its variables. Unknown ones become `unknown`, if given. */
  resolve(type: Type, unknown?: Type): Type {
    this.step();
    if (type.isVariable) {
      const bound = this.bindings.get(type);
      return bound ? this.resolve(bound, unknown) : (unknown ?? type);
    }
    if (type.parameters.length === 0) return type;
    return { name: type.name, parameters: type.parameters.map((parameter) => this.resolve(parameter, unknown)) };
  }

  /** Of two types that fit, the one that says less. */
  moreGeneral(left: Type, right: Type): Type {
    return this.covers(left, right) ? left : right;
  }

  isSame(left: Type, right: Type): boolean {
    this.step();
    if (left.isVariable || right.isVariable) return left === right;
    return hasSameShape(left, right) && left.parameters.every((type, index) => this.isSame(type, right.parameters[index] ?? DYN));
  }

  private covers(wide: Type, narrow: Type): boolean {
    this.step();
    if (isDyn(wide) || wide.isVariable) return true;
    if (narrow.isVariable || !hasSameShape(wide, narrow)) return false;
    return wide.parameters.every((type, index) => this.covers(type, narrow.parameters[index] ?? DYN));
  }

  private fits(left: Type, right: Type): boolean {
    this.step();
    if (left === right) return true;
    if (right.isVariable) return this.bind(right, left);
    if (left.isVariable) return this.bind(left, right);
    if (isDyn(left) || isDyn(right)) return true;
    if (left.name === 'null_type' || right.name === 'null_type') return canBeNull(left) && canBeNull(right);
    return hasSameShape(left, right) && left.parameters.every((type, index) => this.fits(type, right.parameters[index] ?? DYN));
  }

  private bind(variable: Type, type: Type): boolean {
    const earlier = this.bindings.get(variable);
    if (earlier && !this.fits(type, earlier)) return false;
    const next = earlier ? this.moreGeneral(type, earlier) : type;
    if (this.mentions(next, variable)) return earlier !== undefined || this.resolve(next) === variable;
    this.undo.push([variable, earlier]);
    this.bindings.set(variable, next);
    return true;
  }

  private mentions(type: Type, variable: Type): boolean {
    this.step();
    const bound = this.bindings.get(type);
    if (type === variable || (bound && this.mentions(bound, variable))) return true;
    return type.parameters.some((parameter) => this.mentions(parameter, variable));
  }

  private step(): void {
    if (--this.stepsLeft < 0) throw new CompileError("the expression's types are too complex", 0);
  }
}
