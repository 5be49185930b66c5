// The life of a container that runs nothing: each call moves it on by one state at most.
import { isSidecar } from '../../../kinds/pod-spec/container-lists.ts';
import { restartsAfter } from '../../../kinds/pod-spec/restart-rules.ts';
import { formatTime } from '../../../model/codec/time.ts';
import type { Container, ContainerStatus, Pod } from '../../../model/schema/types/core-v1.ts';
import { timeOf } from '../conditions.ts';
import type { Behaviour } from './behaviour.ts';

const FIRST_BACKOFF_MS = 10_000;
const LAST_BACKOFF_MS = 5 * 60_000;

/** What one look at a pod knows, and what it gathers. */
export interface Visit {
  readonly pod: Pod;
  readonly now: number;
  /** The exact time that a timestamp of this pod stands for, since a status has only whole seconds. */
  exactly(timestamp: string | null | undefined, subject: string): number;
  missingVariable(container: Container): string | undefined;
  /** The container has just done what this part of its behaviour says. */
  count(member: keyof Behaviour, container: Container): void;
  warn(reason: string, message: string): void;
  wakeAt(time: number): void;
}

export function notStarted({ name, image = '' }: Container, reason: string): ContainerStatus {
  return {
    name,
    image,
    imageID: '',
    ready: false,
    started: false,
    restartCount: 0,
    state: { waiting: { reason } },
    lastState: {},
  };
}

export function ended(status: ContainerStatus, exitCode: number, now: number): ContainerStatus {
  const { containerID, state } = status;
  const times = { startedAt: state.running?.startedAt ?? null, finishedAt: formatTime(now) };
  const terminated = { exitCode, reason: exitCode === 0 ? 'Completed' : 'Error', ...times, containerID };
  return { ...status, ready: false, started: false, state: { terminated } };
}

/** How and when it exits. Unless the test says otherwise, what is meant to end succeeds at once, and the rest runs on. */
function exitOf(
  { spec }: Pod,
  container: Container,
  { exitCode, runMs }: Behaviour,
): { code: number; afterMs: number } | undefined {
  const isMeantToEnd = !isSidecar(container) && (spec.restartPolicy !== 'Always' || spec.initContainers?.includes(container));
  return isMeantToEnd || (exitCode ?? runMs) !== undefined ? { code: exitCode ?? 0, afterMs: runMs ?? 0 } : undefined;
}

function start(visit: Visit, container: Container, behaviour: Behaviour, status: ContainerStatus): ContainerStatus {
  const { pod, now } = visit;
  const { name, image = '' } = container;
  const waiting = (reason: string, message?: string): ContainerStatus => ({
    ...status,
    ready: false,
    started: false,
    state: { waiting: { reason, message } },
  });
  const former = status.state.waiting?.reason;
  if (behaviour.failsPull) {
    const backOff = `Back-off pulling image "${image}"`;
    if (former === 'ErrImagePull') visit.warn('BackOff', backOff);
    if (former === 'ErrImagePull' || former === 'ImagePullBackOff') return waiting('ImagePullBackOff', backOff);
    visit.count('failsPull', container);
    visit.warn('Failed', `Failed to pull image "${image}": the test has said so`);
    return waiting('ErrImagePull', `failed to pull image "${image}": the test has said so`);
  }
  const lack = behaviour.problem ?? visit.missingVariable(container);
  if (lack && status.state.waiting?.message !== lack) visit.warn('Failed', `Error: ${lack}`);
  if (lack) return waiting('CreateContainerConfigError', lack);

  const hasRun = status.lastState.terminated !== undefined;
  const due = hasRun ? 0 : visit.exactly(pod.status.startTime, 'start') + (behaviour.startMs ?? 0);
  if (behaviour.startMs && due > now) {
    visit.wakeAt(due);
    return waiting('ContainerCreating');
  }
  for (const member of ['startMs', 'isNeverReady', 'logs'] as const) visit.count(member, container);
  const restartCount = status.restartCount + Number(hasRun);
  const startedAt = formatTime(now);
  visit.exactly(startedAt, `${name} ${restartCount}`);
  const identity = { image, imageID: image, containerID: `pinnace://${pod.metadata.uid}-${name}-${restartCount}` };
  const ready = !behaviour.isNeverReady && exitOf(pod, container, behaviour)?.afterMs !== 0;
  return { ...status, ...identity, restartCount, ready, started: true, state: { running: { startedAt } } };
}

export function advance(visit: Visit, container: Container, behaviour: Behaviour, status: ContainerStatus): ContainerStatus {
  const { pod, now } = visit;
  const { running, terminated, waiting } = status.state;
  if (running) {
    if (status.image !== container.image)
      return start(visit, container, behaviour, { ...status, lastState: ended(status, 0, now).state });
    const exit = exitOf(pod, container, behaviour);
    const due = exit && visit.exactly(running.startedAt, `${container.name} ${status.restartCount}`) + exit.afterMs;
    if (due !== undefined && due > now) visit.wakeAt(due);
    if (!exit || (due ?? 0) > now) return { ...status, ready: !behaviour.isNeverReady };
    visit.count('exitCode', container);
    return ended(status, exit.code, now);
  }
  const last = terminated ?? (waiting?.reason === 'CrashLoopBackOff' ? status.lastState.terminated : undefined);
  if (!last) return start(visit, container, behaviour, status);
  if (!restartsAfter(last.exitCode, container, pod.spec)) return status;

  // The first restart comes at once.
  const backoffMs = status.restartCount === 0 ? 0 : Math.min(FIRST_BACKOFF_MS * 2 ** (status.restartCount - 1), LAST_BACKOFF_MS);
  const after = { ...status, lastState: { terminated: last } };
  const due = timeOf(last.finishedAt) + backoffMs;
  if (due <= now || status.image !== container.image) return start(visit, container, behaviour, after);
  visit.wakeAt(due);
  const { name, namespace, uid } = pod.metadata;
  if (terminated)
    visit.warn('BackOff', `Back-off restarting failed container ${container.name} in pod ${name}_${namespace}(${uid})`);
  const message = `back-off ${backoffMs / 1000}s restarting failed container=${container.name} pod=${name}_${namespace}(${uid})`;
  return { ...after, state: { waiting: { reason: 'CrashLoopBackOff', message } } };
}
