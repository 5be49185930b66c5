// An Eviction deletes a pod, unless that would take more from its application than a PodDisruptionBudget allows.

import { ApiError, badRequest, conflict, forbidden, hasReason, invalid, notFound, unclassified } from '../../base/errors.ts';
import { isEqual } from '../../base/json.ts';
import { OVER_BUDGET, RECREATED, SEVERAL_BUDGETS } from '../../base/phrases/verbs.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { Pod } from '../../model/schema/types/core-v1.ts';
import type { DeleteOptions } from '../../model/schema/types/meta-v1.ts';
import type { Eviction, PodDisruptionBudget } from '../../model/schema/types/policy-v1.ts';
import { selects } from '../../model/selectors.ts';
import { defineAction, type Operation } from '../../rest/kind.ts';
import { checkDeleteOptions } from '../../rest/options.ts';
import { CREATED, PODS } from './pod-binding.ts';
import { holds, isFinished, setCondition } from './pod-status.ts';

const BUDGETS = 'poddisruptionbudgets.policy';
const MAX_PENDING_DISRUPTIONS = 2000;
const MAX_ATTEMPTS = 20;
const EVICTED = { type: 'DisruptionTarget', reason: 'EvictionByEvictionAPI', message: 'Eviction API: evicting' };

function overBudget(why: string, retryAfterSeconds?: number): ApiError {
  const causes = [{ reason: 'DisruptionBudget', message: why }];
  return new ApiError(429, 'TooManyRequests', OVER_BUDGET, { causes, retryAfterSeconds });
}

/** Takes one disruption from the budget, and notes the pod so that the controller does not give it back too soon. */
function spend({ metadata, status }: PodDisruptionBudget, podName: string, time: string): void {
  const { name = '', generation = 0 } = metadata;
  const refuse = (why: string): ApiError => forbidden({ group: 'policy', resource: 'poddisruptionbudget' }, name, why);
  if ((status.observedGeneration ?? 0) < generation)
    throw overBudget(`The disruption budget ${name} has changed, and has not been counted yet.`, 10);
  if (status.disruptionsAllowed < 0) throw refuse('its disruptionsAllowed is negative');
  if (Object.keys(status.disruptedPods ?? {}).length > MAX_PENDING_DISRUPTIONS)
    throw refuse('too many evictions wait for its controller');
  if (status.disruptionsAllowed === 0)
    throw overBudget(
      `The disruption budget ${name} needs ${status.desiredHealthy} healthy pods and has ${status.currentHealthy} currently`,
    );

  status.disruptedPods = { ...status.disruptedPods, [podName]: time };
  if (--status.disruptionsAllowed > 0) return;
  const conditions = status.conditions ?? [];
  const old = conditions.find(({ type }) => type === 'DisruptionAllowed');
  const spent = {
    type: 'DisruptionAllowed',
    status: 'False',
    observedGeneration: status.observedGeneration,
    lastTransitionTime: old?.status === 'False' ? old.lastTransitionTime : time,
    reason: 'InsufficientPods',
    message: '',
  };
  status.conditions = old ? conditions.map((other) => (other === old ? spent : other)) : [...conditions, spent];
}

function budgetOf({ metadata }: Pod, { core, namespace }: Operation): PodDisruptionBudget | undefined {
  const all = core.objects.view<PodDisruptionBudget>(BUDGETS).list(namespace);
  const budgets = all.filter(({ spec }) => selects(spec.selector, metadata.labels));
  if (budgets.length > 1) throw unclassified(SEVERAL_BUDGETS);
  return budgets[0];
}

/** A pod that is not ready serves nobody, so it may go for nothing while the application is healthy without it. */
function goesFree(pod: Pod, { spec, status }: PodDisruptionBudget): boolean {
  if (holds(pod.status, 'Ready')) return false;
  return (
    spec.unhealthyPodEvictionPolicy === 'AlwaysAllow' ||
    (status.desiredHealthy > 0 && status.currentHealthy >= status.desiredHealthy)
  );
}

/** Marks the pod as disrupted and deletes it. With `seenVersion`, only if it is still as it was when the decision was made. */
async function remove(options: DeleteOptions, operation: Operation, seenVersion?: string): Promise<void> {
  const { core, caller, namespace, name, isDryRun } = operation;
  const quietly = { caller, isDryRun, skipAdmission: true, manager: false } as const;
  const expected = { ...options.preconditions, resourceVersion: options.preconditions?.resourceVersion ?? seenVersion };
  const mark = (pod: Pod): void => {
    for (const key of ['uid', 'resourceVersion'] as const)
      if (expected[key] !== undefined && expected[key] !== pod.metadata[key])
        throw conflict(
          { group: '', resource: 'Pod' },
          name,
          `the ${key === 'uid' ? 'UID' : 'ResourceVersion'} in the precondition (${expected[key]}) does not match the pod's (${pod.metadata[key]})${key === 'uid' ? `: it ${RECREATED}` : ''}`,
        );
    if (core.features.has('PodDisruptionConditions')) setCondition(pod.status, EVICTED, formatTime(core.clock.now()));
  };
  const { metadata } = await core.objects.update<Pod>('pods', namespace, name, mark, { ...quietly, part: {} });
  const preconditions = { uid: metadata.uid, resourceVersion: expected.resourceVersion && metadata.resourceVersion };
  await core.objects.delete('pods', namespace, name, { ...options, preconditions }, quietly);
}

async function evict(options: DeleteOptions, operation: Operation, attemptsLeft = MAX_ATTEMPTS): Promise<void> {
  const { core, caller, namespace, name, isDryRun } = operation;
  await core.objects.catchUp(caller);
  const pod = core.objects.view<Pod>('pods').entry(namespace, name)?.read();
  if (!pod) throw notFound(PODS, name);
  if (pod.metadata.deletionTimestamp || isFinished(pod.status)) return remove(options, operation);

  const isPending = pod.status.phase === 'Pending';
  const budget = isPending ? undefined : budgetOf(pod, operation);
  if (isPending || (budget && goesFree(pod, budget))) {
    // It may become ready at any moment, and then the budget applies after all.
    return remove(options, operation, pod.metadata.resourceVersion).catch((error: unknown) => {
      if (!hasReason(error, 'Conflict') || options.preconditions?.resourceVersion || attemptsLeft === 1) throw error;
      return evict(options, operation, attemptsLeft - 1);
    });
  }
  if (budget) {
    const change = (current: PodDisruptionBudget): void => spend(current, name, formatTime(core.clock.now()));
    await core.objects.update(BUDGETS, namespace, budget.metadata.name ?? '', change, { subresource: 'status', isDryRun });
  }
  await remove(options, operation);
}

export const evictionAction = defineAction<Eviction>({
  accepts: { apiVersion: 'policy/v1', kind: 'Eviction', formerApiVersion: 'policy/v1beta1' },
  async run({ metadata, deleteOptions = {} }, operation) {
    if (metadata.name !== operation.name) throw badRequest('the name in the URL does not match the name in the Eviction');
    if (operation.isDryRun && deleteOptions.dryRun && !isEqual(deleteOptions.dryRun, ['All']))
      throw unclassified('dryRun in the URL and in deleteOptions must agree');
    if (deleteOptions.ignoreStoreReadErrorWithClusterBreakingPotential) {
      const field = 'deleteOptions.ignoreStoreReadErrorWithClusterBreakingPotential';
      const problem = { reason: 'FieldValueInvalid', field, value: true, explanation: 'does not apply to an eviction' } as const;
      throw invalid({ group: 'policy', kind: 'Eviction' }, operation.name, [problem]);
    }
    checkDeleteOptions(deleteOptions, operation.core.features);
    const isDryRun = operation.isDryRun || deleteOptions.dryRun !== undefined;
    await evict(deleteOptions, { ...operation, isDryRun });
    return CREATED;
  },
});
