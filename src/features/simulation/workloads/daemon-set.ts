// A DaemonSet keeps a pod on each node that its template fits.

import { isEqual } from '../../../base/json.ts';
import { isFinished } from '../../../kinds/core/pod-status.ts';
import type { DaemonSet } from '../../../model/schema/types/apps-v1.ts';
import type { Node, Pod, PodSpec, Toleration } from '../../../model/schema/types/core-v1.ts';
import { writerFor } from '../../controllers/access.ts';
import { Actor } from '../actor.ts';
import { amountIn } from '../conditions.ts';
import { NODES, ownNodes } from '../nodes/registration.ts';
import { suitsNode, untolerated } from '../placement/matching.ts';
import { availability, isReady, PODS, PodKeeper } from '../pods.ts';
import type { World } from '../world.ts';
import { REVISION_HASH, recordRevision, revisionOf } from './revisions.ts';

const DAEMON_SETS = 'daemonsets.apps';
const tolerating = (effect: string, names: string): Toleration[] =>
  names.split(' ').map((name) => ({ key: `node.kubernetes.io/${name}`, operator: 'Exists', effect }));

/** A daemon stays on a node that is in trouble, or cordoned. */
function withDaemonTolerations(spec: PodSpec): PodSpec {
  const added = [
    ...tolerating('NoExecute', 'not-ready unreachable'),
    ...tolerating(
      'NoSchedule',
      `disk-pressure memory-pressure pid-pressure unschedulable${spec.hostNetwork ? ' network-unavailable' : ''}`,
    ),
  ];
  const own = spec.tolerations ?? [];
  return { ...spec, tolerations: [...own, ...added.filter((toleration) => !own.some((other) => isEqual(other, toleration)))] };
}

/** Until it is bound, a daemon's pod names its node only in its affinity. */
const nodeOf = ({ spec }: Pod): string | undefined =>
  spec.nodeName ??
  spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms?.[0]?.matchFields?.[0]
    ?.values?.[0];

function pinnedTo(node: string, { affinity, tolerations }: PodSpec): Partial<PodSpec> {
  const required = { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }] };
  return {
    tolerations,
    affinity: {
      ...affinity,
      nodeAffinity: { ...affinity?.nodeAffinity, requiredDuringSchedulingIgnoredDuringExecution: required },
    },
  };
}

export function keepDaemonSets(world: World): void {
  const actor = new Actor(world, 'daemonset-controller', writerFor(world.core, 'daemon-set-controller'));
  const keeper = new PodKeeper(world, actor, DAEMON_SETS);
  const history = { world, actor, id: DAEMON_SETS, hashLabel: REVISION_HASH };

  async function reconcile(set: DaemonSet): Promise<number | undefined> {
    const all = await actor.claim<Pod>(DAEMON_SETS, set, PODS);
    const { hash } = await recordRevision(history, set, [...new Set(all.map(revisionOf))]);
    const spec = withDaemonTolerations(set.spec.template.spec);
    const { available, next } = availability(all, set.spec.minReadySeconds, world.now);
    const isAvailable = new Set(available);
    const byNode = new Map<string | undefined, Pod[]>();
    for (const pod of all) byNode.set(nodeOf(pod), [...(byNode.get(nodeOf(pod)) ?? []), pod]);

    const nodes = ownNodes(world).map((node) => {
      const mayStay = suitsNode(spec, node) && untolerated(spec, node, 'NoExecute').length === 0;
      const pods = byNode.get(node.metadata.name) ?? [];
      return {
        name: node.metadata.name ?? '',
        pods,
        mayStay,
        isWanted: mayStay && untolerated(spec, node, 'NoSchedule').length === 0,
      };
    });
    const wanted = nodes.filter(({ isWanted }) => isWanted);
    const having = (test: (pod: Pod) => unknown): number => wanted.filter(({ pods }) => pods.some(test)).length;
    const isNew = (pod: Pod): boolean => revisionOf(pod) === hash;
    const serving = having((pod) => isAvailable.has(pod));
    await actor.setStatus(DAEMON_SETS, set, {
      observedGeneration: set.metadata.generation,
      desiredNumberScheduled: wanted.length,
      currentNumberScheduled: having(Boolean),
      numberMisscheduled: nodes.filter(({ isWanted, pods }) => !isWanted && pods.length > 0).length,
      numberReady: having(isReady),
      updatedNumberScheduled: wanted.filter(({ pods }) => pods.length > 0 && pods.every(isNew)).length || undefined,
      numberAvailable: serving || undefined,
      numberUnavailable: wanted.length - serving || undefined,
    });
    if (set.metadata.deletionTimestamp) return undefined;

    const doomed = nodes.flatMap(({ mayStay, pods }) => (mayStay ? pods.filter(({ status }) => isFinished(status)) : pods));
    const bare = wanted.filter(({ pods }) => pods.length === 0);
    const { type, rollingUpdate } = set.spec.updateStrategy;
    const outdated = type === 'OnDelete' ? [] : wanted.filter(({ pods }) => !pods.every(isNew));
    const surge = amountIn(rollingUpdate?.maxSurge, wanted.length, Math.ceil);
    let allowance = surge
      ? surge - outdated.filter(({ pods }) => pods.some(isNew)).length
      : Math.max(amountIn(rollingUpdate?.maxUnavailable, wanted.length, Math.ceil), 1) - (wanted.length - serving);
    for (const node of outdated) {
      const olds = node.pods.filter((pod) => !isNew(pod));
      const isReplaced = node.pods.some((pod) => isNew(pod) && isAvailable.has(pod));
      if (isReplaced || !olds.some((pod) => isAvailable.has(pod))) doomed.push(...olds);
      else if (node.pods.some(isNew) || allowance-- <= 0) continue;
      else if (surge) bare.push(node);
      else doomed.push(...olds);
    }
    await keeper.delete(set, doomed);
    const generation = set.metadata.annotations?.['deprecated.daemonset.template.generation'] ?? '1';
    const metadata = { labels: { [REVISION_HASH]: hash, 'pod-template-generation': generation } };
    await actor.each(bare, ({ name }) => keeper.create(set, set.spec.template, { metadata, spec: pinnedTo(name, spec) }));
    return next;
  }

  const sets = world.control('daemonset', DAEMON_SETS, reconcile, [PODS]);
  world.follow<Node>(NODES, () => sets.wakeAll());
}
