import { NEWEST_RELEASE } from '../release/history.ts';
import { type Checked, check, type Environment } from './checker.ts';
import { CompileError, EvaluationError, LimitError, Pending } from './errors.ts';
import { estimateCost } from './estimate.ts';
import { buildStep, checkConstants } from './evaluator/build.ts';
import { type Bindings, Frame, type Step } from './evaluator/frame.ts';
import { Budget } from './meter.ts';
import { parse } from './syntax/parser.ts';
import { childrenOf, dottedName, type Node } from './syntax/tree.ts';
import type { Type } from './types.ts';
import type { Value } from './values/value.ts';

export type Outcome = Value | EvaluationError;

/** A checked expression. It is immutable, so any number of requests and servers may share it. */
export class Program {
  readonly type: Type;
  private step: Step | undefined;

  constructor(
    private readonly tree: Node,
    private readonly checked: Checked,
  ) {
    this.type = checked.typeOf(tree);
  }

  uses(variable: string): boolean {
    return [...this.checked.references.values()].some(
      (reference) => reference.kind === 'variable' && reference.name === variable,
    );
  }

  /** Whether it reads `variable.field` or `variable.?field`. */
  selects(variable: string, field: string): boolean {
    const isIn = (node: Node): boolean =>
      (node.kind === 'select' && node.field === field && dottedName(node.operand) === variable) || childrenOf(node).some(isIn);
    return isIn(this.tree);
  }

  /** The most that it can cost when its variables are of the type `root`. */
  estimateCost(root: Type): number {
    return estimateCost(this.tree, this.checked, root);
  }

  evaluate(bindings: Bindings, budget = new Budget()): Outcome {
    this.step ??= buildStep(this.tree, this.checked);
    const frame = new Frame(bindings, budget);
    let outcome: Outcome;
    try {
      outcome = this.step(frame);
    } catch (error) {
      // A policy's variables can be chained deeper than the stack goes.
      if (error instanceof RangeError) outcome = new LimitError('a value is too large, or nested too deeply');
      else if (error instanceof EvaluationError) outcome = error;
      else throw error;
    }
    frame.settle();
    return budget.remaining < 0 ? new LimitError('the expressions together went over their cost budget') : outcome;
  }

  /** For expressions that may ask the authorizer. */
  async evaluateAsync(bindings: Bindings, budget = new Budget()): Promise<Outcome> {
    for (;;) {
      try {
        return this.evaluate(bindings, budget);
      } catch (thrown) {
        if (!(thrown instanceof Pending)) throw thrown;
        await thrown.ready;
      }
    }
  }
}

function describePosition(source: string, offset: number): string {
  const lines = source.slice(0, offset).split('\n');
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}

/** Throws a `CompileError` that says what is wrong, and where. */
export function compile(
  source: string,
  options: Omit<Environment, 'minor'> & { minor?: number | undefined; hasBind?: boolean },
): Program {
  const { variables, extras, minor = NEWEST_RELEASE } = options;
  try {
    const tree = parse(source, minor, options.hasBind);
    const checked = check(tree, { variables, extras, minor });
    checkConstants(tree, checked);
    return new Program(tree, checked);
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    throw new CompileError(`${error.message} (${describePosition(source, error.offset)})`, error.offset);
  }
}
