import type { Node, NodeSystemInfo } from '../../model/schema/types/core-v1.ts';
import { ageColumn, column, nameColumn, WIDE } from '../../rest/columns.ts';
import type { Column } from '../../rest/kind.ts';

const ROLE_PREFIX = 'node-role.kubernetes.io/';

function formatStatus({ spec, status }: Node): string {
  const ready = status.conditions?.findLast(({ type }) => type === 'Ready');
  const readiness = ready?.status === 'True' ? 'Ready' : 'NotReady';
  return (ready ? readiness : 'Unknown') + (spec.unschedulable ? ',SchedulingDisabled' : '');
}

function formatRoles({ metadata: { labels = {} } }: Node): string {
  const named = Object.keys(labels).flatMap((key) => (key.startsWith(ROLE_PREFIX) ? key.slice(ROLE_PREFIX.length) : []));
  return [...new Set([...named, labels['kubernetes.io/role']])].filter(Boolean).sort().join(',') || '<none>';
}

const address = (sort: string) => (node: Node) => node.status.addresses?.find(({ type }) => type === sort)?.address ?? '<none>';

const info = (name: Exclude<keyof NodeSystemInfo, 'swap'>) => (node: Node) => node.status.nodeInfo[name] || '<unknown>';

function formatKernel(node: Node): string {
  const { architecture } = node.status.nodeInfo;
  return info('kernelVersion')(node) + (architecture ? ` (${architecture})` : '');
}

export const nodeColumns: readonly Column<Node>[] = [
  nameColumn,
  column('Status', 'Whether it is ready, and whether it takes new pods.', formatStatus),
  column('Roles', 'The roles that its labels give it.', formatRoles),
  ageColumn,
  column('Version', 'The version of its kubelet.', ({ status }) => status.nodeInfo.kubeletVersion),
  column('Internal-IP', 'Its address inside the cluster.', address('InternalIP'), WIDE),
  column('External-IP', 'Its address outside the cluster.', address('ExternalIP'), WIDE),
  column('OS-Image', 'Its operating system.', info('osImage'), WIDE),
  column('Kernel-Version', 'The version of its kernel.', info('kernelVersion'), {
    ...WIDE,
    unless: 'defaultsAndArchitectureInTables',
  }),
  column('Kernel-Version', 'The version of its kernel, and its architecture.', formatKernel, {
    ...WIDE,
    needs: 'defaultsAndArchitectureInTables',
  }),
  column('Container-Runtime', 'Its container runtime, with the version.', info('containerRuntimeVersion'), WIDE),
];
