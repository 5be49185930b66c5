// Goes through every binding for the rules that allow an access, and for those that almost do.

import { serviceAccountOf, serviceAccountUserName } from '../../access/authn/users.ts';
import type { Attributes } from '../../access/authz/attributes.ts';
import { grants } from '../../access/authz/rbac/grants.ts';
import { mismatchesOf, RBAC_GROUP } from '../../access/authz/rbac/rules.ts';
import type { Caller, User } from '../../base/caller.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import type { PolicyRule, RoleBinding, Subject } from '../../model/schema/types/rbac-v1.ts';
import type { Core } from '../../rest/core.ts';
import type { Link, Mismatch, NearMiss } from './protocol.ts';

const MAX_GRANTS = 20;
const MAX_NEAR_MISSES = 5;

/** How far each mismatch takes a rule from allowing the access. */
const DISTANCES: Readonly<Record<Mismatch, number>> = {
  resourceNames: 2,
  verbs: 2,
  apiGroups: 2,
  namespace: 3,
  subject: 3,
  role: 4,
  resources: 5,
  nonResourceURLs: 5,
};
const FURTHEST = 5;

function isUser({ kind, name, namespace }: Subject, user: User, bindingNamespace: string): boolean {
  if (kind === 'Group') return user.groups.includes(name);
  return user.name === (kind === 'ServiceAccount' ? serviceAccountUserName(namespace || bindingNamespace, name) : name);
}

/** The usual slips: the wrong kind, the wrong case, or a service account in the wrong namespace. */
function resemblesUser(subject: Subject, { name, groups }: User): boolean {
  const names = [name, serviceAccountOf(name)?.name, ...groups];
  return names.some((one) => one?.toLowerCase() === subject.name.toLowerCase());
}

/** `pods` for `pods/log`, or `pod` for `pods`. */
function namesRelative({ resources = [] }: PolicyRule, { resource }: Attributes): boolean {
  return resources.map((one) => one.toLowerCase().split('/')[0]).some((one) => one === resource || `${one}s` === resource);
}

function distanceOf({ rule, mismatches }: NearMiss, access: Attributes): number {
  const isRelative = rule !== undefined && namesRelative(rule, access);
  return mismatches.reduce((sum, one) => sum + (one === 'resources' && isRelative ? DISTANCES.verbs : DISTANCES[one]), 0);
}

function* linksOf(core: Core, { metadata, subjects = [], roleRef }: RoleBinding, access: Attributes): Generator<NearMiss> {
  const { name = '', namespace } = metadata;
  const own = subjects.find((one) => isUser(one, access.user, namespace ?? ''));
  const subject = own ?? subjects.find((one) => resemblesUser(one, access.user));
  if (!subject) return;
  const link: Link = {
    subject,
    binding: { kind: namespace ? 'RoleBinding' : 'ClusterRoleBinding', namespace, name },
    role: { kind: roleRef.kind, namespace: roleRef.kind === 'Role' ? namespace : undefined, name: roleRef.name },
  };
  const ofBinding: Mismatch[] = own ? [] : ['subject'];
  if (namespace && namespace !== access.namespace) ofBinding.push('namespace');
  const rules = core.use(grants).rulesOf(roleRef, namespace ?? '');
  if (!rules) yield { ...link, mismatches: [...ofBinding, 'role'] };
  for (const rule of rules ?? []) {
    if (Boolean(rule.nonResourceURLs?.length) === access.isResource) continue;
    yield { ...link, rule, mismatches: [...ofBinding, ...mismatchesOf(rule, access)] };
  }
}

export async function findLinks(
  core: Core,
  access: Attributes,
  caller: Caller,
): Promise<{ grants: Link[]; nearMisses: NearMiss[] }> {
  const allowing: Link[] = [];
  const near: { miss: NearMiss; distance: number }[] = [];
  for (const resource of ['clusterrolebindings', 'rolebindings']) {
    for (const binding of core.objects.view<RoleBinding>(`${resource}.${RBAC_GROUP}`).entries()) {
      if (shouldYield()) await nextTurn(caller);
      for (const miss of linksOf(core, binding.read(), access)) {
        const { mismatches, ...link } = miss;
        const distance = distanceOf(miss, access);
        if (mismatches.length === 0) allowing.push(link);
        else if (distance <= FURTHEST) near.push({ miss, distance });
      }
    }
  }
  near.sort((a, b) => a.distance - b.distance);
  return { grants: allowing.slice(0, MAX_GRANTS), nearMisses: near.slice(0, MAX_NEAR_MISSES).map(({ miss }) => miss) };
}
