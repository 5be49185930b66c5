// Runs one policy's expressions for one request and one parameter.
import { type Bindings, Budget, EvaluationError } from '../../../model/cel/index.ts';
import { usableMessage } from '../../../model/cel/message.ts';
import type { ValidatingAdmissionPolicySpec, Validation } from '../../../model/schema/types/admissionregistration-v1.ts';
import { compileConditions, compileExpression, type Expression, evaluate, type Setting } from '../expressions.ts';
import { Variables } from './variables.ts';

const MAX_ANNOTATION_CHARACTERS = 10 * 1024;

export interface Failure {
  readonly message: string;
  readonly reason?: string | undefined;
  /** The position of the validation. */
  readonly index: number;
  /** It could not be evaluated, so the failure policy decides. */
  readonly isError: boolean;
}

export interface Findings {
  readonly failures: Failure[];
  readonly annotations: [key: string, value: string][];
  /** Why audit annotations could not be evaluated. */
  readonly annotationErrors: string[];
}

interface Check {
  readonly validation: Validation;
  readonly test: Expression;
  readonly message: Expression | undefined;
}

async function failureOf(
  { validation, test, message }: Check,
  index: number,
  bindings: Bindings,
  budget: Budget,
): Promise<Failure | undefined> {
  const outcome = await evaluate(test, bindings, budget);
  if (outcome === true) return undefined;
  if (outcome instanceof EvaluationError) return { index, isError: true, message: outcome.message };
  const computed = message && usableMessage(await evaluate(message, bindings, budget));
  const fixed = validation.message?.trim() || `failed expression: ${validation.expression.trim()}`;
  return { index, isError: false, reason: validation.reason, message: computed ?? fixed };
}

export class Judge {
  readonly #variables = new Variables();
  readonly #conditions: ReturnType<typeof compileConditions>;
  readonly #checks: Check[];
  readonly #annotations: { key: string; value: Expression }[];

  constructor({
    paramKind,
    variables = [],
    matchConditions = [],
    validations = [],
    auditAnnotations = [],
  }: ValidatingAdmissionPolicySpec) {
    const setting = { hasParams: paramKind !== undefined, variables: this.#variables.type };
    const compileAs = (use: Setting['use'], source: string): Expression => compileExpression(source, { ...setting, use });
    for (const { name, expression } of variables) this.#variables.add(name, compileAs('variable', expression));
    this.#conditions = compileConditions(matchConditions, setting);
    this.#checks = validations.map((validation) => ({
      validation,
      test: compileAs('test', validation.expression),
      message: validation.messageExpression ? compileAs('message', validation.messageExpression) : undefined,
    }));
    this.#annotations = auditAnnotations.map(({ key, valueExpression }) => ({
      key,
      value: compileAs('annotation', valueExpression),
    }));
  }

  async judge(given: Bindings): Promise<Findings> {
    const findings: Findings = { failures: [], annotations: [], annotationErrors: [] };
    const budget = new Budget();
    // Match conditions do not get to see the namespace.
    const applies = await this.#conditions(this.#variables.bind({ ...given, namespaceObject: null }, budget));
    if (applies instanceof EvaluationError) findings.failures.push({ index: 0, isError: true, message: applies.message });
    if (applies !== true) return findings;

    const bindings = this.#variables.bind(given, budget);
    for (const [index, check] of this.#checks.entries()) {
      const failure = await failureOf(check, index, bindings, budget);
      if (failure) findings.failures.push(failure);
      if (budget.isSpent) return findings;
    }
    for (const { key, value } of this.#annotations) {
      const outcome = await evaluate(value, bindings, budget);
      if (outcome instanceof EvaluationError) findings.annotationErrors.push(outcome.message);
      else if (typeof outcome === 'string' && outcome.trim())
        findings.annotations.push([key, outcome.trim().slice(0, MAX_ANNOTATION_CHARACTERS)]);
    }
    return findings;
  }
}
