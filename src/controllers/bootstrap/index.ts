import type { Core } from '../../server/core.ts';

const SYSTEM_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

export async function startBootstrap({ objects, catalog }: Core): Promise<void> {
  if (!catalog.byId('namespaces')) return;
  const missing = SYSTEM_NAMESPACES.filter((name) => !objects.view('namespaces').entry('', name));
  await Promise.all(missing.map((name) => objects.create('namespaces', { metadata: { name } }, { skipAdmission: true })));
}
