import { isEqual } from '../../../base/json.ts';
import { keepMetadata } from '../../../kinds/keep-metadata.ts';
import type {
  AuditAnnotation,
  ExpressionWarning,
  ValidatingAdmissionPolicy as Policy,
  ValidatingAdmissionPolicySpec as Spec,
  ValidatingAdmissionPolicyStatus as Status,
  TypeChecking,
  Validation,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import { conditions } from '../../../model/validation/conditions.ts';
import type { Field, Rule } from '../../../model/validation/field.ts';
import { qualifiedName } from '../../../model/validation/names.ts';
import { all, each, fields, isBlank, oneOf, required, satisfies } from '../../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../../rest/columns.ts';
import { beta, defineKind, stable, type Write } from '../../../rest/kind.ts';
import { API_VERSION, defaultMatching, isTooLongForAnnotation, MAX_ANNOTATION_EXPRESSION_BYTES, notBlank } from './matching.ts';
import { configurationName } from './names.ts';
import { checkParameterAccess } from './parameter-access.ts';
import { paramKindColumn, policyRules } from './policy-parts.ts';

const MAX_ANNOTATIONS = 20;

const validation = fields<Validation>({
  expression: notBlank,
  message: satisfies((message) => /^[^\r\n]+$/.test(message.trim()), 'must be one line that is not blank'),
  messageExpression: satisfies((source) => source.trim() !== '', 'may not be blank'),
  reason: oneOf('Forbidden', 'Invalid', 'RequestEntityTooLarge'),
});

function auditAnnotations(policyName: string | undefined): Rule<readonly AuditAnnotation[]> {
  return (list) => {
    if (list.value.length > MAX_ANNOTATIONS) list.invalid(`may have at most ${MAX_ANNOTATIONS} items`);
    const seen = new Set<string>();
    for (const annotation of list.items()) {
      const key = annotation.at('key');
      const expression = annotation.at('valueExpression');
      if (policyName) key.with(`${policyName}/${key.value}`).check(qualifiedName);
      else key.invalid("needs the policy's metadata.name, which is its prefix");
      if (seen.has(key.value)) key.duplicate();
      seen.add(key.value);
      expression.check(notBlank);
      if (isTooLongForAnnotation(expression.value))
        expression.required(`must be at most ${MAX_ANNOTATION_EXPRESSION_BYTES} bytes`);
    }
  };
}

const specRules = fields<Spec>({ validations: each(validation) }, policyRules, (spec) => {
  if (!isBlank(spec.value.validations) || !isBlank(spec.value.auditAnnotations)) return;
  for (const name of ['validations', 'auditAnnotations']) spec.child(name).required('give validations or auditAnnotations');
});

async function validate(policy: Field<Policy>, write: Write<Policy>): Promise<void> {
  const spec = policy.at('spec');
  spec.check(specRules);
  spec.at('auditAnnotations').check(auditAnnotations(policy.value.metadata.name));
  (await import('./expressions.ts')).checkPolicyExpressions(spec, write.old?.spec);
  const kind = spec.at('paramKind');
  if (kind.value && !isEqual(kind.value, write.old?.spec.paramKind)) await checkParameterAccess(kind, write, kind.value);
}

/** One step of a JSONPath: a filter, a subscript, a quoted text, a number, a name, or all that follows a closing brace. */
const PATH_STEP =
  /[ @$]|\[\?\([^)]*\)\]|\[(?:\*|[-\d:,]*|'[^\]]*')\]|"[^"]*"|'[^']*'|[-+]?\d[\d.]*|[.\p{L}_][^\s.,[\]$@{}]*|\}.*/guy;

const fieldPath: Rule<string> = satisfies(
  (text) => text.trim().replace(PATH_STEP, '') === '',
  'must be a JSONPath, such as spec.validations[0].expression',
);

const statusRules = fields<Status>({
  typeChecking: fields<TypeChecking>({
    expressionWarnings: each(fields<ExpressionWarning>({ fieldRef: all(notBlank, fieldPath), warning: required() })),
  }),
  conditions,
});

export const validatingAdmissionPolicy = defineKind<Policy>({
  apiVersion: API_VERSION,
  kind: 'ValidatingAdmissionPolicy',
  resource: 'validatingadmissionpolicies',
  categories: ['api-extensions'],
  isNamespaced: false,
  versions: [stable(30), beta('v1beta1', 28)],
  name: configurationName,
  needsResourceVersion: true,
  defaults({ spec }) {
    spec.failurePolicy ??= 'Fail';
    if (spec.matchConstraints) defaultMatching(spec.matchConstraints);
  },
  validate,
  generation: ({ spec }) => spec,
  status: {
    ignored: [['metadata'], ['spec']],
    prepare: keepMetadata,
    validate: (policy) => policy.at('status').check(statusRules),
  },
  columns: [
    nameColumn,
    column('Validations', 'How many validations it has.', ({ spec }) => spec.validations?.length ?? 0, { type: 'integer' }),
    paramKindColumn,
    ageColumn,
  ],
});
