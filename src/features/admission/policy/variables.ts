// A policy's `variables`: each sees those before it, and is evaluated once, when it is first read.
import {
  type Bindings,
  type Budget,
  CompileError,
  DYN,
  EvaluationError,
  type Outcome,
  type Type,
} from '../../../model/cel/index.ts';
import type { Field } from '../../../model/cel/types.ts';
import { CelMap } from '../../../model/cel/values/collections.ts';
import type { Value } from '../../../model/cel/values/value.ts';
import type { Expression } from '../expressions.ts';

const PLAIN_TYPES = /^(bool|bytes|double|int|uint|string|null_type|list|map|google\.protobuf\.\w+)$/;

/** Objects, optionals and the libraries' types pass through a variable as `dyn`. */
function widen(type: Type): Type {
  return PLAIN_TYPES.test(type.name) ? { name: type.name, parameters: type.parameters.map(widen) } : DYN;
}

class Values extends CelMap {
  readonly #outcomes = new Map<Value, Outcome>();

  constructor(
    private readonly expressions: ReadonlyMap<Value, Expression>,
    private readonly evaluate: (expression: Expression) => Outcome,
  ) {
    super();
  }

  keys(): readonly Value[] {
    return [...this.expressions.keys()];
  }

  get(name: Value): Value | undefined {
    const expression = this.expressions.get(name);
    if (!expression) return undefined;
    if (!this.#outcomes.has(name)) this.#outcomes.set(name, this.evaluate(expression));
    const outcome = this.#outcomes.get(name);
    if (outcome instanceof EvaluationError) throw outcome;
    return outcome;
  }
}

export class Variables {
  readonly #fields = new Map<string, Field>();
  readonly #expressions = new Map<string, Expression>();
  /** Has the variables that were added so far. */
  readonly type: Type = { name: 'kubernetes.variables', parameters: [], field: (name) => this.#fields.get(name) };

  add(name: string, expression: Expression): void {
    const { program } = expression;
    this.#fields.set(name, { key: name, type: program instanceof CompileError ? DYN : widen(program.type) });
    this.#expressions.set(name, expression);
  }

  /** The same bindings, with `variables`. */
  bind(others: Bindings, budget: Budget): Bindings {
    const evaluate = ({ program }: Expression): Outcome =>
      program instanceof CompileError ? new EvaluationError(program.message) : program.evaluate(bindings, budget);
    const bindings: Bindings = { ...others, variables: new Values(this.#expressions, evaluate) };
    return bindings;
  }
}
