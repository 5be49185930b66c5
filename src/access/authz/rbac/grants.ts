// Every binding, indexed by its subjects. The index follows each write before that write is acknowledged.
import type { User } from '../../../base/caller.ts';
import type { PolicyRule, Role, RoleBinding, RoleRef, Subject } from '../../../model/schema/types/rbac-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { serviceAccountUserName } from '../../authn/users.ts';
import { allowed, type Decision } from '../attributes.ts';
import { RBAC_GROUP } from './rules.ts';

/** What one binding gives to one of its subjects. */
interface Grant {
  readonly role: RoleRef;
  /** Empty for a ClusterRoleBinding. */
  readonly namespace: string;
  /** The answer to a request that it allows. */
  readonly decision: Decision;
}

/** By subject, then by the binding's namespace, then by its name. */
type Index = Map<string, Map<string, Map<string, Grant>>>;

interface Grants {
  /** The first grant that passes the test, among those that the user has everywhere or in the namespace. */
  find(user: User, namespace: string, test: (grant: Grant) => boolean): Grant | undefined;
  /** The rules of the role that a binding in `namespace` refers to, or undefined when there is no such role. */
  rulesOf(role: RoleRef, namespace: string): readonly PolicyRule[] | undefined;
  /** All that the user holds in the namespace, and the roles that the user is bound to but which do not exist. */
  heldBy(user: User, namespace: string): { rules: PolicyRule[]; missing: RoleRef[] };
}

export const rolesId = (namespace: string): string => `${namespace ? 'roles' : 'clusterroles'}.${RBAC_GROUP}`;
export const bindingsId = (namespace: string): string => `${namespace ? 'rolebindings' : 'clusterrolebindings'}.${RBAC_GROUP}`;

export const describeMissing = (roles: readonly RoleRef[]): string =>
  roles.map(({ kind, name }) => `${kind.toLowerCase()}.${RBAC_GROUP} ${JSON.stringify(name)} not found`).join(', ');

function grantOf({ metadata: { name, namespace = '' }, roleRef }: RoleBinding, subject: Subject): Grant {
  const binding = namespace ? `RoleBinding "${name}/${namespace}"` : `ClusterRoleBinding "${name}"`;
  const holder = subject.kind === 'ServiceAccount' ? `${subject.name}/${subject.namespace || namespace}` : subject.name;
  const reason = `RBAC: allowed by ${binding} of ${roleRef.kind} "${roleRef.name}" to ${subject.kind} "${holder}"`;
  return { role: roleRef, namespace, decision: allowed(reason) };
}

function findIn(grants: Map<string, Grant> | undefined, test: (grant: Grant) => boolean): Grant | undefined {
  if (grants) for (const grant of grants.values()) if (test(grant)) return grant;
  return undefined;
}

export function grants(core: Core): Grants {
  const clusterRoles = core.objects.view<Role>(`clusterroles.${RBAC_GROUP}`);
  const roles = core.objects.view<Role>(`roles.${RBAC_GROUP}`);
  const users: Index = new Map();
  const groups: Index = new Map();

  function record(binding: RoleBinding | undefined, isPresent: boolean): void {
    if (!binding) return;
    const { name = '', namespace = '' } = binding.metadata;
    for (const subject of binding.subjects ?? []) {
      const index = subject.kind === 'Group' ? groups : users;
      const holder =
        subject.kind === 'ServiceAccount' ? serviceAccountUserName(subject.namespace || namespace, subject.name) : subject.name;
      const byNamespace = index.get(holder) ?? new Map<string, Map<string, Grant>>();
      const byName = byNamespace.get(namespace) ?? new Map<string, Grant>();
      index.set(holder, byNamespace.set(namespace, byName));
      if (isPresent) byName.set(name, grantOf(binding, subject));
      else byName.delete(name);
      if (byName.size === 0) byNamespace.delete(namespace);
      if (byNamespace.size === 0) index.delete(holder);
    }
  }

  for (const resource of ['clusterrolebindings', 'rolebindings']) {
    const bindings = core.objects.view<RoleBinding>(`${resource}.${RBAC_GROUP}`);
    for (const binding of bindings.entries()) record(binding.tryRead(), true);
    bindings.onChange((current, previous) => {
      record(previous?.tryRead(), false);
      record(current?.tryRead(), true);
    });
  }

  function findBoundIn(namespace: string, user: User, test: (grant: Grant) => boolean): Grant | undefined {
    let found = findIn(users.get(user.name)?.get(namespace), test);
    for (const group of user.groups) found ??= findIn(groups.get(group)?.get(namespace), test);
    return found;
  }

  function find(user: User, namespace: string, test: (grant: Grant) => boolean): Grant | undefined {
    return findBoundIn('', user, test) ?? (namespace ? findBoundIn(namespace, user, test) : undefined);
  }

  function rulesOf({ kind, name }: RoleRef, namespace: string): readonly PolicyRule[] | undefined {
    const role = kind === 'Role' ? roles.get(namespace, name) : clusterRoles.get('', name);
    return role && (role.rules ?? []);
  }

  function heldBy(user: User, namespace: string): ReturnType<Grants['heldBy']> {
    const all: Grant[] = [];
    find(user, namespace, (grant) => {
      all.push(grant);
      return false;
    });
    return {
      rules: all.flatMap((grant) => rulesOf(grant.role, grant.namespace) ?? []),
      missing: all.filter((grant) => !rulesOf(grant.role, grant.namespace)).map((grant) => grant.role),
    };
  }

  return { find, rulesOf, heldBy };
}
