// Compiles the CEL expressions of a configuration that is being stored. Loaded only when there are some.

import { CompileError } from '../../../model/cel/index.ts';
import { RESERVED_WORDS } from '../../../model/cel/syntax/parser.ts';
import type {
  MatchCondition,
  MutatingAdmissionPolicySpec,
  MutatingWebhook,
  ValidatingAdmissionPolicySpec,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import type { Field } from '../../../model/validation/field.ts';
import { compileExpression, type Expression, type Setting } from '../expressions.ts';
import { Variables } from '../policy/variables.ts';
import { isTooLongForAnnotation } from './matching.ts';

type PolicySpec = ValidatingAdmissionPolicySpec & MutatingAdmissionPolicySpec;
type Check = (field: Field<string | undefined>, setting: Setting) => Expression;

/** An expression that is `stored` already may use any library. Blank ones are reported elsewhere. */
function checker(stored: readonly (string | undefined)[]): Check {
  const known = new Set(stored);
  return (field, setting) => {
    const source = field.value?.trim() ?? '';
    const minor = known.has(field.value) ? undefined : field.scope.features.minCompatibility;
    const expression = compileExpression(source, { ...setting, minor });
    if (source && expression.program instanceof CompileError) field.invalid(`compilation failed: ${expression.program.message}`);
    return expression;
  };
}

const sourcesOf = (entries: readonly Pick<MatchCondition, 'expression'>[] = []): string[] =>
  entries.map(({ expression }) => expression);

export function checkWebhookExpressions(
  webhooks: Field<MutatingWebhook[] | undefined>,
  old: readonly MutatingWebhook[] = [],
): void {
  const check = checker(old.flatMap(({ matchConditions }) => sourcesOf(matchConditions)));
  for (const webhook of webhooks.items()) {
    for (const condition of webhook.at('matchConditions').items()) check(condition.at('expression'), { use: 'test' });
  }
}

export function checkPolicyExpressions(spec: Field<PolicySpec>, old: PolicySpec = {}): void {
  const check = checker([
    ...[old.matchConditions, old.variables, old.validations].flatMap((entries) => sourcesOf(entries)),
    ...(old.validations ?? []).map(({ messageExpression }) => messageExpression),
    ...(old.auditAnnotations ?? []).map(({ valueExpression }) => valueExpression),
    ...(old.mutations ?? []).map(({ jsonPatch, applyConfiguration }) => (jsonPatch ?? applyConfiguration)?.expression),
  ]);
  const hasParams = spec.value.paramKind !== undefined;
  for (const condition of spec.at('matchConditions').items()) check(condition.at('expression'), { use: 'test', hasParams });

  const variables = new Variables();
  const setting = { hasParams, variables: spec.value.variables && variables.type };
  for (const variable of spec.at('variables').items()) {
    const { name } = variable.value;
    if (name.trim() && (!/^[A-Za-z_]\w*$/.test(name) || RESERVED_WORDS.has(name) || name === 'in')) {
      variable.at('name').invalid("must be a CEL identifier: letters, digits and '_', and no reserved word");
    }
    if (variable.value.expression.trim()) variables.add(name, check(variable.at('expression'), { ...setting, use: 'variable' }));
  }
  for (const validation of spec.at('validations').items()) {
    check(validation.at('expression'), { ...setting, use: 'test' });
    check(validation.at('messageExpression'), { ...setting, use: 'message' });
  }
  for (const mutation of spec.at('mutations').items()) {
    const { patchType } = mutation.value;
    if (patchType === 'JSONPatch') check(mutation.at('jsonPatch').at('expression'), { ...setting, use: 'patch' });
    if (patchType === 'ApplyConfiguration')
      check(mutation.at('applyConfiguration').at('expression'), { ...setting, use: 'configuration' });
  }
  for (const annotation of spec.at('auditAnnotations').items())
    if (!isTooLongForAnnotation(annotation.value.valueExpression))
      check(annotation.at('valueExpression'), { ...setting, use: 'annotation' });
}
