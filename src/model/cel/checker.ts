// Gives every node of a tree its type, and finds the functions that calls refer to.
import { CompileError, EvaluationError } from './errors.ts';
import { overloadsOf, TYPE_NAMES } from './libraries/index.ts';
import type { Overload } from './libraries/overload.ts';
import { Budget, Meter } from './meter.ts';
import { type Call, dottedName, type Index, type Item, type Loop, type Node, type Select } from './syntax/tree.ts';
import {
  BOOL,
  contentOf,
  DYN,
  describeType,
  INT,
  keyOf,
  listOf,
  mapOf,
  namedType,
  optionalOf,
  TYPE,
  type Type,
  typeVariable,
} from './types.ts';
import { Unifier } from './unifier.ts';
import { typeNameOf } from './values/value.ts';

export interface Environment {
  /** A name may have dots, as `authorizer.requestResource` does. */
  readonly variables: Readonly<Record<string, Type>>;
  /** The minor release of Kubernetes whose language and libraries are on offer. */
  readonly minor: number;
  /** Functions that only this kind of expression has, by name. */
  readonly extras?: ((name: string) => readonly Overload[]) | undefined;
}

/** What a name, or a dotted name, stands for. A loop's variable lives in a numbered slot. */
export type Reference =
  | { readonly kind: 'variable'; readonly name: string; readonly type: Type }
  | { readonly kind: 'local'; readonly slot: number; readonly type: Type }
  | { readonly kind: 'type'; readonly name: string; readonly type: Type };

interface ResolvedCall {
  /** Several remain where an argument's type is only known at run time. */
  readonly overloads: readonly Overload[];
  readonly args: readonly Node[];
}

export interface Checked {
  readonly references: ReadonlyMap<Node, Reference>;
  typeOf(node: Node): Type;
  callOf(node: Call): ResolvedCall;
}

const isOptional = (type: Type): boolean => type.name === 'optional_type';
const isUnknown = (type: Type): boolean => type.name === 'dyn' || type.isVariable === true;

/** A quick way to rule out most overloads. */
const cannotFit = (given: Type, wanted: Type): boolean =>
  given.name !== wanted.name && !isUnknown(given) && !isUnknown(wanted) && given.name !== 'null_type';

class Checker implements Checked {
  readonly references = new Map<Node, Reference>();
  private readonly types = new Map<Node, Type>();
  private readonly calls = new Map<Node, ResolvedCall>();
  private readonly unifier = new Unifier();
  private readonly locals: { name: string; type: Type }[] = [];
  /** The arguments of `format` are the one place where a literal may mix types. */
  private formatDepth = 0;

  private readonly meter = new Meter(new Budget());

  constructor(private readonly environment: Environment) {}

  typeOf(node: Node): Type {
    this.unifier.allowOneNode();
    return this.unifier.resolve(this.types.get(node) ?? DYN, DYN);
  }

  callOf(node: Call): ResolvedCall {
    return this.calls.get(node) as ResolvedCall;
  }

  check(node: Node): Type {
    this.unifier.allowOneNode();
    const type = this.unifier.resolve(this.infer(node));
    this.types.set(node, type);
    return type;
  }

  private expect(node: Node, wanted: Type): void {
    const type = this.check(node);
    if (this.unifier.unify(type, wanted)) return;
    throw new CompileError(`found ${describeType(type)} where ${describeType(wanted)} is needed`, node.offset);
  }

  private infer(node: Node): Type {
    switch (node.kind) {
      case 'literal':
        return namedType(typeNameOf(node.value));
      case 'name': {
        const type = this.lookUp(node);
        if (type) return type;
        const known = Object.keys(this.environment.variables).join(', ');
        throw new CompileError(`undeclared reference to '${node.name}'; the variables here are: ${known}`, node.offset);
      }
      case 'select':
        return this.lookUp(node) ?? this.select(node);
      case 'index':
        return this.index(node);
      case 'call':
        return this.call(node);
      case 'logic':
        for (const term of node.terms) this.expect(term, BOOL);
        return BOOL;
      case 'choice': {
        this.expect(node.condition, BOOL);
        const result = typeVariable('result');
        this.expect(node.whenTrue, result);
        this.expect(node.whenFalse, result);
        return result;
      }
      case 'list':
        return listOf(this.commonType(node.items));
      case 'map':
        return mapOf(
          this.commonType(node.entries.map(({ key }) => ({ value: key, isOptional: false }))),
          this.commonType(node.entries),
        );
      case 'loop':
        return this.loop(node);
    }
  }

  private lookUp(node: Node): Type | undefined {
    const name = dottedName(node);
    const reference = name === undefined ? undefined : this.referenceTo(name);
    if (reference) this.references.set(node, reference);
    return reference?.type;
  }

  private referenceTo(name: string): Reference | undefined {
    const slot = this.locals.findLastIndex((local) => local.name === name);
    const local = this.locals[slot];
    if (local) return { kind: 'local', slot, type: local.type };
    const { variables } = this.environment;
    if (Object.hasOwn(variables, name)) return { kind: 'variable', name, type: variables[name] ?? DYN };
    return TYPE_NAMES.has(name) ? { kind: 'type', name, type: TYPE } : undefined;
  }

  private select({ operand, field, mode, offset }: Select): Type {
    const outer = this.check(operand);
    const owner = isOptional(outer) ? contentOf(outer) : outer;
    let type = owner.field?.(field)?.type;
    if (owner.name === 'map') type = contentOf(owner);
    else if (isUnknown(owner)) type = DYN;
    if (!type) {
      const reason = owner.field ? `undefined field '${field}'` : `a value of type ${describeType(owner)} has no fields`;
      throw new CompileError(reason, offset);
    }
    if (mode === 'presence') return BOOL;
    return mode === 'optional' || isOptional(outer) ? optionalOf(type) : type;
  }

  private index(node: Index): Type {
    const outer = this.check(node.operand);
    const owner = isOptional(outer) ? contentOf(outer) : outer;
    if (owner.name !== 'list' && owner.name !== 'map' && !isUnknown(owner)) {
      throw new CompileError(`a value of type ${describeType(owner)} cannot be indexed`, node.offset);
    }
    this.expect(node.key, owner.name === 'list' ? INT : keyOf(owner));
    return node.isOptional || isOptional(outer) ? optionalOf(contentOf(owner)) : contentOf(owner);
  }

  private call(node: Call): Type {
    const { minor, extras } = this.environment;
    const named = (name: string): readonly Overload[] => [...overloadsOf(name, minor), ...(extras?.(name) ?? [])];
    // In `sets.contains(a, b)`, what looks like a receiver is part of the function's name.
    const prefix = node.isMethod && node.args[0] && dottedName(node.args[0]);
    const qualified = prefix ? named(`${prefix}.${node.name}`) : [];
    const args = qualified.length > 0 ? node.args.slice(1) : node.args;
    const declared = qualified.length > 0 ? qualified : named(node.name);
    if (declared.length === 0) throw new CompileError(`undeclared reference to the function '${node.name}'`, node.offset);

    if (node.name === 'format') this.formatDepth++;
    const types = args.map((arg) => this.check(arg));
    if (node.name === 'format') this.formatDepth--;

    const isMethod = node.isMethod && qualified.length === 0;
    const overloads: Overload[] = [];
    let result: Type | undefined;
    for (const overload of declared) {
      const type = overload.isMethod === isMethod ? this.resultOf(overload, types) : undefined;
      if (!type) continue;
      overloads.push(overload);
      result = !result || this.unifier.isSame(result, type) ? type : DYN;
    }
    if (!result) {
      const given = types.map((type) => describeType(type)).join(', ');
      throw new CompileError(`found no matching overload for '${node.name}' applied to (${given})`, node.offset);
    }
    this.calls.set(node, { overloads, args });
    this.checkLiterals(node);
    return result;
  }

  private resultOf({ parameters, result }: Overload, args: readonly Type[]): Type | undefined {
    if (parameters.length !== args.length || args.some((arg, index) => cannotFit(arg, parameters[index] ?? DYN)))
      return undefined;
    const [own = DYN, ...wanted] = this.unifier.instantiate([result, ...parameters]);
    return this.unifier.unifyAll(args, wanted) ? this.unifier.resolve(own) : undefined;
  }

  private checkLiterals(node: Call): void {
    const { overloads, args } = this.callOf(node);
    try {
      for (const overload of overloads) overload.checkLiterals?.(args, (arg) => this.typeOf(arg), this.meter);
    } catch (error) {
      throw error instanceof EvaluationError ? new CompileError(error.message, node.offset) : error;
    }
  }

  /** The type that all items of a literal must share. */
  private commonType(items: readonly Item[]): Type {
    const types = items.map(({ value, isOptional: isMarked }) => {
      const type = this.check(value);
      if (!isMarked || isUnknown(type)) return type;
      if (isOptional(type)) return contentOf(type);
      throw new CompileError(`found ${describeType(type)} where an optional is needed`, value.offset);
    });
    let common = types[0] ?? typeVariable('item');
    for (const [index, type] of types.entries()) {
      const fits = this.unifier.unify(common, type);
      if (!fits || !this.unifier.isSame(this.unifier.resolve(common), this.unifier.resolve(type))) {
        if (this.formatDepth > 0) common = DYN;
        else {
          const reason = `a literal's items must have one type, but ${describeType(type)} follows ${describeType(common)}`;
          throw new CompileError(`${reason}; wrap each in dyn() to mix them`, items[index]?.value.offset ?? 0);
        }
      }
    }
    return common;
  }

  /** The types of the index or key, and of the value. */
  private rangeTypes({ range, action }: Loop): [Type, Type] {
    const type = this.check(range);
    const wanted =
      action === 'optMap' || action === 'optFlatMap' ? ['optional_type'] : action === 'sortBy' ? ['list'] : ['list', 'map'];
    if (isUnknown(type)) return [DYN, DYN];
    if (wanted.includes(type.name)) return [type.name === 'map' ? keyOf(type) : INT, contentOf(type)];
    throw new CompileError(`found ${describeType(type)} where ${wanted.join(' or ')} is needed`, range.offset);
  }

  private loop(node: Loop): Type {
    const [key, value] = this.rangeTypes(node);
    const types = node.variables.length === 2 || this.types.get(node.range)?.name === 'map' ? [key, value] : [value];
    for (const [index, name] of node.variables.entries()) this.locals.push({ name, type: types[index] ?? DYN });
    if (node.filter) this.expect(node.filter, BOOL);
    const result = this.loopResult(node, key, value);
    this.locals.length -= node.variables.length;
    return result;
  }

  private loopResult({ action, body }: Loop, key: Type, value: Type): Type {
    const bodyAs = (type: Type): Type => {
      this.expect(body, type);
      return type;
    };
    switch (action) {
      case 'list':
        return listOf(this.check(body));
      case 'map':
        return mapOf(key, this.check(body));
      case 'entries':
        return bodyAs(mapOf(typeVariable('key'), typeVariable('value')));
      case 'sortBy':
        this.check(body);
        return listOf(value);
      case 'optMap':
        return optionalOf(this.check(body));
      case 'optFlatMap':
        return bodyAs(optionalOf(typeVariable('content')));
      default:
        return bodyAs(BOOL);
    }
  }
}

export function check(tree: Node, environment: Environment): Checked {
  const checker = new Checker(environment);
  checker.check(tree);
  return checker;
}
