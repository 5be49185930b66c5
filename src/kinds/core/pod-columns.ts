// A Pod as `kubectl get pods` shows it.
import type { Json } from '../../base/json.ts';
import type { ContainerStateTerminated, ContainerStatus, Pod } from '../../model/schema/types/core-v1.ts';
import { ageColumn, column, nameColumn, timeSince, WIDE } from '../../rest/columns.ts';
import type { Column } from '../../rest/kind.ts';
import { isSidecar } from '../pod-spec/container-lists.ts';
import { holds, isFinished } from './pod-status.ts';

const sidecarsOf = ({ spec }: Pod): Set<string> => new Set(spec.initContainers?.filter(isSidecar).map(({ name }) => name));

function howItEnded({ reason, signal, exitCode }: ContainerStateTerminated): string {
  return reason ?? (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);
}

interface Progress {
  /** The init containers that are done, or are sidecars that have started. */
  readonly passed: ContainerStatus[];
  /** The first that is not. */
  readonly current: ContainerStatus | undefined;
  readonly sidecars: Set<string>;
  /** Whether the containers proper are the ones to show. */
  readonly isPastInit: boolean;
}

function progressOf(pod: Pod): Progress {
  const sidecars = sidecarsOf(pod);
  const statuses = pod.status.initContainerStatuses ?? [];
  const position = statuses.findIndex(
    ({ name, state, started }) => state.terminated?.exitCode !== 0 && !(sidecars.has(name) && started),
  );
  const passed = position < 0 ? statuses : statuses.slice(0, position);
  return { passed, current: statuses[position], sidecars, isPastInit: position < 0 || holds(pod.status, 'Initialized') };
}

const isServing = ({ ready, state }: ContainerStatus): boolean =>
  ready && !!state.running && !state.terminated && !state.waiting?.reason;

function readiness(pod: Pod): string {
  const { passed, sidecars, isPastInit } = progressOf(pod);
  const readySidecars = passed.filter(({ ready, state }) => ready && state.terminated?.exitCode !== 0);
  const readyContainers = (isPastInit && pod.status.containerStatuses?.filter(isServing)) || [];
  return `${readySidecars.length + readyContainers.length}/${(pod.spec.containers?.length ?? 0) + sidecars.size}`;
}

function initState({ state }: ContainerStatus, done: number, total: number): string {
  if (state.terminated) return `Init:${howItEnded(state.terminated)}`;
  const reason = state.waiting?.reason;
  return reason && reason !== 'PodInitializing' ? `Init:${reason}` : `Init:${done}/${total}`;
}

/** The first container that is not running speaks for the pod, unless it merely completed. */
function containerState({ status }: Pod, otherwise: string): string {
  const containers = status.containerStatuses ?? [];
  const trouble = ({ state }: ContainerStatus): string | undefined =>
    state.waiting?.reason ?? (state.terminated && howItEnded(state.terminated));
  const state = containers.map(trouble).find(Boolean) ?? otherwise;
  if (state !== 'Completed') return state;
  const isRunning = containers.some(isServing);
  if (isRunning && holds(status, 'Ready')) return 'Running';
  const failed = containers.find(({ state }) => !state.waiting?.reason && state.terminated?.exitCode);
  return (failed && trouble(failed)) ?? (isRunning ? 'NotReady' : state);
}

function summary(pod: Pod): string {
  const { metadata, spec, status } = pod;
  if (metadata.deletionTimestamp && status.reason === 'NodeLost') return 'Unknown';
  if (metadata.deletionTimestamp && !isFinished(status)) return 'Terminating';
  const { passed, current, isPastInit } = progressOf(pod);
  const isGated = status.conditions?.some(({ type, reason }) => type === 'PodScheduled' && reason === 'SchedulingGated');
  const ofPod = isGated ? 'SchedulingGated' : (status.reason ?? status.phase ?? '');
  const state = current ? initState(current, passed.length, spec.initContainers?.length ?? 0) : ofPod;
  return isPastInit ? containerState(pod, state) : state;
}

function restarts(pod: Pod, now: number): string {
  const { passed, current, sidecars, isPastInit } = progressOf(pod);
  const inits = current ? [...passed, current] : passed;
  const counted = isPastInit
    ? [...inits.filter(({ name }) => sidecars.has(name)), ...(pod.status.containerStatuses ?? [])]
    : inits;
  const count = counted.reduce((sum, { restartCount }) => sum + restartCount, 0);
  const latest = counted
    .flatMap(({ lastState }) => lastState.terminated?.finishedAt ?? [])
    .sort()
    .at(-1);
  return count !== 0 && latest ? `${count} (${timeSince(latest, now)} ago)` : String(count);
}

function readinessGates({ spec, status }: Pod): string {
  if (!spec.readinessGates) return '<none>';
  const states = new Map(status.conditions?.toReversed().map((condition) => [condition.type, condition.status]));
  return `${spec.readinessGates.filter(({ conditionType }) => states.get(conditionType) === 'True').length}/${spec.readinessGates.length}`;
}

export const podColumns: Column<Pod>[] = [
  nameColumn,
  column('Ready', 'The containers that are ready, of those that keep running.', readiness),
  column('Status', 'The state of the pod, in a word.', summary),
  column('Restarts', 'How often its containers have restarted, and when last.', restarts),
  ageColumn,
  column('IP', 'Its address.', ({ status }) => status.podIP ?? '<none>', WIDE),
  column('Node', 'The node that it is assigned to.', ({ spec }) => spec.nodeName ?? '<none>', WIDE),
  column(
    'Nominated Node',
    'The node on which room is being made for it.',
    ({ status }) => status.nominatedNodeName ?? '<none>',
    WIDE,
  ),
  column('Readiness Gates', 'The readiness gates that are met, of all.', readinessGates, WIDE),
];

export function podRowConditions({ status }: Pod): Json[] | undefined {
  if (!isFinished(status)) return undefined;
  const message = status.phase === 'Succeeded' ? 'Every container ended without an error.' : 'The pod ended with an error.';
  return [{ type: 'Completed', status: 'True', reason: status.phase, message }];
}
