// Binds each pod to the node with the fewest pods among those that it fits, and of equals to the first by name.
import { volumeClaimsOf } from '../../../access/authz/node/pod-references.ts';
import type { Caller } from '../../../base/caller.ts';
import { isEqual } from '../../../base/json.ts';
import { bindingAction } from '../../../kinds/core/pod-binding.ts';
import { isFinished } from '../../../kinds/core/pod-status.ts';
import type { Binding, Node, PersistentVolume, PersistentVolumeClaim, Pod } from '../../../model/schema/types/core-v1.ts';
import { topologyLabelsOf } from '../../admission/plugins/pod-topology-labels.ts';
import { callerFor } from '../../controllers/access.ts';
import { Actor } from '../actor.ts';
import { CLAIMS, VOLUMES } from '../around/volumes.ts';
import { conditionOf, withCondition } from '../conditions.ts';
import { NODES, ownNodes } from '../nodes/registration.ts';
import { PODS } from '../pods.ts';
import { idOf, type World } from '../world.ts';
import { selectsNode, suitsNode, tolerates, untolerated } from './matching.ts';
import { type Filter, neighbourFilters } from './neighbours.ts';
import { demandOf, Occupancy, PORT } from './occupancy.ts';

const NAME = 'default-scheduler';
const CORDON = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

const isWaiting = ({ metadata, spec }: Pod): boolean =>
  !spec.nodeName && !spec.schedulingGates && !metadata.deletionTimestamp && spec.schedulerName === NAME;

function shortage(resource: string): string {
  if (resource.startsWith(PORT)) return "node(s) didn't have free ports for the requested pod ports";
  return resource === 'pods' ? 'Too many pods' : `Insufficient ${resource}`;
}

export function schedulePods(world: World): void {
  const { core } = world;
  const caller: Caller = callerFor(core, { name: 'system:kube-scheduler', groups: ['system:authenticated'] });
  const actor = new Actor(world, NAME, { caller, manager: 'kube-scheduler' });
  const occupancy = new Occupancy();
  /** The pods that fit nowhere, to be tried again when something changes. */
  const unplaced = new Map<string, Pod>();
  const nodesNow = core.objects
    .view(NODES)
    .derive(() => ownNodes(world).map((node) => ({ node, berth: occupancy.on(node.metadata.name) })));

  /** The filters, in the order in which the real scheduler reports them. Text says why no node is even tried. */
  function filtersFor(pod: Pod): Filter[] | string {
    const { spec, metadata } = pod;
    const volumes: (PersistentVolume | undefined)[] = [];
    for (const name of volumeClaimsOf(pod)) {
      const claim = world.get<PersistentVolumeClaim>(CLAIMS, metadata.namespace, name);
      if (!claim) return `persistentvolumeclaim "${name}" not found`;
      if (claim.metadata.deletionTimestamp) return `persistentvolumeclaim "${name}" is being deleted`;
      if (claim.status.phase !== 'Bound') return 'pod has unbound immediate PersistentVolumeClaims';
      volumes.push(world.get(VOLUMES, '', claim.spec.volumeName));
    }
    const demand = demandOf(spec);
    const hasNeighbours = spec.affinity || spec.topologySpreadConstraints || occupancy.repelling.size > 0;
    return [
      (node) =>
        node.spec.unschedulable && !spec.tolerations?.some((one) => tolerates(one, CORDON))
          ? 'node(s) were unschedulable'
          : undefined,
      (node) =>
        untolerated(spec, node, 'NoSchedule', 'NoExecute').map(
          ({ key, value = '' }) => `node(s) had untolerated taint {${key}: ${value}}`,
        )[0],
      (node) => (suitsNode(spec, node) ? undefined : "node(s) didn't match Pod's node affinity/selector"),
      (node) => occupancy.on(node.metadata.name).lacking(demand, node).map(shortage).join('\n') || undefined,
      (node) =>
        volumes.every((volume) => selectsNode(volume?.spec.nodeAffinity?.required, node))
          ? undefined
          : "node(s) didn't match PersistentVolume's node affinity",
      ...(hasNeighbours
        ? neighbourFilters(
            world,
            occupancy,
            nodesNow().map(({ node }) => node),
            pod,
          )
        : []),
    ];
  }

  /** The node, or why there is none. */
  function choose(pod: Pod): Node | string {
    const nodes = nodesNow();
    if (nodes.length === 0) return 'no nodes available to schedule pods';
    const filters = filtersFor(pod);
    if (typeof filters === 'string') return `0/${nodes.length} nodes are available: ${filters}.`;
    const objections = new Map<string, number>();
    let best: (typeof nodes)[number] | undefined;
    for (const candidate of nodes) {
      if (best && candidate.berth.pods.size >= best.berth.pods.size) continue;
      let objection: string | undefined;
      for (const filter of filters) objection ??= filter(candidate.node);
      if (!objection) best = candidate;
      for (const why of objection?.split('\n') ?? []) objections.set(why, (objections.get(why) ?? 0) + 1);
    }
    return (
      best?.node ??
      `0/${nodes.length} nodes are available: ${[...objections]
        .map(([why, count]) => `${count} ${why}`)
        .sort()
        .join(', ')}.`
    );
  }

  async function bind(pod: Pod, node: Node): Promise<void> {
    const { namespace = '', name = '', uid } = pod.metadata;
    const labels = core.features.has('PodTopologyLabelsAdmission') ? topologyLabelsOf(node) : undefined;
    const binding = { metadata: { name, uid, labels }, target: { kind: 'Node', name: node.metadata.name } } as Binding;
    await bindingAction.run(binding, { core, caller, namespace, name, isDryRun: false });
    await actor.tell(PODS, pod, 'Normal', 'Scheduled', `Successfully assigned ${namespace}/${name} to ${node.metadata.name}`);
  }

  const pods = world.control<Pod>('scheduler', PODS, async (pod) => {
    if (!isWaiting(pod)) return undefined;
    const choice = choose(pod);
    if (typeof choice !== 'string') return void (await bind(pod, choice));
    unplaced.set(idOf(pod), pod);
    if (conditionOf(pod.status.conditions, 'PodScheduled')?.message === choice) return undefined;
    const condition = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: choice };
    await actor.setStatus(PODS, pod, { ...pod.status, conditions: withCondition(pod.status.conditions, condition, world.now) });
    return void (await actor.tell(PODS, pod, 'Warning', 'FailedScheduling', choice));
  });

  function tryAgain(): void {
    const mostUrgentFirst = [...unplaced.values()].sort((left, right) => (right.spec.priority ?? 0) - (left.spec.priority ?? 0));
    unplaced.clear();
    for (const { metadata } of mostUrgentFirst) pods.wake(metadata.namespace, metadata.name);
  }

  world.follow<Pod>(PODS, (current, previous, changed) => {
    if (!changed.spec.nodeName) return;
    const isSame =
      current && previous && isEqual(current.spec, previous.spec) && isEqual(current.metadata.labels, previous.metadata.labels);
    if (isSame && !isFinished(current.status) && !current.metadata.deletionTimestamp) return;
    occupancy.place(changed, current?.spec.nodeName);
    tryAgain();
  });
  for (const id of [NODES, CLAIMS, 'namespaces']) world.follow(id, tryAgain);
}
