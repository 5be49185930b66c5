// The part of kube-controller-manager's work that a cluster with no nodes needs. Drop-in mode never loads this.
import { ConfigurationError } from '../../base/errors.ts';
import type { Core } from '../../rest/core.ts';
import { queuesSettled } from '../../rest/reconciling/queue.ts';
import { collectGarbage } from './garbage/collector.ts';
import { keepDefaultServiceAccounts, publishRootCa } from './namespace-defaults.ts';
import { deleteNamespaces } from './namespace-deletion.ts';
import { keepQuotaUsage } from './quota-usage.ts';
import { aggregateClusterRoles } from './role-aggregation.ts';
import { protectVolumes } from './volume-protection.ts';

const CONTROLLERS = {
  garbageCollection: collectGarbage,
  namespaceDeletion: deleteNamespaces,
  defaultServiceAccounts: keepDefaultServiceAccounts,
  rootCaConfigMap: publishRootCa,
  clusterRoleAggregation: aggregateClusterRoles,
  quotaUsage: keepQuotaUsage,
  volumeProtection: protectVolumes,
} satisfies Record<string, (core: Core, rootCa: string) => void>;

/** These run only with simulated nodes, and are loaded with them. */
const WITH_NODES = ['workloads', 'scheduler'] as const;

export type ControllerName = keyof typeof CONTROLLERS | (typeof WITH_NODES)[number];
export const CONTROLLER_NAMES = [...Object.keys(CONTROLLERS), ...WITH_NODES] as ControllerName[];

export function checkControllerName(option: string, name: string): ControllerName {
  if (CONTROLLER_NAMES.includes(name as ControllerName)) return name as ControllerName;
  throw new ConfigurationError(`${option}: unknown controller ${JSON.stringify(name)}; there are ${CONTROLLER_NAMES.join(', ')}`);
}

/** `rootCa` is the authority of the serving certificate, in PEM. */
export function startControllers(core: Core, names: readonly ControllerName[], rootCa: string): Promise<void> {
  for (const [name, start] of Object.entries(CONTROLLERS)) if (names.includes(name as ControllerName)) start(core, rootCa);
  return queuesSettled(core);
}
