// What a Service's type and settings imply.
import type { ServiceSpec } from '../../../model/schema/types/core-v1.ts';
import { isBlank } from '../../../model/validation/rules.ts';

export const isLoadBalancer = (spec: ServiceSpec): boolean => spec.type === 'LoadBalancer';
export const isExternalName = (spec: ServiceSpec): boolean => spec.type === 'ExternalName';
export const isHeadless = ({ clusterIPs }: ServiceSpec): boolean => clusterIPs?.length === 1 && clusterIPs[0] === 'None';

export const mayHaveNodePorts = (spec: ServiceSpec): boolean => spec.type === 'NodePort' || isLoadBalancer(spec);

/** Whether a port that names no node port is given one. */
export const wantsNodePorts = (spec: ServiceSpec): boolean =>
  spec.type === 'NodePort' || (isLoadBalancer(spec) && spec.allocateLoadBalancerNodePorts !== false);

export const needsHealthCheck = (spec: ServiceSpec): boolean => isLoadBalancer(spec) && spec.externalTrafficPolicy === 'Local';

export const isExternallyReachable = (spec: ServiceSpec): boolean =>
  mayHaveNodePorts(spec) || (spec.type === 'ClusterIP' && !isBlank(spec.externalIPs));

export const nodePortsOf = ({ ports = [] }: ServiceSpec): number[] => ports.flatMap(({ nodePort }) => nodePort || []);
