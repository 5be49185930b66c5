// Nobody hands out a right that they do not hold, unless they may `escalate` or `bind`.
import { badRequest, forbidden, type GroupResource, notFound, unclassified } from '../../../base/errors.ts';
import { isEqual } from '../../../base/json.ts';
import { nextTurn, shouldYield } from '../../../base/runtime/scheduler.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { ClusterRole, PolicyRule, RoleBinding } from '../../../model/schema/types/rbac-v1.ts';
import type { Write } from '../../../rest/kind.ts';
import { isMaster } from '../../authn/users.ts';
import { may } from '../index.ts';
import { grants } from './grants.ts';
import { covers, EVERY_RIGHT, RBAC_GROUP, singleRights } from './rules.ts';

const MAX_RIGHTS_SHOWN = 20;

/** The garbage collector changes these on objects whose rights it does not hold. */
function withoutCollectorFields(object: ApiObject): object {
  const unset = { finalizers: undefined, ownerReferences: undefined, managedFields: undefined, selfLink: undefined };
  return { ...object, metadata: { ...object.metadata, ...unset } };
}

function isExempt<T extends ApiObject>(object: T, { caller, old }: Write<T>): boolean {
  return isMaster(caller.user) || (old !== undefined && isEqual(withoutCollectorFields(object), withoutCollectorFields(old)));
}

async function rightsNotHeld(wanted: readonly PolicyRule[], { core, caller, namespace }: Write<unknown>): Promise<PolicyRule[]> {
  const held = core.use(grants).heldBy(caller.user, namespace).rules;
  const lacking: PolicyRule[] = [];
  for (const rule of wanted) {
    for (const right of singleRights(rule)) {
      if (shouldYield()) await nextTurn(caller);
      if (!covers(held, right)) lacking.push(right);
      if (lacking.length === MAX_RIGHTS_SHOWN) return lacking;
    }
  }
  return lacking;
}

async function demandHeld(
  wanted: readonly PolicyRule[],
  target: GroupResource,
  name: string,
  write: Write<unknown>,
): Promise<void> {
  const lacking = await rightsNotHeld(wanted, write);
  if (lacking.length === 0) return;
  const { user } = write.caller;
  const who = `user ${JSON.stringify(user.name)} (groups=${JSON.stringify(user.groups)})`;
  const rights = lacking.map((right) => JSON.stringify(right)).join('\n');
  throw forbidden(target, name, `${who} is attempting to grant RBAC permissions not currently held:\n${rights}`);
}

export async function checkRoleEscalation(role: ClusterRole, write: Write<ClusterRole>): Promise<void> {
  if (isExempt(role, write)) return;
  const { core, caller, namespace, name, old } = write;
  const target = { group: RBAC_GROUP, resource: namespace ? 'roles' : 'clusterroles' };
  if (await may(core, caller.user, { verb: 'escalate', ...target, version: 'v1', namespace, name })) return;
  // An aggregation rule can gather any right.
  const aggregates = [role, old].some((version) => version?.aggregationRule?.clusterRoleSelectors?.length);
  await demandHeld([...(role.rules ?? []), ...(aggregates ? EVERY_RIGHT : [])], target, role.metadata.name ?? '', write);
}

export async function checkBindingEscalation(binding: RoleBinding, write: Write<RoleBinding>): Promise<void> {
  if (isExempt(binding, write)) return;
  const { core, caller, namespace } = write;
  const { apiGroup, kind, name } = binding.roleRef;
  // The real server gives these two before it validates.
  if (kind !== 'Role' && kind !== 'ClusterRole') throw unclassified('roleRef.kind must be Role or ClusterRole');
  if (!name) throw badRequest('roleRef.name is required');
  if (await may(core, caller.user, { verb: 'bind', group: apiGroup, resource: `${kind.toLowerCase()}s`, namespace, name }))
    return;

  const target = { group: RBAC_GROUP, resource: namespace ? 'rolebindings' : 'clusterrolebindings' };
  await core.objects.catchUp(caller);
  const rules = core.use(grants).rulesOf(binding.roleRef, namespace);
  // The real server names the binding's resource here, with the role's name.
  if (!rules) throw notFound(target, name);
  await demandHeld(rules, target, binding.metadata.name ?? '', write);
}
