// Whether a Job has succeeded or failed, and why.
import type { Job, JobStatus } from '../../../model/schema/types/batch-v1.ts';
import type { Pod } from '../../../model/schema/types/core-v1.ts';
import { conditionOf, timeOf } from '../conditions.ts';
import { isActive } from '../pods.ts';
import { failureRuleFor, indexesIn } from './job-counts.ts';
import { sumOf } from './rollout.ts';

export interface Outcome {
  readonly type: string;
  readonly reason?: string;
  readonly message?: string;
}

const failure = (reason: string, message: string): Outcome => ({ type: 'FailureTarget', reason, message });
const success = (reason: string, message: string): Outcome => ({ type: 'SuccessCriteriaMet', reason, message });

export function deadlineOf({ spec }: Job, { startTime }: JobStatus): number | undefined {
  return spec.activeDeadlineSeconds === undefined || spec.suspend
    ? undefined
    : timeOf(startTime) + Number(spec.activeDeadlineSeconds) * 1000;
}

export function outcomeOf(
  job: Job,
  status: JobStatus,
  pods: readonly Pod[],
  totals: { succeeded: number; failed: number },
  now: number,
): Outcome | undefined {
  const decided = conditionOf(status.conditions, 'FailureTarget') ?? conditionOf(status.conditions, 'SuccessCriteriaMet');
  if (decided) return decided;
  const { completions, backoffLimit = 6, maxFailedIndexes = Number.POSITIVE_INFINITY, successPolicy } = job.spec;
  const fatal = pods.find((pod) => pod.status.phase === 'Failed' && failureRuleFor(job, pod)?.action === 'FailJob');
  if (fatal)
    return failure(
      'PodFailurePolicy',
      `Pod ${fatal.metadata.namespace}/${fatal.metadata.name} failed in a way that matches a FailJob rule`,
    );
  const containers = pods
    .filter(isActive)
    .flatMap((pod) => [...(pod.status.initContainerStatuses ?? []), ...(pod.status.containerStatuses ?? [])]);
  const restarts =
    job.spec.template.spec.restartPolicy === 'OnFailure' ? sumOf(containers, ({ restartCount }) => restartCount) : 0;
  if (totals.failed > backoffLimit || restarts >= Math.max(backoffLimit, 1))
    return failure('BackoffLimitExceeded', 'Job has reached the specified backoff limit');
  if (now >= (deadlineOf(job, status) ?? Number.POSITIVE_INFINITY))
    return failure('DeadlineExceeded', 'Job was active longer than specified deadline');

  const [done, givenUp] = [indexesIn(status.completedIndexes, completions), indexesIn(status.failedIndexes, completions)];
  if (givenUp.size > maxFailedIndexes)
    return failure('MaxFailedIndexesExceeded', 'Job has exceeded the specified maximal number of failed indexes');
  if (givenUp.size > 0 && givenUp.size + done.size >= (completions ?? 0))
    return failure('FailedIndexes', 'Job has failed indexes');
  const rule = successPolicy?.rules?.findIndex(({ succeededIndexes, succeededCount }) => {
    const asked = succeededIndexes ? [...indexesIn(succeededIndexes, completions)] : [...done];
    return asked.filter((index) => done.has(index)).length >= (succeededCount ?? asked.length);
  });
  if (rule !== undefined && rule >= 0) return success('SuccessPolicy', `Matched rules at index ${rule}`);
  const isComplete = totals.succeeded >= (completions ?? 1) && !pods.some(isActive);
  return isComplete ? success('CompletionsReached', 'Reached expected number of succeeded pods') : undefined;
}
