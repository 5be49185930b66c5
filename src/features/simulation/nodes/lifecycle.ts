// What the control plane does about nodes: it taints those that are cordoned or lost, and evicts their pods.
import { isEqual } from '../../../base/json.ts';
import { isFinished } from '../../../kinds/core/pod-status.ts';
import { formatTime } from '../../../model/codec/time.ts';
import type { Node, Pod, Taint } from '../../../model/schema/types/core-v1.ts';
import { Actor } from '../actor.ts';
import { conditionOf, isTrue, timeOf, withCondition } from '../conditions.ts';
import { tolerates } from '../placement/matching.ts';
import { isReady, PODS } from '../pods.ts';
import { earliest, type World } from '../world.ts';
import { isLost, isOwn, NODES } from './registration.ts';

const PREFIX = 'node.kubernetes.io/';
const PRESSURES = { MemoryPressure: 'memory-pressure', DiskPressure: 'disk-pressure', PIDPressure: 'pid-pressure' };
const KEPT_HERE = ['unschedulable', 'not-ready', 'unreachable', ...Object.values(PRESSURES)].map((name) => PREFIX + name);

function taintsFor({ spec, status: { conditions } }: Node, now: number): Taint[] {
  const trouble = { False: 'not-ready', Unknown: 'unreachable' }[conditionOf(conditions, 'Ready')?.status ?? ''];
  const pressures = Object.entries(PRESSURES).flatMap(([type, name]) => (isTrue(conditions, type) ? name : []));
  const wanted = [
    ...[spec.unschedulable && 'unschedulable', trouble, ...pressures].flatMap((name) =>
      name ? { key: PREFIX + name, effect: 'NoSchedule' } : [],
    ),
    ...(trouble ? [{ key: PREFIX + trouble, effect: 'NoExecute' }] : []),
  ];
  const isAmong = (taints: readonly Taint[], { key, effect }: Taint): boolean =>
    taints.some((one) => one.key === key && one.effect === effect);
  const kept = spec.taints?.filter((taint) => !KEPT_HERE.includes(taint.key) || isAmong(wanted, taint)) ?? [];
  return [...kept, ...wanted.filter((taint) => !isAmong(kept, taint)).map((taint) => ({ ...taint, timeAdded: formatTime(now) }))];
}

export function superviseNodes(world: World): void {
  const actor = new Actor(world, 'node-controller');
  /** For a taint that does not say when it was added: since when a pod has been seen under it. */
  const noticed = new Map<string | undefined, number>();

  world.control<Node>('node-lifecycle', NODES, async (node) => {
    if (!isOwn(node)) return undefined;
    if (isLost(node) && conditionOf(node.status.conditions, 'Ready')?.status !== 'Unknown') {
      const unknown = { status: 'Unknown', reason: 'NodeStatusUnknown', message: 'Kubelet stopped posting node status.' };
      const conditions = node.status.conditions?.map((one) => ({
        ...one,
        ...unknown,
        lastTransitionTime: formatTime(world.now),
      }));
      await actor.setStatus(NODES, node, { ...node.status, conditions });
      return void (await actor.tell(
        NODES,
        node,
        'Normal',
        'NodeNotReady',
        `Node ${node.metadata.name} status is now: NodeNotReady`,
      ));
    }
    const taints = taintsFor(node, world.now);
    if (!isEqual(taints, node.spec.taints ?? [])) await actor.change(NODES, node, ({ spec }) => Object.assign(spec, { taints }));
    return undefined;
  });

  function evictionTime({ metadata, spec: { tolerations = [] } }: Pod, node: Node): number | undefined {
    const taints = node.spec.taints?.filter(({ effect }) => effect === 'NoExecute') ?? [];
    if (taints.length === 0) return void noticed.delete(metadata.uid);
    const since = noticed.get(metadata.uid) ?? world.now;
    noticed.set(metadata.uid, since);
    return earliest(
      taints.map((taint) => {
        const { tolerationSeconds } = tolerations.find((one) => tolerates(one, taint)) ?? { tolerationSeconds: 0 };
        const from = taint.timeAdded ? Math.max(timeOf(taint.timeAdded), timeOf(metadata.creationTimestamp)) : since;
        return tolerationSeconds === undefined ? undefined : from + Number(tolerationSeconds) * 1000;
      }),
    );
  }

  const deletedNodes = new Set<string | undefined>();
  const pods = world.control<Pod>('node-eviction', PODS, async (pod) => {
    const { nodeName } = pod.spec;
    const node = world.get<Node>(NODES, '', nodeName);
    const mark = (condition: { type: string; status: string; reason?: string; message?: string }): Promise<boolean> =>
      actor.setStatus(PODS, pod, { ...pod.status, conditions: withCondition(pod.status.conditions, condition, world.now) });
    if (nodeName && !node && deletedNodes.has(nodeName)) {
      if (isFinished(pod.status)) await actor.delete(PODS, pod, { gracePeriodSeconds: 0 });
      else await actor.setStatus(PODS, pod, { ...pod.status, phase: 'Failed' });
      return undefined;
    }
    if (!isOwn(node) || isFinished(pod.status)) return undefined;
    if (isLost(node) && isReady(pod)) return void (await mark({ type: 'Ready', status: 'False' }));
    const due = pod.metadata.deletionTimestamp ? undefined : evictionTime(pod, node);
    if (due === undefined || due > world.now) return due;
    const message = 'Taint manager: deleting due to NoExecute taint';
    if (await mark({ type: 'DisruptionTarget', status: 'True', reason: 'DeletionByTaintManager', message }))
      await actor.delete(PODS, pod);
    return void noticed.delete(pod.metadata.uid);
  });

  world.follow<Node>(NODES, (current, previous, { metadata: { name = '' } }) => {
    if (!current && isOwn(previous)) deletedNodes.add(name);
    for (const pod of previous ? world.core.objects.view(PODS).indexed(name) : []) pods.wake(pod.namespace, pod.name);
  });
}
