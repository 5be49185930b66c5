import type { LoadBalancerStatus, Service } from '../../../model/schema/types/core-v1.ts';
import { ageColumn, column, formatLabels, nameColumn, WIDE } from '../../../rest/columns.ts';
import type { Column } from '../../../rest/kind.ts';
import { isExternalName, isLoadBalancer } from './traits.ts';

export function formatBalancerAddresses({ ingress = [] }: LoadBalancerStatus): string {
  return [...new Set(ingress.flatMap(({ ip, hostname }) => ip || hostname || []))].sort().join(',');
}

function formatExternalAddresses({ spec, status }: Service): string {
  const { externalIPs = [], externalName = '' } = spec;
  if (isExternalName(spec)) return externalName;
  if (!isLoadBalancer(spec)) return externalIPs.join(',') || '<none>';
  return [formatBalancerAddresses(status.loadBalancer), ...externalIPs].filter(Boolean).join(',') || '<pending>';
}

function formatPorts({ spec: { ports = [] } }: Service): string {
  return (
    ports.map(({ port, nodePort, protocol }) => `${port}${nodePort ? `:${nodePort}` : ''}/${protocol}`).join(',') || '<none>'
  );
}

export const serviceColumns: readonly Column<Service>[] = [
  nameColumn,
  column('Type', 'How it is exposed.', ({ spec }) => spec.type ?? ''),
  column('Cluster-IP', 'Its address inside the cluster.', ({ spec }) => spec.clusterIPs?.[0] ?? '<none>'),
  column('External-IP', 'Its addresses outside the cluster.', formatExternalAddresses),
  column('Port(s)', 'Its ports, with their node ports.', formatPorts),
  ageColumn,
  column('Selector', 'The labels of the pods behind it.', ({ spec }) => formatLabels(spec.selector), WIDE),
];
