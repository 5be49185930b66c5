// Everything that a custom resource of one version must satisfy, besides the rules for all metadata.
// It is loaded with the first write of a custom resource, and brings in CEL only for a schema that has rules.

import type { Caller } from '../../base/caller.ts';
import type { JsonObject } from '../../base/json.ts';
import { RULES_NOT_CHECKED } from '../../base/phrases/custom-resources.ts';
import type { Problem, ProblemReason } from '../../base/problems.ts';
import { describeProblem, NO_FIELD } from '../../base/problems.ts';
import { checkEmbeddedResource } from '../../model/custom-schema/embedded.ts';
import { listTypeRule } from '../../model/custom-schema/list-types.ts';
import { type SchemaNode, someNode } from '../../model/custom-schema/node.ts';
import { validateValue } from '../../model/custom-schema/validate.ts';
import { compileVisitor, type Visitor } from '../../model/custom-schema/visit.ts';
import type { MaybePromise } from '../../model/object.ts';
import { Field } from '../../model/validation/field.ts';
import type { Verdict } from './rules/validate.ts';

export type Validator = (
  object: Field<JsonObject>,
  old: JsonObject | undefined,
  isStatusWrite: boolean,
  caller: Caller,
) => MaybePromise<void>;

/** After one of these, the object may not have the shape or size that the rules were checked for. */
const BLOCKS_RULES: readonly ProblemReason[] = [
  'FieldValueNotSupported',
  'FieldValueRequired',
  'FieldValueTooLong',
  'FieldValueTooMany',
  'FieldValueTypeInvalid',
];

function reportAll(object: Field<unknown>, problems: readonly Problem[]): void {
  for (const { field, reason, explanation, value } of problems) object.absolute(field).report(reason, explanation, value);
}

function problemsFound(visit: Visitor, value: JsonObject, { scope }: Field<unknown>): Problem[] {
  const problems: Problem[] = [];
  visit(new Field(value, { ...scope, problems }));
  return problems;
}

/** An object that already repeats items somewhere may go on doing so. */
function checkLists(visit: Visitor, object: Field<JsonObject>, old: JsonObject | undefined): void {
  const problems = problemsFound(visit, object.value, object);
  if (problems.length > 0 && !(old && problemsFound(visit, old, object).length > 0)) reportAll(object, problems);
}

export async function compileValidator(root: SchemaNode): Promise<Validator> {
  const lists = compileVisitor(root, listTypeRule);
  const resources = compileVisitor(root, (node) => (node.isResource && node !== root ? checkEmbeddedResource : undefined));
  const status = root.properties.get('status');
  const hasRules = someNode(root, (node) => node.keywords['x-kubernetes-validations'] !== undefined);
  const rules = hasRules ? (await import('./rules/index.ts')).compileRules(root.keywords as JsonObject) : undefined;

  return (object, old, isStatusWrite, caller) => {
    const { value } = object;
    const { features } = object.scope;
    // The schema does not apply to an object of another type. The checks after it still do.
    const isMistyped = object.scope.problems.some(({ field }) => field === 'kind' || field === 'apiVersion');
    const spares = features.has('CRDValidationRatcheting');
    const spared = spares ? old : undefined;
    if (!isStatusWrite) {
      if (!isMistyped) reportAll(object, validateValue(root, value, spared, '', features));
      resources?.(object);
    } else if (status && value.status !== undefined && !isMistyped) {
      reportAll(object, validateValue(status, value.status, spared?.status, 'status', features));
    }
    if (lists) checkLists(lists, object, old);
    if (!rules) return;
    if (object.scope.problems.some(({ reason }) => BLOCKS_RULES.includes(reason))) {
      object.absolute(NO_FIELD, null).invalid(RULES_NOT_CHECKED);
      return;
    }
    const conclude = ({ problems, warnings }: Verdict): void => {
      reportAll(object, spares ? problems : [...problems, ...warnings]);
      for (const problem of spares ? warnings : []) caller.warn(`${problem.field}: ${describeProblem(problem)}`);
    };
    const verdict = rules.validate(value, old, caller, features.has('rulesShowValues'));
    return verdict instanceof Promise ? verdict.then(conclude) : conclude(verdict);
  };
}
