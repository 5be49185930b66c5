import { isEqual } from '../../../base/json.ts';
import type {
  ValidatingAdmissionPolicyBinding as Binding,
  ParamRef,
  ValidatingAdmissionPolicyBindingSpec as Spec,
  ValidatingAdmissionPolicy,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import { formatSelector } from '../../../model/selectors.ts';
import type { Field } from '../../../model/validation/field.ts';
import { labelSelector } from '../../../model/validation/labels.ts';
import { dnsSubdomain, pathSegment } from '../../../model/validation/names.ts';
import { each, fields, oneOf, required, satisfies, unique } from '../../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../../rest/columns.ts';
import { beta, defineKind, stable, type Write } from '../../../rest/kind.ts';
import { POLICIES } from '../policy/resources.ts';
import { API_VERSION, defaultMatching, matchResources } from './matching.ts';
import { checkParameterAccess } from './parameter-access.ts';

const paramRef = fields<ParamRef>(
  { name: pathSegment, selector: labelSelector, parameterNotFoundAction: required(oneOf('Allow', 'Deny')) },
  (reference) => {
    const { name, selector } = reference.value;
    if (!name && !selector) reference.required('give a name or a selector');
    if (name && selector)
      for (const member of ['name', 'selector']) reference.child(member).forbidden('give a name or a selector, not both');
  },
);

const specRules = fields<Spec>({
  policyName: required(dnsSubdomain),
  paramRef,
  matchResources,
  validationActions: required<readonly string[]>(
    each(oneOf('Audit', 'Deny', 'Warn')),
    unique,
    satisfies(
      (actions) => !actions.includes('Deny') || !actions.includes('Warn'),
      'may not have both Deny and Warn, which would say the same twice',
    ),
  ),
});

async function validate(binding: Field<Binding>, write: Write<Binding>): Promise<void> {
  const spec = binding.at('spec');
  spec.check(specRules);
  const { policyName = '', paramRef: reference } = spec.value;
  const old = write.old?.spec;
  if (!reference || (policyName === old?.policyName && isEqual(reference, old.paramRef))) return;
  const policy = write.core.objects.view<ValidatingAdmissionPolicy>(POLICIES).get('', policyName);
  await checkParameterAccess(spec.at('paramRef'), write, policy?.spec.paramKind, reference);
}

function describeReference({ spec }: Binding): string {
  const { name, namespace, selector } = spec.paramRef ?? {};
  if (name) return `${namespace || '*'}/${name}`;
  return selector ? formatSelector(selector) : '<unset>';
}

export const validatingAdmissionPolicyBinding = defineKind<Binding>({
  apiVersion: API_VERSION,
  kind: 'ValidatingAdmissionPolicyBinding',
  resource: 'validatingadmissionpolicybindings',
  categories: ['api-extensions'],
  isNamespaced: false,
  versions: [stable(30), beta('v1beta1', 28)],
  name: dnsSubdomain,
  needsResourceVersion: true,
  defaults({ spec }) {
    if (spec.matchResources) defaultMatching(spec.matchResources);
  },
  validate,
  generation: ({ spec }) => spec,
  columns: [
    nameColumn,
    column('PolicyName', 'The policy that it puts in force.', ({ spec }) => spec.policyName ?? ''),
    column('ParamRef', 'The parameters that it gives the policy.', describeReference),
    ageColumn,
  ],
});
