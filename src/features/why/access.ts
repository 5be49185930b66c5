// Explains why a user may do something, or what is missing.

import { isMaster, serviceAccountOf } from '../../access/authn/users.ts';
import type { Attributes } from '../../access/authz/attributes.ts';
import { authorizer } from '../../access/authz/index.ts';
import { rbacAuthorizer } from '../../access/authz/rbac/authorizer.ts';
import { RBAC_GROUP } from '../../access/authz/rbac/rules.ts';
import type { Caller } from '../../base/caller.ts';
import type { PolicyRule, Subject } from '../../model/schema/types/rbac-v1.ts';
import type { Core } from '../../rest/core.ts';
import { findLinks } from './links.ts';
import type { AccessReport } from './protocol.ts';
import { identityOf, targetOf } from './targets.ts';

function smallestRule({ isResource, verb, path, group, resource, subresource, name }: Attributes): PolicyRule {
  if (!isResource) return { nonResourceURLs: [path], verbs: [verb] };
  const resources = [subresource ? `${resource}/${subresource}` : resource];
  return { apiGroups: [group], resources, ...(name && { resourceNames: [name] }), verbs: [verb] };
}

function remedyFor(access: Attributes): AccessReport['remedy'] {
  const { user, verb, resource, subresource, namespace, name, path } = access;
  const account = serviceAccountOf(user.name);
  const subject: Subject = account
    ? { kind: 'ServiceAccount', ...account }
    : { apiGroup: RBAC_GROUP, kind: 'User', name: user.name };
  const words = [account?.name ?? user.name, verb, resource, subresource, name, path].join(' ').toLowerCase();
  const metadata = { name: words.match(/[a-z0-9]+/g)?.join('-') ?? 'access', ...(namespace && { namespace }) };
  const apiVersion = `${RBAC_GROUP}/v1`;
  const kind = namespace ? 'Role' : 'ClusterRole';
  const roleRef = { apiGroup: RBAC_GROUP, kind, name: metadata.name };
  return [
    { apiVersion, kind, metadata, rules: [smallestRule(access)] },
    { apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects: [subject] },
  ];
}

export async function explainAccess(core: Core, access: Attributes, caller: Caller): Promise<AccessReport> {
  const chain = core.use(authorizer);
  const usesRoles = chain.authorizers.includes(core.use(rbacAuthorizer));
  const { verdict, reason, error } = await chain.authorize(access);
  const links = usesRoles ? await findLinks(core, access, caller) : { grants: [], nearMisses: [] };
  const couldRolesHelp = usesRoles && verdict === 'no-opinion';
  const notes = [
    error,
    isMaster(access.user) && 'The group system:masters may do anything, whatever the roles say.',
    !usesRoles && 'This server does not authorize with RBAC, so roles have no effect.',
    verdict === 'deny' && 'A webhook denies it outright, so an authorizer after that one is not asked.',
    verdict === 'allow' && links.grants.length === 0 && !isMaster(access.user) && 'An authorizer other than RBAC allows it.',
  ];
  return {
    user: identityOf(access.user),
    target: targetOf(access),
    allowed: verdict === 'allow',
    reason: reason || undefined,
    notes: notes.filter((note) => typeof note === 'string'),
    grants: links.grants,
    nearMisses: couldRolesHelp ? links.nearMisses : [],
    remedy: couldRolesHelp ? remedyFor(access) : undefined,
  };
}
