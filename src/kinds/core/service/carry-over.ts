// The server fills in much of a Service. An update keeps what the client left out, and drops what no longer applies.
import { isEqual } from '../../../base/json.ts';
import type { ServiceSpec } from '../../../model/schema/types/core-v1.ts';
import {
  isExternallyReachable,
  isExternalName,
  isLoadBalancer,
  mayHaveNodePorts,
  needsHealthCheck,
  nodePortsOf,
  wantsNodePorts,
} from './traits.ts';

/** A node port follows the name of its port, unless the update gives it to another. */
function keepNodePorts(spec: ServiceSpec, old: ServiceSpec): void {
  const named = new Set(nodePortsOf(spec));
  const before = new Map(old.ports?.map(({ name, nodePort }) => [name, nodePort]));
  for (const port of spec.ports ?? []) {
    const kept = before.get(port.name);
    if (kept && !named.has(kept)) port.nodePort ||= kept;
  }
}

export function keepAllocations(spec: ServiceSpec, old: ServiceSpec): void {
  if (!isExternalName(old) && !isExternalName(spec)) {
    spec.clusterIP ||= old.clusterIP;
    spec.clusterIPs ??= old.clusterIPs?.slice();
  }
  if (wantsNodePorts(old) && wantsNodePorts(spec)) keepNodePorts(spec, old);
  if (needsHealthCheck(old) && needsHealthCheck(spec)) spec.healthCheckNodePort ||= old.healthCheckNodePort;
}

/** Makes `clusterIPs` follow `clusterIP`, for clients that know only the latter. */
export function alignClusterIps(spec: ServiceSpec, old: ServiceSpec | undefined): void {
  if (old && old.clusterIP === spec.clusterIP) spec.clusterIPs ??= old.clusterIPs?.slice();
  else if (isEqual(spec.clusterIPs, old?.clusterIPs)) spec.clusterIPs = spec.clusterIP ? [spec.clusterIP] : undefined;
}

/** A member that the update also changed is left, for validation to refuse. */
export function dropWhatNoLongerApplies(spec: ServiceSpec, old: ServiceSpec): void {
  const hasLost = (trait: (of: ServiceSpec) => boolean): boolean => trait(old) && !trait(spec);
  const dropIfUnchanged = (...names: (keyof ServiceSpec)[]): void => {
    if (names.every((name) => isEqual(spec[name], old[name]))) for (const name of names) spec[name] = undefined;
  };

  if (!isExternalName(old) && isExternalName(spec)) {
    dropIfUnchanged('clusterIP', 'clusterIPs');
    dropIfUnchanged('ipFamilies');
    dropIfUnchanged('ipFamilyPolicy');
  }
  if (hasLost(mayHaveNodePorts)) {
    const held = new Set(nodePortsOf(old));
    if (nodePortsOf(spec).every((port) => held.has(port))) for (const port of spec.ports ?? []) port.nodePort = undefined;
  }
  if (hasLost(needsHealthCheck)) dropIfUnchanged('healthCheckNodePort');
  if (hasLost(isExternallyReachable)) dropIfUnchanged('externalTrafficPolicy');
  if (hasLost(isLoadBalancer)) {
    dropIfUnchanged('allocateLoadBalancerNodePorts');
    dropIfUnchanged('loadBalancerClass');
  }
}
