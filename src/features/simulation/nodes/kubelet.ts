// What the kubelets of the simulated nodes do with their pods.
import { isFinished } from '../../../kinds/core/pod-status.ts';
import { formatTime } from '../../../model/codec/time.ts';
import type { Container, Node, Pod, PodStatus } from '../../../model/schema/types/core-v1.ts';
import { CLAIMS } from '../around/volumes.ts';
import { timeOf } from '../conditions.ts';
import { PODS } from '../pods.ts';
import { earliest, idOf, type World } from '../world.ts';
import type { Behaviours } from './behaviour.ts';
import type { Visit } from './containers.ts';
import { missingVariable, missingVolume } from './needs.ts';
import { advanceContainers, conditionsOf, phaseOf, stopContainers } from './pod-status.ts';
import { isLost, isOwn, kubeletOf, NODES } from './registration.ts';

/** What is remembered of a pod beside its status. */
interface Notes {
  address?: string | undefined;
  readonly times: Map<string, number>;
  lack?: string | undefined;
}

export function runPods(world: World, behaviours: Behaviours): void {
  const actor = kubeletOf(world);
  const notesByPod = new Map<string | undefined, Notes>();
  const addresses = new Set<string | undefined>();
  /** The pods that wait for a ConfigMap, a Secret or a claim. */
  const held = new Map<string, Pod>();

  /** The node has the first address of its range. */
  function freeAddress({ spec }: Node): string | undefined {
    for (let host = 2; host < 255; host++) {
      const address = spec.podCIDR?.replace(/\d+\/\d+$/, String(host));
      if (addresses.has(address)) continue;
      addresses.add(address);
      return address;
    }
    return undefined;
  }

  function look(pod: Pod, node: Node, notes: Notes): { status: PodStatus; warnings: [string, string][]; wakes: number[] } {
    const { now } = world;
    const { spec, status, metadata } = pod;
    const [warnings, wakes]: [[string, string][], number[]] = [[], []];
    const isInit = (container: Container): boolean => spec.initContainers?.includes(container) ?? false;
    function hold(lack: string | undefined): string | undefined {
      if (lack) held.set(idOf(pod), pod);
      return lack;
    }
    const visit: Visit = {
      ...{ pod, now },
      exactly(timestamp, subject) {
        const time = notes.times.get(subject) ?? (!timestamp || timestamp === formatTime(now) ? now : timeOf(timestamp));
        notes.times.set(subject, time);
        return time;
      },
      missingVariable: (container) => hold(missingVariable(world, pod, container)),
      count: (member, container) => behaviours.count(member, pod, container, isInit(container)),
      warn: (reason, message) => warnings.push([reason, message]),
      wakeAt: (time) => wakes.push(time),
    };

    const lack = status.podIP ? undefined : hold(missingVolume(world, pod));
    if (lack && lack !== notes.lack) visit.warn('FailedMount', lack);
    notes.lack = lack;
    const hostIP = node.status.addresses?.find(({ type }) => type === 'InternalIP')?.address;
    if (!lack) notes.address ??= status.podIP ?? (spec.hostNetwork ? hostIP : freeAddress(node));
    const deadline =
      spec.activeDeadlineSeconds && visit.exactly(status.startTime, 'start') + Number(spec.activeDeadlineSeconds) * 1000;
    const isLate = deadline && deadline <= now;
    if (deadline && !isLate) wakes.push(deadline);

    const isStopping = isLate || metadata.deletionTimestamp;
    let statuses = isStopping ? status : advanceContainers(visit, (one) => behaviours.of(pod, one, isInit(one)), !notes.address);
    let phase = isStopping ? 'Failed' : phaseOf(pod, statuses);
    if (phase === 'Failed' || phase === 'Succeeded') statuses = stopContainers(pod, statuses, now);
    if (isStopping && !isLate && statuses.containerStatuses?.every(({ state }) => state.terminated?.exitCode === 0))
      phase = 'Succeeded';
    const podIP = notes.address;
    return {
      ...{ warnings, wakes },
      status: {
        ...status,
        ...statuses,
        ...(isLate && { reason: 'DeadlineExceeded', message: 'Pod was active on the node longer than the specified deadline' }),
        ...{ phase, hostIP, hostIPs: hostIP ? [{ ip: hostIP }] : undefined, podIP, podIPs: podIP ? [{ ip: podIP }] : undefined },
        startTime: status.startTime ?? formatTime(now),
        observedGeneration: world.core.features.has('PodObservedGenerationTracking') ? metadata.generation : undefined,
        conditions: conditionsOf(pod, phase, statuses, podIP !== undefined, now),
      },
    };
  }

  const pods = world.control<Pod>('kubelet', PODS, async (pod) => {
    const node = pod.spec.nodeName ? world.get<Node>(NODES, '', pod.spec.nodeName) : undefined;
    if (!isOwn(node) || isLost(node) || !node.status.addresses) return undefined;
    const { uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    if (isFinished(pod.status)) {
      if (deletionTimestamp && deletionGracePeriodSeconds) await actor.delete(PODS, pod, { gracePeriodSeconds: 0 });
      return undefined;
    }
    const notes = notesByPod.get(uid) ?? { times: new Map() };
    notesByPod.set(uid, notes);
    const { status, warnings, wakes } = look(pod, node, notes);
    await actor.setStatus(PODS, pod, status);
    for (const [reason, message] of warnings) await actor.tell(PODS, pod, 'Warning', reason, message);
    return earliest(wakes);
  });

  world.follow<Pod>(PODS, (current, _previous, { metadata, spec, status }) => {
    const isOver = !current || isFinished(status);
    if (!isOver) return void addresses.add(status.podIP ?? '');
    if (!spec.hostNetwork) addresses.delete(notesByPod.get(metadata.uid)?.address ?? '');
    notesByPod.delete(metadata.uid);
  });
  world.follow<Node>(NODES, (current, _previous, { metadata }) => {
    for (const pod of current ? world.core.objects.view(PODS).indexed(metadata.name ?? '') : [])
      pods.wake(pod.namespace, pod.name);
  });
  for (const id of ['configmaps', 'secrets', CLAIMS]) {
    world.core.objects.view(id).onChange(() => {
      for (const { metadata } of held.values()) pods.wake(metadata.namespace, metadata.name);
      held.clear();
    });
  }
  behaviours.onChange = () => pods.wakeAll();
}
