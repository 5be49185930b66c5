// A ReplicaSet keeps a number of pods.
import { messageOf } from '../../../base/errors.ts';
import type { ReplicaSet } from '../../../model/schema/types/apps-v1.ts';
import type { Pod } from '../../../model/schema/types/core-v1.ts';
import { selects } from '../../../model/selectors.ts';
import { Actor } from '../actor.ts';
import { conditionOf, withCondition } from '../conditions.ts';
import { availability, isActive, isReady, leastUsefulFirst, PODS, PodKeeper } from '../pods.ts';
import type { World } from '../world.ts';

export const REPLICA_SETS = 'replicasets.apps';
/** Between two writes of the status. */
const MOST_AT_ONCE = 500;

export function keepReplicaSets(world: World): void {
  const actor = new Actor(world, 'replicaset-controller');
  const keeper = new PodKeeper(world, actor, REPLICA_SETS);

  async function scale(set: ReplicaSet, pods: readonly Pod[]): Promise<void> {
    const missing = (set.spec.replicas ?? 1) - pods.length;
    if (missing < 0) await keeper.delete(set, leastUsefulFirst(pods).slice(0, Math.min(-missing, MOST_AT_ONCE)));
    else await actor.each(Array(Math.min(missing, MOST_AT_ONCE)).fill(set.spec.template), (pod) => keeper.create(set, pod));
  }

  async function reconcile(set: ReplicaSet): Promise<number | undefined> {
    const active = (await actor.claim<Pod>(REPLICA_SETS, set, PODS)).filter(isActive);
    const failure = set.metadata.deletionTimestamp ? undefined : await scale(set, active).catch((error: unknown) => error);

    const all = world.owned<Pod>(PODS, set);
    const pods = all.filter(isActive);
    const { available, next } = availability(pods, set.spec.minReadySeconds, world.now);
    const matchLabels = set.spec.template.metadata.labels;
    const reason = active.length > (set.spec.replicas ?? 1) ? 'FailedDelete' : 'FailedCreate';
    const failed = conditionOf(set.status.conditions, 'ReplicaFailure') ?? {
      type: 'ReplicaFailure',
      status: 'True',
      reason,
      message: messageOf(failure),
    };
    await actor.setStatus(REPLICA_SETS, set, {
      replicas: pods.length,
      fullyLabeledReplicas: pods.filter(({ metadata }) => selects({ matchLabels }, metadata.labels)).length || undefined,
      readyReplicas: pods.filter(isReady).length || undefined,
      availableReplicas: available.length || undefined,
      terminatingReplicas: world.core.features.has('DeploymentReplicaSetTerminatingReplicas')
        ? all.filter(({ metadata }) => metadata.deletionTimestamp).length
        : undefined,
      observedGeneration: set.metadata.generation,
      conditions: failure ? withCondition(set.status.conditions, failed, world.now) : undefined,
    });
    if (failure) throw failure;
    return next;
  }

  world.control('replicaset', REPLICA_SETS, reconcile, [PODS]);
}
