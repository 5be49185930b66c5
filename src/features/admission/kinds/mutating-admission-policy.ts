// A policy that changes objects by CEL expressions, and the binding that puts it in force.
import { isEqual } from '../../../base/json.ts';
import type {
  MutatingAdmissionPolicyBinding as Binding,
  MatchResources,
  Mutation,
  MutatingAdmissionPolicy as Policy,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import type { Rule } from '../../../model/validation/field.ts';
import { each, fields, oneOf, required } from '../../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../../rest/columns.ts';
import { beta, defineKind, stable } from '../../../rest/kind.ts';
import { MUTATING_POLICIES } from '../policy/resources.ts';
import { API_VERSION, defaultMatching, notBlank } from './matching.ts';
import { configurationName } from './names.ts';
import { checkParameterAccess } from './parameter-access.ts';
import { bindingColumns, bindingRules, checkBindingAccess, paramKindColumn, policyRules } from './policy-parts.ts';

const MEMBERS = { ApplyConfiguration: 'applyConfiguration', JSONPatch: 'jsonPatch' } as const;

const mutation = fields<Mutation>({ patchType: required(oneOf(...Object.keys(MEMBERS))) }, (field) => {
  const { patchType } = field.value;
  if (!Object.hasOwn(MEMBERS, patchType)) return;
  for (const [type, name] of Object.entries(MEMBERS)) {
    const member = field.at(name);
    if (type !== patchType) {
      if (member.value) member.invalid(`may not be set when patchType is ${patchType}`);
    } else if (member.value) member.at('expression').check(notBlank);
    else member.required(`must be set when patchType is ${patchType}`);
  }
});

/** A deletion has no object to change. */
const withoutDeletions: Rule<MatchResources> = (criteria) => {
  const rules = criteria.at('resourceRules');
  // The real server leaves the positions out of this path.
  for (const operation of rules.value?.flatMap(({ operations = [] }) => operations) ?? [])
    rules.child('operations', operation).check(oneOf('*', 'CONNECT', 'CREATE', 'UPDATE'));
};

const specRules = fields<Policy['spec']>(
  {
    matchConstraints: withoutDeletions,
    mutations: required(each(mutation)),
    reinvocationPolicy: required(oneOf('IfNeeded', 'Never')),
  },
  policyRules,
);

const shared = {
  apiVersion: API_VERSION,
  categories: ['api-extensions'],
  isNamespaced: false,
  versions: [stable(36), beta('v1beta1', 34, { stored: { since: 35 } }), { version: 'v1alpha1', stored: {} }],
  name: configurationName,
  needsResourceVersion: true,
};

export const mutatingAdmissionPolicy = defineKind<Policy>({
  ...shared,
  kind: 'MutatingAdmissionPolicy',
  resource: 'mutatingadmissionpolicies',
  defaults({ spec }) {
    spec.failurePolicy ??= 'Fail';
    if (spec.matchConstraints) defaultMatching(spec.matchConstraints);
  },
  async validate(policy, write) {
    const spec = policy.at('spec');
    spec.check(specRules);
    (await import('./expressions.ts')).checkPolicyExpressions(spec, write.old?.spec);
    const kind = spec.at('paramKind');
    if (kind.value && !isEqual(kind.value, write.old?.spec.paramKind)) await checkParameterAccess(kind, write, kind.value);
  },
  generation: ({ spec }) => spec,
  columns: [
    nameColumn,
    column('Mutations', 'How many mutations it has.', ({ spec }) => spec.mutations?.length ?? 0, { type: 'integer' }),
    paramKindColumn,
    ageColumn,
  ],
});

export const mutatingAdmissionPolicyBinding = defineKind<Binding>({
  ...shared,
  kind: 'MutatingAdmissionPolicyBinding',
  resource: 'mutatingadmissionpolicybindings',
  defaults({ spec }) {
    if (spec.matchResources) defaultMatching(spec.matchResources);
  },
  validate(binding, write) {
    binding.at('spec').check(bindingRules);
    binding.at('spec').at('matchResources').check(withoutDeletions);
    return checkBindingAccess(binding, write, MUTATING_POLICIES);
  },
  generation: ({ spec }) => spec,
  columns: bindingColumns,
});
