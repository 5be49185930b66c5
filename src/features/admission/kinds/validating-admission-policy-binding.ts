import type {
  ValidatingAdmissionPolicyBinding as Binding,
  ValidatingAdmissionPolicyBindingSpec as Spec,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import { each, fields, oneOf, required, satisfies, unique } from '../../../model/validation/rules.ts';
import { beta, defineKind, stable } from '../../../rest/kind.ts';
import { POLICIES } from '../policy/resources.ts';
import { API_VERSION, defaultMatching } from './matching.ts';
import { configurationName } from './names.ts';

import { bindingColumns, bindingRules, checkBindingAccess } from './policy-parts.ts';

const specRules = fields<Spec>({
  validationActions: required<readonly string[]>(
    each(oneOf('Audit', 'Deny', 'Warn')),
    unique,
    satisfies(
      (actions) => !actions.includes('Deny') || !actions.includes('Warn'),
      'may not have both Deny and Warn, which would say the same twice',
    ),
  ),
});

export const validatingAdmissionPolicyBinding = defineKind<Binding>({
  apiVersion: API_VERSION,
  kind: 'ValidatingAdmissionPolicyBinding',
  resource: 'validatingadmissionpolicybindings',
  categories: ['api-extensions'],
  isNamespaced: false,
  versions: [stable(30), beta('v1beta1', 28)],
  name: configurationName,
  needsResourceVersion: true,
  defaults({ spec }) {
    if (spec.matchResources) defaultMatching(spec.matchResources);
  },
  validate(binding, write) {
    binding.at('spec').check(bindingRules, specRules);
    return checkBindingAccess(binding, write, POLICIES);
  },
  generation: ({ spec }) => spec,
  columns: bindingColumns,
});
