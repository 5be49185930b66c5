// A pod's status, from those of its containers.
import { isSidecar } from '../../../kinds/pod-spec/container-lists.ts';
import { restartsAfter } from '../../../kinds/pod-spec/restart-rules.ts';
import type { Container, ContainerStatus, Pod, PodStatus } from '../../../model/schema/types/core-v1.ts';
import { isTrue, statusText, withCondition } from '../conditions.ts';
import type { Behaviour } from './behaviour.ts';
import { advance, ended, notStarted, type Visit } from './containers.ts';

/** A process that is told to stop, and does. */
const TERMINATED_EXIT_CODE = 143;

type Statuses = Pick<PodStatus, 'initContainerStatuses' | 'containerStatuses'>;

const hasSucceeded = ({ state }: ContainerStatus): boolean => state.terminated?.exitCode === 0;
const isThrough = (container: Container | undefined, status: ContainerStatus): boolean =>
  container && isSidecar(container) ? Boolean(status.started || status.lastState.terminated) : hasSucceeded(status);

/** Init containers go one after another, and the others together after them. `isHeld` keeps all from starting. */
export function advanceContainers(visit: Visit, behaviourOf: (container: Container) => Behaviour, isHeld: boolean): Statuses {
  const { spec, status } = visit.pod;
  const reason = spec.initContainers ? 'PodInitializing' : 'ContainerCreating';
  const statusOf = (container: Container, list: ContainerStatus[] | undefined): ContainerStatus =>
    list?.find(({ name }) => name === container.name) ?? notStarted(container, reason);
  let isClear = !isHeld;
  const initContainerStatuses = spec.initContainers?.map((container) => {
    const before = statusOf(container, status.initContainerStatuses);
    const isDone = !isSidecar(container) && hasSucceeded(before);
    const after = isClear && !isDone ? advance(visit, container, behaviourOf(container), before) : before;
    isClear &&= isThrough(container, after);
    return isSidecar(container) ? after : { ...after, ready: hasSucceeded(after) };
  });
  const containerStatuses = spec.containers?.map((container) => {
    const before = statusOf(container, status.containerStatuses);
    return isClear ? advance(visit, container, behaviourOf(container), before) : before;
  });
  return { initContainerStatuses, containerStatuses };
}

/** Every container that still runs ends. A server shuts down cleanly, and a task is cut short. */
export function stopContainers({ spec }: Pod, { initContainerStatuses, containerStatuses }: Statuses, now: number): Statuses {
  const stopping = (exitCode: number) => (status: ContainerStatus) =>
    status.state.running ? ended(status, exitCode, now) : status;
  return {
    initContainerStatuses: initContainerStatuses?.map(stopping(0)),
    containerStatuses: containerStatuses?.map(stopping(spec.restartPolicy === 'Always' ? 0 : TERMINATED_EXIT_CODE)),
  };
}

export function phaseOf({ spec }: Pod, { initContainerStatuses = [], containerStatuses = [] }: Statuses): string {
  const isOver = (container: Container | undefined, { state: { terminated } }: ContainerStatus): boolean =>
    terminated !== undefined && !restartsAfter(terminated.exitCode, container, spec);
  if (initContainerStatuses.some((status, at) => !hasSucceeded(status) && isOver(spec.initContainers?.[at], status)))
    return 'Failed';
  if (containerStatuses.every((status, at) => isOver(spec.containers?.[at], status)))
    return containerStatuses.every(hasSucceeded) ? 'Succeeded' : 'Failed';
  return containerStatuses.every(({ state, lastState }) => !state.waiting || lastState.terminated) ? 'Running' : 'Pending';
}

export function conditionsOf(
  { spec, status }: Pod,
  phase: string,
  statuses: Statuses,
  hasSandbox: boolean,
  now: number,
): PodStatus['conditions'] {
  const { initContainerStatuses: inits = [], containerStatuses = [] } = statuses;
  const namesOf = (list: readonly ContainerStatus[]): string => `[${list.map(({ name }) => name).join(' ')}]`;
  const incomplete =
    phase === 'Running' || phase === 'Succeeded' ? [] : inits.filter((one, at) => !isThrough(spec.initContainers?.[at], one));
  const sidecars = inits.filter((_, at) => spec.initContainers?.[at]?.restartPolicy === 'Always');
  const unready = [...sidecars, ...containerStatuses].filter(({ ready }) => !ready);
  const closedGate = spec.readinessGates?.find(({ conditionType }) => !isTrue(status.conditions, conditionType));
  const finished = { Succeeded: { reason: 'PodCompleted' }, Failed: { reason: 'PodFailed' } }[phase];
  const notReady =
    finished ??
    (unready.length > 0 && { reason: 'ContainersNotReady', message: `containers with unready status: ${namesOf(unready)}` });
  const objections = {
    PodReadyToStartContainers: (finished || !hasSandbox) && {},
    Initialized: incomplete.length > 0 && {
      reason: 'ContainersNotInitialized',
      message: `containers with incomplete status: ${namesOf(incomplete)}`,
    },
    Ready:
      notReady ||
      (closedGate && {
        reason: 'ReadinessGatesNotReady',
        message: `the readiness gate "${closedGate.conditionType}" is not True`,
      }),
    ContainersReady: notReady,
    PodScheduled: false,
  };
  let { conditions } = status;
  for (const [type, objection] of Object.entries(objections))
    conditions = withCondition(
      conditions,
      { type, status: statusText(!objection), lastProbeTime: null, ...(objection as object) },
      now,
    );
  return conditions;
}
