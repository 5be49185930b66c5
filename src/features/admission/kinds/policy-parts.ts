// What validating and mutating policies have in common, and what their bindings do.
import { isEqual } from '../../../base/json.ts';
import { splitApiVersion } from '../../../model/object.ts';
import type {
  MutatingAdmissionPolicyBinding as Binding,
  MatchResources,
  ParamKind,
  ParamRef,
  MutatingAdmissionPolicy as Policy,
  Variable,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import { formatSelector } from '../../../model/selectors.ts';
import type { Field, Rule } from '../../../model/validation/field.ts';
import { labelSelector } from '../../../model/validation/labels.ts';
import { dns1035Label, dnsSubdomain, pathSegment } from '../../../model/validation/names.ts';
import { each, fields, oneOf, required } from '../../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../../rest/columns.ts';
import type { Column, Write } from '../../../rest/kind.ts';
import { failurePolicy, matchConditions, matchResources, notBlank } from './matching.ts';
import { checkParameterAccess } from './parameter-access.ts';

type CommonSpec = Omit<Policy['spec'], 'mutations' | 'reinvocationPolicy'>;

const apiVersion: Rule<string> = (field) => {
  const { group, version } = splitApiVersion(field.value);
  if (group) dnsSubdomain(field.with(group));
  dns1035Label(field.with(version));
};

const paramKind = fields<ParamKind>({
  apiVersion: required(apiVersion),
  kind: required((kind) => dns1035Label(kind.with(kind.value.toLowerCase()))),
});

export const policyRules: Rule<CommonSpec> = fields<CommonSpec>({
  failurePolicy,
  paramKind,
  matchConstraints: required(matchResources, fields<MatchResources>({ resourceRules: required() })),
  matchConditions,
  variables: each(fields<Variable>({ name: notBlank, expression: notBlank })),
});

export const paramKindColumn: Column<{ spec: CommonSpec }> = column('ParamKind', 'The kind of its parameters.', ({ spec }) =>
  spec.paramKind ? `${spec.paramKind.apiVersion}/${spec.paramKind.kind}` : '<unset>',
);

const paramRef = fields<ParamRef>(
  { name: pathSegment, selector: labelSelector, parameterNotFoundAction: required(oneOf('Allow', 'Deny')) },
  (reference) => {
    const { name, selector } = reference.value;
    if (!name && !selector) reference.required('give a name or a selector');
    if (name && selector)
      for (const member of ['name', 'selector']) reference.child(member).forbidden('give a name or a selector, not both');
  },
);

export const bindingRules: Rule<Binding['spec']> = fields<Binding['spec']>({
  policyName: required(dnsSubdomain),
  paramRef,
  matchResources,
});

/** `policies` is the resource in which its policy is. */
export async function checkBindingAccess(binding: Field<Binding>, write: Write<Binding>, policies: string): Promise<void> {
  const spec = binding.at('spec');
  const { policyName = '', paramRef: reference } = spec.value;
  const old = write.old?.spec;
  if (!reference || (policyName === old?.policyName && isEqual(reference, old.paramRef))) return;
  const policy = write.core.objects.view<Policy>(policies).get('', policyName);
  await checkParameterAccess(spec.at('paramRef'), write, policy?.spec.paramKind, reference);
}

function describeReference({ spec }: Binding): string {
  const { name, namespace, selector } = spec.paramRef ?? {};
  if (name) return `${namespace || '*'}/${name}`;
  return selector ? formatSelector(selector) : '<unset>';
}

export const bindingColumns: readonly Column<Binding>[] = [
  nameColumn,
  column('PolicyName', 'The policy that it puts in force.', ({ spec }) => spec.policyName ?? ''),
  column('ParamRef', 'The parameters that it gives the policy.', describeReference),
  ageColumn,
];
