// Checks a schema's rules when its CustomResourceDefinition is stored.

import type { Caller } from '../../../base/caller.ts';
import { EXCEEDS_BUDGET } from '../../../base/phrases/custom-resources.ts';
import type { Problem, ProblemReason } from '../../../base/problems.ts';
import { nextTurn, shouldYield } from '../../../base/runtime/scheduler.ts';
import { CompileError } from '../../../model/cel/errors.ts';
import { Budget } from '../../../model/cel/meter.ts';
import type { Program } from '../../../model/cel/program.ts';
import type { Type } from '../../../model/cel/types.ts';
import type { ValidationRule } from '../../../model/schema/types/apiextensions-v1.ts';
import { compilePart, resolveFieldPath } from './rule.ts';
import type { RuleNode } from './rule-tree.ts';
import { boundOf, MAX_REQUEST_BYTES, minBytesOf, typeOfSchema, withBoundedNames } from './schema-types.ts';
import { validateByRules } from './validate.ts';

const EXPRESSION_COST_LIMIT = 10_000_000;
const SCHEMA_COST_LIMIT = 100_000_000;
const COSTLIEST_SHOWN = 4;
const MAX_FLAWS = 100;
const REASONS = ['FieldValueDuplicate', 'FieldValueForbidden', 'FieldValueInvalid', 'FieldValueRequired'];
const COST_ADVICE =
  'simplify it, or set maxItems, maxProperties and maxLength on the lists, maps and strings that it reads or lies in';

/** Where a node lies in its schema. */
interface Position {
  readonly path: string;
  /** How many values of it one object can hold, if the schema says. */
  readonly count: number | undefined;
  /** The outermost list without keys around it. */
  readonly unpairedList?: string | undefined;
}

function childrenOf({ properties, items, values, schema }: RuleNode, position: Position): [RuleNode, Position][] {
  const { path, count, unpairedList } = position;
  const times = (limit: number | undefined): number | undefined =>
    count === undefined || limit === undefined ? undefined : count * limit;
  const children = properties.map(([name, child]): [RuleNode, Position] => [
    child,
    { ...position, path: `${path}.properties[${name}]` },
  ]);
  if (values)
    children.push([values, { path: `${path}.additionalProperties`, count: times(boundOf(schema.maxProperties)), unpairedList }]);
  if (items) {
    const list = unpairedList ?? (schema['x-kubernetes-list-type'] === 'map' ? undefined : path);
    children.push([items, { path: `${path}.items`, count: times(boundOf(schema.maxItems)), unpairedList: list }]);
  }
  return children;
}

function overBudget(what: string, cost: number, limit: number): string {
  const factor = cost / limit > 100 ? 'more than 100' : (cost / limit).toFixed(cost / limit < 1.5 ? 6 : 1);
  return `estimated ${what} ${EXCEEDS_BUDGET} by factor of ${factor}x: ${COST_ADVICE}`;
}

/** For a schema that has failed already: only the form of each rule is checked, or the defaults too. Nothing is compiled. */
export type Extent = 'forms' | 'defaults';

export class RuleCheck {
  readonly problems: Problem[] = [];
  private readonly costs: { field: string; cost: number }[] = [];
  private readonly budget = new Budget();
  private readonly flawed: readonly string[];

  /** `minorFor` gives the release whose libraries an expression may use. */
  constructor(
    private readonly minorFor: (expression: string) => number | undefined,
    flawed: readonly string[] = [],
    private readonly caller?: Caller,
    /** The schema is stored already, so each rule may cost what it does. */
    private readonly isStored = false,
    /** Costs are estimated for the longest name that an object can have. */
    private readonly boundsNames = false,
  ) {
    this.flawed = flawed.slice(0, MAX_FLAWS);
  }

  async run(root: RuleNode, path: string, extent?: Extent): Promise<void> {
    const top = { path, count: 1 };
    if (extent !== 'forms') await this.checkDefaults(root, top);
    await this.visit(root, top, !extent && this.problems.length === 0);
    this.checkTotal(path);
  }

  private report(reason: ProblemReason, field: string, explanation: string, value?: unknown): void {
    this.problems.push({ reason, field, explanation, value });
  }

  /** A node's rules are compiled only when all of them are well formed. */
  private async visit(node: RuleNode, position: Position, compiles: boolean): Promise<void> {
    for (const [child, place] of childrenOf(node, position)) await this.visit(child, place, compiles);
    const before = this.problems.length;
    const list = `${position.path}.x-kubernetes-validations`;
    for (const [index, rule] of node.rules.entries()) this.checkForm(rule, node, `${list}[${index}]`);
    if (!compiles || node.rules.length === 0 || this.problems.length > before) return;
    if (this.flawed.some((field) => field.startsWith(`${position.path}.`))) return;
    const self = typeOfSchema(this.boundsNames ? withBoundedNames(node.schema, node.isRoot) : node.schema, node.isRoot);
    if (!self) {
      this.report('InternalError', list, 'rules need a schema with a type');
      return;
    }
    const count = position.count ?? Math.floor(MAX_REQUEST_BYTES / (minBytesOf(node.schema) + 1));
    for (const [index, rule] of node.rules.entries()) {
      if (shouldYield()) await nextTurn(this.caller);
      this.checkExpressions(rule, self, { ...position, path: `${list}[${index}]`, count });
    }
  }

  private checkForm(
    { rule, message, messageExpression, reason, fieldPath }: ValidationRule,
    { schema }: RuleNode,
    path: string,
  ): void {
    if (rule.trim() === '') this.report('FieldValueRequired', `${path}.rule`, 'give an expression');
    else if (message && !/^[^\r\n]+$/.test(message.trim()))
      this.report('FieldValueInvalid', `${path}.message`, 'must be one line that is not blank', message);
    else if (!message && /[\r\n]/.test(rule.trim()))
      this.report('FieldValueRequired', `${path}.message`, 'a rule of several lines needs a message');
    if (messageExpression && messageExpression.trim() === '')
      this.report('FieldValueRequired', `${path}.messageExpression`, 'may not be blank');
    if (reason !== undefined && !REASONS.includes(reason)) {
      this.report('FieldValueNotSupported', `${path}.reason`, `supported values: "${REASONS.join('", "')}"`, reason);
    }
    if (fieldPath && (/[\r\n]/.test(fieldPath) || resolveFieldPath(fieldPath, schema) === undefined)) {
      this.report('FieldValueInvalid', `${path}.fieldPath`, "must lead to a declared field, as .a.b or ['a.b'] do", fieldPath);
    }
  }

  private checkExpressions(rule: ValidationRule, self: Type, { path, count = 1, unpairedList }: Position): void {
    const program = this.checkPart(rule, 'rule', self, path, count);
    if (program && rule.messageExpression) this.checkPart(rule, 'messageExpression', self, path, 1);
    if (program?.uses('oldSelf')) {
      if (unpairedList === undefined) return;
      this.report(
        'FieldValueInvalid',
        `${path}.rule`,
        `oldSelf cannot be used inside ${unpairedList}, a list without keys`,
        rule.rule,
      );
    } else if (rule.optionalOldSelf !== undefined) {
      this.report(
        'FieldValueInvalid',
        `${path}.optionalOldSelf`,
        'may be set only for a rule that uses oldSelf',
        rule.optionalOldSelf,
      );
    }
  }

  private checkPart(
    rule: ValidationRule,
    part: 'rule' | 'messageExpression',
    self: Type,
    path: string,
    count: number,
  ): Program | undefined {
    const field = `${path}.${part}`;
    const program = compilePart(rule, part, self, this.minorFor(rule[part] ?? ''));
    if (program instanceof CompileError) {
      this.report('FieldValueInvalid', field, `compilation failed: ${program.message}`, rule[part]);
      return undefined;
    }
    const cost = program.estimateCost(self) * count;
    this.costs.push({ field, cost });
    if (cost > EXPRESSION_COST_LIMIT && !this.isStored)
      this.report('FieldValueForbidden', field, overBudget(`${part} cost`, cost, EXPRESSION_COST_LIMIT));
    return program;
  }

  private checkTotal(path: string): void {
    const total = this.costs.reduce((sum, { cost }) => sum + cost, 0);
    if (total <= SCHEMA_COST_LIMIT) return;
    const costliest = this.costs.filter(({ cost }) => cost >= SCHEMA_COST_LIMIT / 100).sort((a, b) => b.cost - a.cost);
    for (const { field } of costliest.slice(0, COSTLIEST_SHOWN))
      this.report('FieldValueForbidden', field, "is among the schema's costliest expressions");
    this.report('FieldValueForbidden', path, overBudget('cost of all rules', total, SCHEMA_COST_LIMIT));
  }

  /** A default must pass as a new value, and as one that an update leaves alone. */
  private async checkDefaults(node: RuleNode, position: Position): Promise<void> {
    const value = node.schema.default;
    const isFlawed = this.flawed.some((field) => field.startsWith(`${position.path}.default`));
    if (value != null && !isFlawed && !this.budget.isSpent) {
      const judge = async (old?: typeof value): Promise<Problem[]> =>
        (await validateByRules(node, value, old, { path: `${position.path}.default`, budget: this.budget, caller: this.caller }))
          .problems;
      const asKept = await judge(value);
      this.problems.push(...(asKept.length > 0 ? asKept : await judge()));
    }
    for (const [child, place] of childrenOf(node, position)) await this.checkDefaults(child, place);
  }
}
