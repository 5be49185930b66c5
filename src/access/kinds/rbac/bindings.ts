// RoleBinding and ClusterRoleBinding.

import { isEqual } from '../../../base/json.ts';
import { FIXED_ROLE } from '../../../base/phrases/fields.ts';
import type { RoleBinding, RoleRef, Subject } from '../../../model/schema/types/rbac-v1.ts';
import type { Rule } from '../../../model/validation/field.ts';
import { dnsSubdomain, pathSegment } from '../../../model/validation/names.ts';
import { each, fields, oneOf, required, unlessBlank } from '../../../model/validation/rules.ts';
import { ageColumn, column, nameColumn, WIDE } from '../../../rest/columns.ts';
import { type Column, defineKind, type Kind } from '../../../rest/kind.ts';
import { checkBindingEscalation } from '../../authz/rbac/escalation.ts';
import { RBAC_GROUP } from '../../authz/rbac/rules.ts';

const isPerson = ({ kind }: Subject): boolean => kind === 'User' || kind === 'Group';

function subject(isNamespaced: boolean): Rule<Subject> {
  return fields<Subject>({ name: required(), kind: oneOf('ServiceAccount', 'User', 'Group') }, (field) => {
    if (isPerson(field.value)) field.at('apiGroup').check(oneOf(RBAC_GROUP));
    if (field.value.kind !== 'ServiceAccount') return;
    field.at('name').check(unlessBlank(dnsSubdomain));
    field.at('apiGroup').check(oneOf(''));
    if (!isNamespaced) field.at('namespace').check(required());
  });
}

function subjectsColumn(title: string, kind: string, show: (subject: Subject) => string): Column<RoleBinding> {
  const cell = ({ subjects = [] }: RoleBinding): string =>
    subjects
      .filter((one) => one.kind === kind)
      .map(show)
      .join(', ');
  return column(title, `The subjects of the kind ${kind}.`, cell, WIDE);
}

function bindingKind(kind: string, isNamespaced: boolean, ...roleKinds: string[]): Kind {
  const rules = fields<RoleBinding>({
    roleRef: fields<RoleRef>({ apiGroup: oneOf(RBAC_GROUP), kind: oneOf(...roleKinds), name: required(pathSegment) }),
    subjects: each(subject(isNamespaced)),
  });
  return defineKind<RoleBinding>({
    apiVersion: `${RBAC_GROUP}/v1`,
    kind,
    resource: `${kind.toLowerCase()}s`,
    isNamespaced,
    name: pathSegment,
    needsQualifiedFinalizers: true,
    createsOnUpdate: true,
    defaults({ roleRef, subjects = [] }) {
      roleRef.apiGroup ||= RBAC_GROUP;
      for (const person of subjects.filter(isPerson)) person.apiGroup ||= RBAC_GROUP;
    },
    authorize: checkBindingEscalation,
    validate: rules,
    validateUpdate(binding, old) {
      if (!isEqual(binding.value.roleRef, old.roleRef)) binding.at('roleRef').invalid(FIXED_ROLE);
    },
    columns: [
      nameColumn,
      column('Role', 'The role that is granted.', ({ roleRef }: RoleBinding) => `${roleRef.kind}/${roleRef.name}`),
      ageColumn,
      subjectsColumn('Users', 'User', ({ name }) => name),
      subjectsColumn('Groups', 'Group', ({ name }) => name),
      subjectsColumn('ServiceAccounts', 'ServiceAccount', ({ namespace = '', name }) => `${namespace}/${name}`),
    ],
  });
}

export const roleBinding = bindingKind('RoleBinding', true, 'Role', 'ClusterRole');
export const clusterRoleBinding = bindingKind('ClusterRoleBinding', false, 'ClusterRole');
