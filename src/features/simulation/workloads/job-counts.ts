// Counts each pod of a Job exactly once, in the three steps that its status shows: a pod that has ended is listed as
// uncounted, then loses its finalizer, and then is counted.
import { parseIndexes } from '../../../kinds/batch/indexes.ts';
import { isFinished } from '../../../kinds/core/pod-status.ts';
import type { Job, JobStatus, PodFailurePolicyRule } from '../../../model/schema/types/batch-v1.ts';
import type { Pod } from '../../../model/schema/types/core-v1.ts';
import { conditionOf } from '../conditions.ts';

export const TRACKING = 'batch.kubernetes.io/job-tracking';
export const INDEX = 'batch.kubernetes.io/job-completion-index';
export const INDEX_FAILURES = 'batch.kubernetes.io/job-index-failure-count';

export const isTracked = ({ metadata }: Pod): boolean => metadata.finalizers?.includes(TRACKING) ?? false;
export const indexOf = ({ metadata }: Pod): number => Number(metadata.annotations?.[INDEX]);
export const failuresBefore = ({ metadata }: Pod): number => Number(metadata.annotations?.[INDEX_FAILURES]) || 0;
export const hasEnded = (pod: Pod): boolean => isFinished(pod.status) || pod.metadata.deletionTimestamp !== undefined;

export function indexesIn(text: string | undefined, completions = 0): Set<number> {
  const intervals = parseIndexes(text ?? '', Number.POSITIVE_INFINITY) ?? [];
  return new Set(
    intervals.flatMap(([first, last]) => Array.from({ length: Math.min(last + 1, completions) - first }, (_, at) => first + at)),
  );
}

/** As in `0,1,3-5`: only three or more in a row make a range. */
function formatIndexes(indexes: ReadonlySet<number>): string {
  const firsts = [...indexes].filter((index) => !indexes.has(index - 1)).sort((left, right) => left - right);
  return firsts
    .map((first) => {
      let last = first;
      while (indexes.has(last + 1)) last++;
      return last === first ? first : `${first}${last === first + 1 ? ',' : '-'}${last}`;
    })
    .join();
}

export function failureRuleFor({ spec }: Job, { status }: Pod): PodFailurePolicyRule | undefined {
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  return spec.podFailurePolicy?.rules?.find(({ onExitCodes: codes, onPodConditions }) =>
    codes
      ? containers.some(({ name, state: { terminated } }) => {
          const isMeant = terminated?.exitCode && (codes.containerName ?? name) === name;
          return isMeant && codes.values?.includes(terminated.exitCode) === (codes.operator === 'In');
        })
      : onPodConditions?.some((wanted) => conditionOf(status.conditions, wanted.type)?.status === (wanted.status ?? 'True')),
  );
}

/** The counts after one more step, and the pods that may lose their finalizer once those are stored. */
export function tally(job: Job, pods: readonly Pod[]): { counts: JobStatus; settled: Pod[]; failed: number; succeeded: number } {
  const { spec, status } = job;
  const isIndexed = spec.completionMode === 'Indexed';
  const [done, givenUp] = [
    indexesIn(status.completedIndexes, spec.completions),
    indexesIn(status.failedIndexes, spec.completions),
  ];
  const waitsForEnd = spec.podReplacementPolicy === 'Failed';
  const settled = pods.filter((pod) => isTracked(pod) && (waitsForEnd ? isFinished(pod.status) : hasEnded(pod)));
  const uncounted = { succeeded: new Set<string>(), failed: new Set<string>() };
  for (const pod of settled) {
    const uid = pod.metadata.uid ?? '';
    const action = failureRuleFor(job, pod)?.action;
    if (pod.status.phase === 'Succeeded' && isIndexed) done.add(indexOf(pod));
    else if (pod.status.phase === 'Succeeded') uncounted.succeeded.add(uid);
    else if (action !== 'Ignore') {
      uncounted.failed.add(uid);
      if (action === 'FailIndex' || failuresBefore(pod) >= (spec.backoffLimitPerIndex ?? Number.POSITIVE_INFINITY))
        givenUp.add(indexOf(pod));
    }
  }
  const countOf = (name: 'succeeded' | 'failed'): number =>
    (status[name] ?? 0) + (status.uncountedTerminatedPods?.[name]?.filter((uid) => !uncounted[name].has(uid)).length ?? 0);
  const listed = (uids: ReadonlySet<string>): string[] | undefined => (uids.size > 0 ? [...uids] : undefined);
  const succeeded = isIndexed ? done.size : countOf('succeeded');
  const counts = {
    succeeded: succeeded || undefined,
    failed: countOf('failed') || undefined,
    completedIndexes: formatIndexes(done) || undefined,
    failedIndexes: spec.backoffLimitPerIndex === undefined ? undefined : formatIndexes(givenUp),
    uncountedTerminatedPods: { succeeded: listed(uncounted.succeeded), failed: listed(uncounted.failed) },
  };
  return { counts, settled, succeeded: succeeded + uncounted.succeeded.size, failed: countOf('failed') + uncounted.failed.size };
}
