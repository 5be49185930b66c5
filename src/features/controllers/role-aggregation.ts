// Gives a ClusterRole that has an aggregationRule the rules of all the roles that it selects.
import { isEqual } from '../../base/json.ts';
import type { ClusterRole, PolicyRule } from '../../model/schema/types/rbac-v1.ts';
import { selects } from '../../model/selectors.ts';
import type { Core } from '../../rest/core.ts';
import type { Stored } from '../../rest/objects.ts';
import { Queue } from '../../rest/reconciling/queue.ts';
import { rememberPerValue } from '../../rest/remember.ts';
import { follow, ignoreMissing, writerFor } from './access.ts';

const ROLES = 'clusterroles.rbac.authorization.k8s.io';
const NAME = 'clusterrole-aggregation-controller';

const roleIn = rememberPerValue((stored: Stored<ClusterRole>): ClusterRole => stored.tryRead() ?? { metadata: {} });

/** By selector and then by the name of the role, each distinct rule once. */
function aggregatedRules({ metadata, aggregationRule }: ClusterRole, roles: readonly ClusterRole[]): PolicyRule[] {
  const rules = (aggregationRule?.clusterRoleSelectors ?? [])
    .flatMap((selector) => roles.filter(({ metadata: { name, labels } }) => name !== metadata.name && selects(selector, labels)))
    .flatMap((role) => role.rules ?? []);
  return [...new Map(rules.map((rule) => [JSON.stringify(rule), rule])).values()];
}

export function aggregateClusterRoles(core: Core): void {
  const view = core.objects.view<ClusterRole>(ROLES);
  const writer = { ...writerFor(core, NAME), manager: NAME };
  const aggregates = new Set<string>();

  const queue = new Queue(core, 'ClusterRole aggregation', async (name) => {
    const roles = view.entries().map(roleIn);
    const role = roles.find(({ metadata }) => metadata.name === name);
    if (!role?.aggregationRule) return;
    const rules = aggregatedRules(role, roles);
    if (isEqual(rules, role.rules ?? [])) return;
    await core.objects.apply(ROLES, { metadata: { name }, ...(rules.length > 0 && { rules }) }, writer).catch(ignoreMissing);
  });

  follow<ClusterRole>(core, ROLES, (current, previous) => {
    if (previous) aggregates.delete(previous.name);
    if (current && roleIn(current).aggregationRule) aggregates.add(current.name);
    for (const name of aggregates) queue.add(name);
  });
}
