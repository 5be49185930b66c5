// What every cluster begins with, and gets back when it is deleted.
import { SYSTEM_PRIORITIES } from '../../../kinds/scheduling/index.ts';
import type { PriorityClass } from '../../../model/schema/types/scheduling-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { ensure, SETTLED, startLoop, wakeOnDeletion } from '../../../rest/reconciling/loop.ts';
import { keepLocalApiServices } from '../../aggregator/local-api-services.ts';
import { publishAuthenticationInfo } from './authentication-info.ts';
import { holdIdentityLease } from './identity-lease.ts';
import { keepLegacyTokenTracking } from './legacy-token-tracking.ts';

const INTERVAL_MS = 60_000;
const SYSTEM_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];
const SYSTEM_PRIORITY_CLASSES = [...SYSTEM_PRIORITIES].map(([name, value]) => ({
  metadata: { name },
  value,
  description: 'For pods that the system cannot do without.',
}));

export async function startBootstrap(core: Core): Promise<void> {
  const basics = startLoop(core, 'system objects', INTERVAL_MS, () =>
    Promise.all([
      ...SYSTEM_NAMESPACES.map((name) => ensure(core, 'namespaces', { metadata: { name } })),
      ...SYSTEM_PRIORITY_CLASSES.map((wanted) => ensure<PriorityClass>(core, 'priorityclasses.scheduling.k8s.io', wanted)),
    ]).then(() => SETTLED),
  );
  wakeOnDeletion(core, basics, 'namespaces', '', SYSTEM_NAMESPACES);
  wakeOnDeletion(core, basics, 'priorityclasses.scheduling.k8s.io', '', [...SYSTEM_PRIORITIES.keys()]);
  if (core.features.has('CoordinatedLeaderElection')) (await import('../leader-election.ts')).coordinateLeaders(core);
  await Promise.all([
    basics.started,
    publishAuthenticationInfo(core),
    core.features.has('APIServerIdentity') && holdIdentityLease(core),
    keepLegacyTokenTracking(core),
    keepLocalApiServices(core),
  ]);
}
