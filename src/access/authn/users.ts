// The user names and groups to which Kubernetes gives a meaning.
import type { User } from '../../base/caller.ts';
import type { UserInfo } from '../../model/schema/types/authentication-v1.ts';
import { isDnsLabel, isDnsSubdomain } from '../../model/validation/names.ts';

const AUTHENTICATED = 'system:authenticated';
export const UNAUTHENTICATED = 'system:unauthenticated';
export const ANONYMOUS: User = { name: 'system:anonymous', groups: [UNAUTHENTICATED] };

/** The key in `extra` that tells one credential of a user from another. */
export const CREDENTIAL_ID = 'authentication.kubernetes.io/credential-id';

const NODE_PREFIX = 'system:node:';

/** Whether nothing is known of who this is. */
export const isStranger = ({ name, groups }: User): boolean =>
  name === '' || name === ANONYMOUS.name || groups.includes(UNAUTHENTICATED);

export const isMaster = (user: User): boolean => user.groups.includes('system:masters');

/** The node whose kubelet this is, or undefined for any other user. */
export function nodeNameOf({ name, groups }: User): string | undefined {
  return name.startsWith(NODE_PREFIX) && groups.includes('system:nodes') ? name.slice(NODE_PREFIX.length) : undefined;
}

export const serviceAccountUserName = (namespace: string, name: string): string => `system:serviceaccount:${namespace}:${name}`;
export const serviceAccountGroups = (namespace: string): string[] => [
  'system:serviceaccounts',
  `system:serviceaccounts:${namespace}`,
];

export function serviceAccountOf(userName: string): { namespace: string; name: string } | undefined {
  const [, namespace = '', name = ''] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(userName) ?? [];
  return isDnsLabel(namespace) && isDnsSubdomain(name) ? { namespace, name } : undefined;
}

/** Adds the group that everyone with a valid credential is in. */
export function asAuthenticated(user: User): User {
  const isSettled = user.name === ANONYMOUS.name || user.groups.includes(AUTHENTICATED) || user.groups.includes(UNAUTHENTICATED);
  return isSettled ? user : { ...user, groups: [...user.groups, AUTHENTICATED] };
}

/** A user as API objects show one. */
export function userInfoOf({ name, uid, groups, extra = {} }: User): UserInfo {
  const extras = Object.entries(extra).map(([key, values]) => [key, [...values]]);
  return {
    ...(name && { username: name }),
    ...(uid && { uid }),
    ...(groups.length > 0 && { groups: [...groups] }),
    ...(extras.length > 0 && { extra: Object.fromEntries(extras) }),
  };
}
