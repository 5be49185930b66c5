// Role and ClusterRole.

import type { LabelSelector } from '../../../model/schema/types/meta-v1.ts';
import type { AggregationRule, ClusterRole, PolicyRule } from '../../../model/schema/types/rbac-v1.ts';
import type { Rule } from '../../../model/validation/field.ts';
import { labelSelector } from '../../../model/validation/labels.ts';
import { pathSegment } from '../../../model/validation/names.ts';
import { each, fields, isBlank, required } from '../../../model/validation/rules.ts';
import { defineKind, type Kind } from '../../../rest/kind.ts';
import { checkRoleEscalation } from '../../authz/rbac/escalation.ts';
import { RBAC_GROUP } from '../../authz/rbac/rules.ts';

function policyRule(isNamespaced: boolean): Rule<PolicyRule> {
  return fields<PolicyRule>({ verbs: required() }, (rule) => {
    const { apiGroups, resources, resourceNames, nonResourceURLs } = rule.value;
    if (isBlank(nonResourceURLs)) {
      if (isBlank(apiGroups)) rule.at('apiGroups').required('name at least one API group; "" is the core group');
      if (isBlank(resources)) rule.at('resources').required('name at least one resource');
      return;
    }
    if (isNamespaced) rule.at('nonResourceURLs').invalid('only a ClusterRole can grant URLs');
    if (![apiGroups, resources, resourceNames].every(isBlank))
      rule.at('nonResourceURLs').invalid('a rule grants URLs or resources, not both');
  });
}

/** The real server reports a bad selector twice: in detail, and as a whole. */
const roleSelector: Rule<LabelSelector> = (selector) => {
  const { problems } = selector.scope;
  const earlier = problems.length;
  selector.check(labelSelector);
  if (problems.length > earlier) selector.invalid('must be a valid label selector');
};

const aggregationRule = fields<AggregationRule>({ clusterRoleSelectors: required(each(roleSelector)) });

function roleKind(kind: string, isNamespaced: boolean): Kind {
  const rules = fields<ClusterRole>({ rules: each(policyRule(isNamespaced)), aggregationRule });
  return defineKind<ClusterRole>({
    apiVersion: `${RBAC_GROUP}/v1`,
    kind,
    resource: `${kind.toLowerCase()}s`,
    isNamespaced,
    name: pathSegment,
    needsQualifiedFinalizers: true,
    createsOnUpdate: true,
    authorize: checkRoleEscalation,
    validate: rules,
  });
}

export const role = roleKind('Role', true);
export const clusterRole = roleKind('ClusterRole', false);
