// The order of groups and versions. Clients resolve an ambiguous name to the first group that has it, and use its first version.
import { compareText, getMember } from '../../base/json.ts';

/** Higher comes first. These are the `groupPriorityMinimum` and `versionPriority` of an APIService. */
export interface Priority {
  readonly groupPriority: number;
  readonly versionPriority: number;
}

const GROUP_PRIORITIES: Readonly<Record<string, number>> = {
  '': 18000,
  'apiregistration.k8s.io': 18000,
  apps: 17800,
  'events.k8s.io': 17750,
  'authentication.k8s.io': 17700,
  'authorization.k8s.io': 17600,
  autoscaling: 17500,
  batch: 17400,
  'certificates.k8s.io': 17300,
  'networking.k8s.io': 17200,
  policy: 17100,
  'rbac.authorization.k8s.io': 17000,
  'storage.k8s.io': 16800,
  'admissionregistration.k8s.io': 16700,
  'apiextensions.k8s.io': 16700,
  'scheduling.k8s.io': 16600,
  'coordination.k8s.io': 16500,
  'node.k8s.io': 16300,
  'discovery.k8s.io': 16200,
  'resource.k8s.io': 16200,
  'flowcontrol.apiserver.k8s.io': 16100,
  'storagemigration.k8s.io': 15800,
};
const USUAL_VERSION_PRIORITY = 15;
const USUAL_BETA_PRIORITY = 9;
const VERSION_PRIORITIES: Readonly<Record<string, number>> = {
  '/v1': 1,
  'autoscaling/v2': 30,
  'admissionregistration.k8s.io/v1beta1': 12,
  'coordination.k8s.io/v1beta1': 13,
  'resource.k8s.io/v1': 21,
  'resource.k8s.io/v1beta2': 15,
  'flowcontrol.apiserver.k8s.io/v1': 21,
  'flowcontrol.apiserver.k8s.io/v1beta3': 18,
};

/** The priority of a group version that this server serves itself. */
export function localPriority(group: string, version: string, isCustom: boolean): Priority {
  const groupPriority = getMember(GROUP_PRIORITIES, group);
  if (isCustom || groupPriority === undefined) return { groupPriority: 1000, versionPriority: 100 };
  const usual = version === 'v1beta1' ? USUAL_BETA_PRIORITY : USUAL_VERSION_PRIORITY;
  return { groupPriority, versionPriority: VERSION_PRIORITIES[`${group}/${version}`] ?? usual };
}

function maturity(version: string): number[] | undefined {
  const parts = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version);
  if (!parts) return undefined;
  const stability = parts[2] === undefined ? 2 : Number(parts[2] === 'beta');
  return [stability, Number(parts[1]), Number(parts[3] ?? 0)];
}

/** Sorts as v2, v1, v2beta1, v1beta2, v1beta1, v1alpha1, and then other names by the alphabet. */
export function compareVersions(left: string, right: string): number {
  const [first, second] = [maturity(left), maturity(right)];
  if (!first || !second) return first ? -1 : second ? 1 : compareText(left, right);
  return first.map((rank, index) => (second[index] as number) - rank).find((difference) => difference !== 0) ?? 0;
}
