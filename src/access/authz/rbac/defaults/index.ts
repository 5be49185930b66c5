// Makes the default roles and bindings at start. What an administrator added to one stays, and what was removed comes back.

import { hasReason } from '../../../../base/errors.ts';
import { isEqual } from '../../../../base/json.ts';
import type { ApiObject } from '../../../../model/object.ts';
import type { Features } from '../../../../model/release/features.ts';
import type { ObjectMeta } from '../../../../model/schema/types/meta-v1.ts';
import type { ClusterRole, RoleBinding } from '../../../../model/schema/types/rbac-v1.ts';
import type { Core } from '../../../../rest/core.ts';
import { excuseIfUnreadable } from '../../../../rest/readability.ts';
import { bindingsId, rolesId } from '../grants.ts';
import { RBAC_GROUP, uncovered } from '../rules.ts';
import { componentRoles } from './components.ts';
import { controllerRoles } from './controllers.ts';
import { namespacedRoles } from './namespaced.ts';
import { type DefaultRole, present } from './notation.ts';
import { peopleRoles } from './people.ts';

const AUTOUPDATE = 'rbac.authorization.kubernetes.io/autoupdate';
const OWN_WRITE = { skipAdmission: true };

const aggregationLabel = (role: string): Record<string, string> => ({ [`${RBAC_GROUP}/aggregate-to-${role}`]: 'true' });

function metadataFor(name: string, namespace: string | undefined, labels?: Record<string, string>): ObjectMeta {
  return {
    name,
    ...(namespace && { namespace }),
    labels: { 'kubernetes.io/bootstrapping': 'rbac-defaults', ...labels },
    annotations: { [AUTOUPDATE]: 'true' },
  };
}

function roleOf({ name, namespace, aggregatesTo, isAggregate, rules }: DefaultRole, features: Features): ClusterRole {
  return {
    metadata: metadataFor(name, namespace, aggregatesTo ? aggregationLabel(aggregatesTo) : undefined),
    ...(rules && { rules: present(features, rules) }),
    ...(isAggregate && { aggregationRule: { clusterRoleSelectors: [{ matchLabels: aggregationLabel(name) }] } }),
  };
}

function bindingOf({ name, namespace, bindingName = name, boundTo = [] }: DefaultRole, features: Features): RoleBinding {
  return {
    metadata: metadataFor(bindingName, namespace),
    ...(boundTo.length > 0 && { subjects: present(features, boundTo) }),
    roleRef: { apiGroup: RBAC_GROUP, kind: namespace ? 'Role' : 'ClusterRole', name },
  };
}

function union<T>(present: readonly T[] = [], wanted: readonly T[] = []): T[] {
  return [...present, ...wanted.filter((item) => !present.some((other) => isEqual(item, other)))];
}

function mendRole(role: ClusterRole, wanted: ClusterRole): void {
  const missing = [...uncovered(role.rules ?? [], wanted.rules ?? [])];
  if (missing.length > 0) role.rules = [...(role.rules ?? []), ...missing];
  role.aggregationRule = wanted.aggregationRule && {
    clusterRoleSelectors: union(role.aggregationRule?.clusterRoleSelectors, wanted.aggregationRule.clusterRoleSelectors),
  };
}

function mendBinding(binding: RoleBinding, wanted: RoleBinding): void {
  if (wanted.subjects) binding.subjects = union(binding.subjects, wanted.subjects);
}

export const isProtected = (object: ApiObject): boolean => object.metadata.annotations?.[AUTOUPDATE] === 'false';

/** For which features a stored value was found to need nothing. Servers of one process often start from the same bytes. */
const inOrderFor = new WeakMap<Buffer, string>();

function isKnownInOrder(core: Core, id: string, namespace = '', name = ''): boolean {
  const stored = core.objects.view(id).entry(namespace, name);
  return stored !== undefined && inOrderFor.get(stored.bytes) === core.features.fingerprint;
}

async function reconcile<T extends ApiObject>(
  core: Core,
  id: string,
  wanted: T,
  mend: (object: T, wanted: T) => void,
): Promise<void> {
  const { name = '', namespace = '', labels, annotations } = wanted.metadata;
  const stored = core.objects.view<T>(id).entry(namespace, name);
  if (!stored) return createUnlessPresent(core, id, wanted);

  function change(object: T): undefined | false {
    if (isProtected(object)) return false;
    object.metadata.labels = { ...labels, ...object.metadata.labels };
    object.metadata.annotations = { ...annotations, ...object.metadata.annotations };
    mend(object, wanted);
  }
  const mended = stored.read();
  change(mended);
  if (isEqual(mended, stored.read())) inOrderFor.set(stored.bytes, core.features.fingerprint);
  else await core.objects.update(id, namespace, name, change, OWN_WRITE);
}

/** Another server on the same store may be starting too. */
async function createUnlessPresent(core: Core, id: string, object: ApiObject): Promise<void> {
  try {
    await core.objects.create(id, object, OWN_WRITE);
  } catch (error) {
    if (!hasReason(error, 'AlreadyExists')) throw error;
  }
}

async function reconcileBinding(core: Core, wanted: RoleBinding): Promise<void> {
  const { name = '', namespace = '' } = wanted.metadata;
  const id = bindingsId(namespace);
  const stored = core.objects.view<RoleBinding>(id).get(namespace, name);
  // A roleRef cannot be changed, so such a binding is made anew.
  if (stored && !isProtected(stored) && !isEqual(stored.roleRef, wanted.roleRef)) {
    await core.objects.delete(id, namespace, name, { preconditions: { uid: stored.metadata.uid } }, OWN_WRITE);
  }
  await reconcile(core, id, wanted, mendBinding);
}

export const allDefaultRoles = (): DefaultRole[] => [
  ...peopleRoles(),
  ...componentRoles(),
  ...controllerRoles(),
  ...namespacedRoles(),
];

export async function reconcileDefaultRoles(core: Core): Promise<void> {
  const { features } = core;
  const roles = present(features, allDefaultRoles());
  const doubtful = roles.filter(({ namespace = '', name }) => !isKnownInOrder(core, rolesId(namespace), namespace, name));
  const doubtfullyBound = roles.filter(
    ({ namespace = '', name, bindingName = name, boundTo }) =>
      boundTo && !isKnownInOrder(core, bindingsId(namespace), namespace, bindingName),
  );
  await Promise.all([
    ...doubtful.map((role) => reconcile(core, rolesId(role.namespace ?? ''), roleOf(role, features), mendRole)),
    ...doubtfullyBound.map((role) => reconcileBinding(core, bindingOf(role, features))),
  ]).catch((error) => excuseIfUnreadable(core, error));
}
