// Counts the healthy pods of each PodDisruptionBudget, which is what evictions go by.
import type { ApiObject } from '../../../model/object.ts';
import type { Pod } from '../../../model/schema/types/core-v1.ts';
import type { PodDisruptionBudget } from '../../../model/schema/types/policy-v1.ts';
import { selects } from '../../../model/selectors.ts';
import { Actor } from '../actor.ts';
import { amountIn, statusText, timeOf, withCondition } from '../conditions.ts';
import { isReady, PODS } from '../pods.ts';
import { DEPLOYMENTS } from '../workloads/deployment.ts';
import { REPLICA_SETS } from '../workloads/replica-set.ts';
import { sumOf } from '../workloads/rollout.ts';
import { STATEFUL_SETS } from '../workloads/stateful-set.ts';
import { controllerOf, earliest, type World } from '../world.ts';

const BUDGETS = 'poddisruptionbudgets.policy';
/** An eviction that was granted and never carried out is given back after this long. */
const DISRUPTION_MS = 2 * 60_000;
const SCALED: Readonly<Record<string, string>> = {
  Deployment: DEPLOYMENTS,
  ReplicaSet: REPLICA_SETS,
  StatefulSet: STATEFUL_SETS,
};

type Workload = ApiObject & { spec: { replicas?: number } };

export function keepDisruptionBudgets(world: World): void {
  const actor = new Actor(world, 'disruption-controller');

  function workloadOf(object: ApiObject): Workload | undefined {
    const { kind = '', name } = controllerOf(object) ?? {};
    const owner = Object.hasOwn(SCALED, kind)
      ? world.get<Workload>(SCALED[kind] ?? '', object.metadata.namespace, name)
      : undefined;
    return owner && (workloadOf(owner) ?? owner);
  }

  const budgets = world.control<PodDisruptionBudget>('disruption', BUDGETS, async (budget) => {
    const { metadata, spec, status } = budget;
    const { now } = world;
    const pods = world.list<Pod>(PODS, metadata.namespace).filter((pod) => selects(spec.selector, pod.metadata.labels));
    const staying = pods.filter((pod) => !pod.metadata.deletionTimestamp);
    const pending = Object.entries(status.disruptedPods ?? {}).filter(
      ([name, time]) => timeOf(time) + DISRUPTION_MS > now && staying.some((pod) => pod.metadata.name === name),
    );
    const currentHealthy = staying.filter((pod) => isReady(pod) && !pending.some(([name]) => name === pod.metadata.name)).length;
    const expectedPods =
      typeof spec.minAvailable === 'number'
        ? pods.length
        : sumOf([...new Set(pods.map(workloadOf))], (owner) => owner?.spec.replicas);
    const desiredHealthy =
      spec.maxUnavailable === undefined
        ? amountIn(spec.minAvailable, expectedPods, Math.ceil)
        : Math.max(expectedPods - amountIn(spec.maxUnavailable, expectedPods, Math.ceil), 0);
    const disruptionsAllowed = expectedPods > 0 ? Math.max(currentHealthy - desiredHealthy, 0) : 0;
    const observedGeneration = metadata.generation;
    const reason = disruptionsAllowed ? 'SufficientPods' : 'InsufficientPods';
    const condition = {
      type: 'DisruptionAllowed',
      status: statusText(disruptionsAllowed),
      reason,
      message: '',
      observedGeneration,
    };
    await actor.setStatus(BUDGETS, budget, {
      ...{ observedGeneration, currentHealthy, desiredHealthy, expectedPods, disruptionsAllowed },
      disruptedPods: pending.length > 0 ? Object.fromEntries(pending) : undefined,
      conditions: withCondition(status.conditions, condition, now),
    });
    return earliest(pending.map(([, time]) => timeOf(time) + DISRUPTION_MS));
  });
  for (const id of [PODS, ...Object.values(SCALED)])
    world.follow<ApiObject>(id, (_current, _previous, { metadata }) => budgets.wakeAll(metadata.namespace));
}
