// A Deployment's counts and conditions, which `kubectl rollout status` and Helm wait on.
import { formatTime } from '../../../model/codec/time.ts';
import type { Deployment, DeploymentCondition, DeploymentStatus, ReplicaSet } from '../../../model/schema/types/apps-v1.ts';
import { conditionOf, statusText, timeOf, withCondition } from '../conditions.ts';
import type { World } from '../world.ts';
import { limitsOf, sizeOf, sumOf } from './rollout.ts';

type News = Pick<DeploymentCondition, 'status' | 'reason' | 'message'>;

const DONE = 'NewReplicaSetAvailable';
const LATE = 'ProgressDeadlineExceeded';
const PAUSED = 'DeploymentPaused';

function hasProgressed(now: DeploymentStatus, before: DeploymentStatus): boolean {
  const rose = (name: 'updatedReplicas' | 'readyReplicas' | 'availableReplicas'): boolean =>
    (now[name] ?? 0) > (before[name] ?? 0);
  const oldOnes = ({ replicas = 0, updatedReplicas = 0 }: DeploymentStatus): number => replicas - updatedReplicas;
  return rose('updatedReplicas') || rose('readyReplicas') || rose('availableReplicas') || oldOnes(now) < oldOnes(before);
}

/** What there is to say of its progress that has not been said. */
function progressOf(
  deployment: Deployment,
  newest: ReplicaSet | undefined,
  status: DeploymentStatus,
  isLate: boolean,
): News | undefined {
  const { reason, message } = conditionOf(deployment.status.conditions, 'Progressing') ?? {};
  const subject = newest ? `ReplicaSet "${newest.metadata.name}"` : `Deployment "${deployment.metadata.name}"`;
  if (deployment.spec.paused)
    return reason === PAUSED || reason === LATE
      ? undefined
      : { status: 'Unknown', reason: PAUSED, message: 'Deployment is paused' };
  if (reason === PAUSED) return { status: 'Unknown', reason: 'DeploymentResumed', message: 'Deployment is resumed' };
  const isAboutNewest = newest && message?.includes(`"${newest.metadata.name}"`);
  // Pods that fail or are added after a rollout are no new rollout.
  if (reason === DONE && isAboutNewest && status.replicas === status.updatedReplicas) return undefined;
  if (
    newest &&
    [status.replicas, status.updatedReplicas, status.availableReplicas].every((count = 0) => count === sizeOf(deployment))
  )
    return { status: 'True', reason: DONE, message: `${subject} has successfully progressed.` };
  const hasMoved = hasProgressed(status, deployment.status);
  if (newest && !isAboutNewest && !hasMoved)
    return { status: 'True', reason: 'NewReplicaSetCreated', message: `Created new replica set "${newest.metadata.name}"` };
  if (hasMoved || (!newest && (!reason || reason === DONE)))
    return { status: 'True', reason: 'ReplicaSetUpdated', message: `${subject} is progressing.` };
  return isLate && reason !== LATE
    ? { status: 'False', reason: LATE, message: `${subject} has timed out progressing.` }
    : undefined;
}

export function deploymentStatus(
  deployment: Deployment,
  newest: ReplicaSet | undefined,
  sets: readonly ReplicaSet[],
  { now, core }: World,
): { status: DeploymentStatus; deadline: number | undefined } {
  const available = sumOf(sets, ({ status }) => status.availableReplicas);
  const status: DeploymentStatus = {
    observedGeneration: deployment.metadata.generation,
    replicas: sumOf(sets, (set) => set.status.replicas) || undefined,
    updatedReplicas: newest?.status.replicas || undefined,
    readyReplicas: sumOf(sets, (set) => set.status.readyReplicas) || undefined,
    availableReplicas: available || undefined,
    unavailableReplicas: Math.max(sumOf(sets, sizeOf) - available, 0) || undefined,
    terminatingReplicas: core.features.has('DeploymentReplicaSetTerminatingReplicas')
      ? sumOf(sets, (set) => set.status.terminatingReplicas)
      : undefined,
    collisionCount: deployment.status.collisionCount,
    conditions: deployment.status.conditions,
  };
  function say(type: string, news: News | undefined, isAlwaysNews = false): void {
    const isKnown = !isAlwaysNews && conditionOf(status.conditions, type)?.reason === news?.reason;
    if (news && !isKnown)
      status.conditions = withCondition(status.conditions, { type, ...news, lastUpdateTime: formatTime(now) }, now);
  }
  function deadline(): number | undefined {
    const { reason = DONE, lastUpdateTime } = conditionOf(status.conditions, 'Progressing') ?? {};
    const seconds = deployment.spec.progressDeadlineSeconds ?? 600;
    return [DONE, LATE, PAUSED].includes(reason) ? undefined : timeOf(lastUpdateTime) + (seconds + 1) * 1000;
  }

  const isAvailable = available >= sizeOf(deployment) - limitsOf(deployment).unavailable;
  say('Available', {
    status: statusText(isAvailable),
    reason: isAvailable ? 'MinimumReplicasAvailable' : 'MinimumReplicasUnavailable',
    message: `Deployment ${isAvailable ? 'has' : 'does not have'} minimum availability.`,
  });
  say('Progressing', progressOf(deployment, newest, status, now >= (deadline() ?? Number.POSITIVE_INFINITY)), true);
  const [failure] = sets.flatMap((set) => conditionOf(set.status.conditions, 'ReplicaFailure') ?? []);
  if (failure) say('ReplicaFailure', { status: 'True', reason: failure.reason, message: failure.message });
  else status.conditions = status.conditions?.filter(({ type }) => type !== 'ReplicaFailure');
  return { status, deadline: deadline() };
}
