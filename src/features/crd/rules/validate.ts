// Judges a custom object by the rules of its schema.

import type { Caller } from '../../../base/caller.ts';
import { getMember, isObject, type Json } from '../../../base/json.ts';
import { EVALUATING_RULE } from '../../../base/phrases/custom-resources.ts';
import type { Problem, ProblemReason } from '../../../base/problems.ts';
import { nextTurn, shouldYield } from '../../../base/runtime/scheduler.ts';
import { CompileError, EvaluationError, LimitError } from '../../../model/cel/errors.ts';
import type { Bindings } from '../../../model/cel/evaluator/frame.ts';
import { usableMessage } from '../../../model/cel/message.ts';
import { Budget } from '../../../model/cel/meter.ts';
import type { Program } from '../../../model/cel/program.ts';
import { DYN, type Type } from '../../../model/cel/types.ts';
import { Optional } from '../../../model/cel/values/value.ts';
import { FRACTION_AS_INTEGER, identityOf, refusesFractions, view } from '../../../model/cel/values/views.ts';
import { isFraction } from '../../../model/codec/json/fractions.ts';
import { isUnchanged } from '../../../model/custom-schema/unchanged.ts';
import type { MaybePromise } from '../../../model/object.ts';
import type { ValidationRule } from '../../../model/schema/types/apiextensions-v1.ts';
import { compilePart, resolveFieldPath } from './rule.ts';
import type { RuleNode } from './rule-tree.ts';
import { typeOfSchema } from './schema-types.ts';

export interface Verdict {
  problems: Problem[];
  /** Rules that an unchanged value breaks, which an update is forgiven. */
  warnings: Problem[];
}

interface CompiledRule {
  readonly source: ValidationRule;
  readonly self: Type;
  readonly program: Program | CompileError;
  readonly isTransition: boolean;
  message?: Program | CompileError;
}

/** A value under judgement, with its counterpart in the stored object. */
interface Spot {
  readonly node: RuleNode;
  readonly value: Json | undefined;
  readonly old: Json | undefined;
  readonly parent?: Spot;
  /** `.name`, a map's `[key]`, or an index. */
  readonly step: string | number;
  /** It lies in a list without keys, so nothing says which old item it was. */
  readonly isUnpaired?: boolean | undefined;
  /** A whole number that was written as a fraction. */
  readonly asFraction?: boolean;
  isUnchanged?: boolean;
}

const MAX_PROBLEMS = 10_000;
const compiled = new WeakMap<RuleNode, CompiledRule[]>();

function rulesOf(node: RuleNode): CompiledRule[] {
  let rules = compiled.get(node);
  if (rules) return rules;
  const self = typeOfSchema(node.schema, node.isRoot) ?? DYN;
  rules = node.rules.map((source) => {
    const program = compilePart(source, 'rule', self);
    return { source, self, program, isTransition: !(program instanceof CompileError) && program.uses('oldSelf') };
  });
  compiled.set(node, rules);
  return rules;
}

function pathOf({ parent, step }: Spot): string {
  return (parent ? pathOf(parent) : '') + (typeof step === 'number' ? `[${step}]` : step);
}

function isSpared(spot: Spot): boolean {
  if (spot.isUnpaired && spot.parent) return isSpared(spot.parent);
  spot.isUnchanged ??= isUnchanged(spot.node.schema, spot.value, spot.old);
  return spot.isUnchanged;
}

function memberSpot(node: RuleNode, parent: Spot, key: string, step: string): Spot {
  const { value, old, isUnpaired } = parent;
  return {
    node,
    value: isObject(value) ? getMember(value, key) : undefined,
    old: isObject(old) ? getMember(old, key) : undefined,
    parent,
    step,
    isUnpaired,
    asFraction: isObject(value) && isFraction(value, key),
  };
}

function optionalOld(old: Json | undefined, type: Type): Optional {
  try {
    return new Optional(old == null ? undefined : view(old, type));
  } catch (error) {
    // It was stored under an earlier schema, with another type.
    if (error instanceof EvaluationError) return new Optional(undefined);
    throw error;
  }
}

const describeRule = ({ message, rule }: ValidationRule): string => (message || rule).trim();

/** As in kube-apiserver, a duplicate has no message. */
function problemAt(path: string, reason: ProblemReason, shown: Json | undefined, message: string): Problem {
  const explanation = reason === 'FieldValueDuplicate' ? undefined : message;
  const showsValue = reason === 'FieldValueInvalid' || reason === 'FieldValueDuplicate';
  return { reason, field: path.replace(/^\./, '') || '<nil>', value: showsValue ? shown : undefined, explanation };
}

class Judgement implements Verdict {
  readonly problems: Problem[] = [];
  readonly warnings: Problem[] = [];
  /** The values that have rules, in the order in which they are judged. */
  private readonly agenda: Spot[] = [];
  private position = 0;
  private ruleIndex = 0;
  private isStopped = false;

  constructor(
    private readonly budget: Budget,
    private readonly showsValues: boolean,
  ) {}

  /** Applies rules until all are done, which it reports, or this turn of the event loop has had its share. */
  proceed(): boolean {
    for (let next = this.agenda[this.position]; next && !this.isStopped; next = this.agenda[this.position]) {
      const rules = rulesOf(next.node);
      const rule = rules[this.ruleIndex++] as CompiledRule;
      // A blank rule is met only among the defaults of a definition, which is refused for it.
      if (rule.source.rule.trim()) this.apply(rule, next);
      if (this.ruleIndex === rules.length) {
        this.ruleIndex = 0;
        this.position++;
      }
      if (this.budget.hasWorkedLong() && shouldYield()) return false;
    }
    return true;
  }

  visit(spot: Spot): void {
    const { node, value } = spot;
    if (value == null) return;
    if (node.rules.length > 0) this.agenda.push(spot);
    if (Array.isArray(value)) this.visitItems(node, spot, value);
    else if (isObject(value)) {
      for (const [name, child] of node.properties) {
        if (Object.hasOwn(value, name)) this.visit(memberSpot(child, spot, name, `.${name}`));
      }
      if (node.values) for (const key in value) this.visit(memberSpot(node.values, spot, key, `[${key}]`));
    }
  }

  private visitItems({ items, schema }: RuleNode, parent: Spot, list: readonly Json[]): void {
    if (!items) return;
    const keys = schema['x-kubernetes-list-type'] === 'map' ? schema['x-kubernetes-list-map-keys'] : undefined;
    const olds =
      keys && Array.isArray(parent.old) ? new Map(parent.old.map((item) => [identityOf(item, keys), item])) : undefined;
    const isUnpaired = parent.isUnpaired || !keys;
    for (const [step, value] of list.entries())
      this.visit({
        node: items,
        value,
        old: olds?.get(identityOf(value, keys ?? [])),
        parent,
        step,
        isUnpaired,
        asFraction: isFraction(list, step),
      });
  }

  private apply(rule: CompiledRule, spot: Spot): void {
    const { node } = spot;
    const { source, program, self } = rule;
    if (rule.isTransition && spot.old == null && !source.optionalOldSelf) return;
    const bindings = { self: spot.value, oldSelf: source.optionalOldSelf ? optionalOld(spot.old, self) : spot.old };
    const isUnreadable = spot.asFraction && refusesFractions(self);
    const outcome = isUnreadable
      ? new EvaluationError(FRACTION_AS_INTEGER)
      : program instanceof CompileError
        ? program
        : program.evaluate(bindings, this.budget);
    if (outcome === true) return;
    const path = pathOf(spot);
    if (outcome instanceof EvaluationError || outcome instanceof CompileError) {
      this.isStopped = outcome instanceof LimitError;
      const rest = this.isStopped ? '; no further rules were run' : '';
      this.report(
        problemAt(
          path,
          'FieldValueInvalid',
          node.schema.type ?? '',
          `${outcome.message} ${EVALUATING_RULE} ${describeRule(source)}${rest}`,
        ),
      );
      return;
    }
    const field = path + (resolveFieldPath(source.fieldPath ?? '', node.schema) ?? '');
    const problem = problemAt(
      field,
      (source.reason ?? 'FieldValueInvalid') as ProblemReason,
      this.shownFor(spot),
      this.messageOf(rule, { self: spot.value, oldSelf: spot.old }),
    );
    if (!rule.isTransition && !this.isStopped && isSpared(spot)) this.warnings.push(problem);
    else this.report(problem);
  }

  /** Up to 1.34, a failed rule shows the type of its field in place of the value. */
  private shownFor({ node, value }: Spot): Json | undefined {
    if (!this.showsValues) return node.schema.type ?? '';
    return typeof value === 'object' ? undefined : value;
  }

  private messageOf(rule: CompiledRule, bindings: Bindings): string {
    const { source, self } = rule;
    if (source.messageExpression) rule.message ??= compilePart(source, 'messageExpression', self);
    const outcome = rule.message instanceof CompileError ? undefined : rule.message?.evaluate(bindings, this.budget);
    if (outcome instanceof LimitError) this.isStopped = true;
    return usableMessage(outcome) ?? (source.message?.trim() || `failed rule: ${describeRule(source)}`);
  }

  private report(problem: Problem): void {
    if (this.problems.push(problem) >= MAX_PROBLEMS) this.isStopped = true;
  }
}

interface Setting {
  /** Starts the paths of the problems. */
  readonly path?: string;
  readonly budget?: Budget;
  readonly caller?: Caller | undefined;
  readonly showsValues?: boolean | undefined;
}

async function finishLater(judgement: Judgement, caller: Caller | undefined): Promise<Verdict> {
  do await nextTurn(caller);
  while (!judgement.proceed());
  return judgement;
}

/** Gives a promise only when the rules are too much work for one turn of the event loop. */
export function validateByRules(
  node: RuleNode,
  value: Json,
  old: Json | undefined,
  { path = '', budget = new Budget(), caller, showsValues = false }: Setting,
): MaybePromise<Verdict> {
  const judgement = new Judgement(budget, showsValues);
  judgement.visit({ node, value, old, step: path });
  return judgement.proceed() ? judgement : finishLater(judgement, caller);
}
