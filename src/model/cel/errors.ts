/** An expression that cannot be parsed, or whose types do not fit. */
export class CompileError extends Error {
  /** `offset` is where in the source the trouble is. */
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/**
 * Why an expression gave no value. It is thrown inside the evaluator and returned from it. It is no `Error`, because
 * rules fail and recover as a matter of course (`self.absent || true`), and a stack trace costs more than a rule.
 */
export class EvaluationError {
  constructor(readonly message: string) {}
}

/** The evaluation was stopped for its cost. Unlike other errors, `||` and `&&` do not absorb it. */
export class LimitError extends EvaluationError {}

/** Thrown by a function whose answer is not there yet. The expression is run again once `ready` has settled. */
export class Pending {
  constructor(readonly ready: Promise<unknown>) {}
}

export function fail(message: string): never {
  throw new EvaluationError(message);
}

export function isAbsorbable(thrown: unknown): thrown is EvaluationError {
  return thrown instanceof EvaluationError && !(thrown instanceof LimitError);
}
