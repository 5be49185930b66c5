// A Job runs pods until enough have succeeded, or too many have failed.
import { isFinished } from '../../../kinds/core/pod-status.ts';
import { formatTime } from '../../../model/codec/time.ts';
import type { Job, JobCondition, JobStatus } from '../../../model/schema/types/batch-v1.ts';
import type { Container, Pod } from '../../../model/schema/types/core-v1.ts';
import { withoutFinalizer } from '../../controllers/access.ts';
import { Actor } from '../actor.ts';
import { conditionOf, isTrue, statusText, timeOf, withCondition } from '../conditions.ts';
import { isActive, isReady, leastUsefulFirst, PODS, PodKeeper } from '../pods.ts';
import { controllerOf, earliest, type World } from '../world.ts';
import { failuresBefore, INDEX, INDEX_FAILURES, indexesIn, indexOf, isTracked, TRACKING, tally } from './job-counts.ts';
import { deadlineOf, outcomeOf } from './job-outcome.ts';

export const JOBS = 'jobs.batch';
const FIRST_BACKOFF_MS = 10_000;
const LAST_BACKOFF_MS = 10 * 60_000;
const MOST_AT_ONCE = 500;

export const endOf = ({ status }: Job): JobCondition | undefined =>
  status.conditions?.find(({ type, status: holds }) => (type === 'Complete' || type === 'Failed') && holds === 'True');

const finishedAt = ({ status, metadata }: Pod): number =>
  Math.max(
    timeOf(metadata.creationTimestamp),
    ...(status.containerStatuses ?? []).map(({ state }) => timeOf(state.terminated?.finishedAt)),
  );

/** When a pod may follow these: the wait doubles with each failure since the last success. */
function retryAt(pods: readonly Pod[]): number {
  const ended = pods.filter(({ status }) => isFinished(status)).sort((left, right) => finishedAt(left) - finishedAt(right));
  const failures = ended.slice(ended.findLastIndex(({ status }) => status.phase === 'Succeeded') + 1);
  const last = failures.at(-1);
  return last ? finishedAt(last) + Math.min(FIRST_BACKOFF_MS * 2 ** (failures.length - 1), LAST_BACKOFF_MS) : 0;
}

export function keepJobs(world: World): void {
  const actor = new Actor(world, 'job-controller');
  const keeper = new PodKeeper(world, actor, JOBS);
  const untrack = (pods: readonly Pod[]): Promise<void> =>
    actor.each(pods.filter(isTracked), (pod) => actor.change(PODS, pod, ({ metadata }) => withoutFinalizer(TRACKING)(metadata)));

  function createPod(job: Job, index: number | undefined, earlier: readonly Pod[]): Promise<void> {
    const { template, backoffLimitPerIndex } = job.spec;
    if (index === undefined) return keeper.create(job, template, { metadata: { finalizers: [TRACKING] } });
    const variable = { name: 'JOB_COMPLETION_INDEX', valueFrom: { fieldRef: { fieldPath: `metadata.labels['${INDEX}']` } } };
    const told = (container: Container): Container => ({ ...container, env: [...(container.env ?? []), variable] });
    const failures = Math.max(0, ...earlier.map((pod) => failuresBefore(pod) + 1));
    const [hostname, labels] = [`${job.metadata.name}-${index}`, { [INDEX]: String(index) }];
    const annotations = { ...labels, ...(backoffLimitPerIndex !== undefined && { [INDEX_FAILURES]: String(failures) }) };
    return keeper.create(job, template, {
      metadata: { generateName: `${hostname}-`, labels, annotations, finalizers: [TRACKING] },
      spec: {
        hostname,
        containers: template.spec.containers?.map(told),
        initContainers: template.spec.initContainers?.map(told),
      },
    });
  }

  /** Starts or stops pods until as many run as should. Gives the end of a backoff that holds it up. */
  async function scale(job: Job, status: JobStatus, pods: readonly Pod[], succeeded: number): Promise<number | undefined> {
    const { completions, parallelism = 1, suspend, completionMode, backoffLimitPerIndex, podReplacementPolicy } = job.spec;
    const active = pods.filter(isActive);
    const needed = completions === undefined ? (succeeded > 0 ? active.length : parallelism) : completions - succeeded;
    const wanted = suspend ? 0 : Math.max(Math.min(parallelism, needed), 0);
    if (active.length > wanted) {
      // Without their finalizers, they do not count as failures.
      const surplus = leastUsefulFirst(active).slice(0, active.length - wanted);
      await untrack(surplus);
      return void (await keeper.delete(job, surplus));
    }
    const running = podReplacementPolicy === 'Failed' ? pods.filter((pod) => !isFinished(pod.status)) : active;
    const missing = Math.min(wanted - running.length, MOST_AT_ONCE);
    if (missing <= 0) return undefined;
    if (backoffLimitPerIndex === undefined && retryAt(pods) > world.now) return retryAt(pods);
    if (completionMode !== 'Indexed')
      return void (await actor.each(Array(missing).fill(undefined), (none) => createPod(job, none, [])));

    const taken = new Set([
      ...indexesIn(status.completedIndexes, completions),
      ...indexesIn(status.failedIndexes, completions),
      ...running.map(indexOf),
    ]);
    const podsAt = (index: number): Pod[] =>
      backoffLimitPerIndex === undefined ? [] : pods.filter((pod) => indexOf(pod) === index);
    const [due, later]: [number[], number[]] = [[], []];
    for (let index = 0; index < (completions ?? 0) && due.length < missing; index++) {
      if (taken.has(index)) continue;
      if (retryAt(podsAt(index)) > world.now) later.push(retryAt(podsAt(index)));
      else due.push(index);
    }
    await actor.each(due, (index) => createPod(job, index, podsAt(index)));
    return earliest(later);
  }

  async function reconcile(job: Job): Promise<number | undefined> {
    const { spec, metadata } = job;
    if (spec.managedBy && spec.managedBy !== 'kubernetes.io/job-controller') return undefined;
    const pods = await actor.claim<Pod>(JOBS, job, PODS);
    const end = endOf(job);
    if (end || metadata.deletionTimestamp) {
      await untrack(pods);
      if (!end || spec.ttlSecondsAfterFinished === undefined || metadata.deletionTimestamp) return undefined;
      const expiry = timeOf(end.lastTransitionTime) + spec.ttlSecondsAfterFinished * 1000;
      return expiry > world.now ? expiry : void (await actor.delete(JOBS, job, { propagationPolicy: 'Foreground' }));
    }

    const { now } = world;
    const { counts, settled, ...totals } = tally(job, pods);
    const active = pods.filter(isActive);
    const terminating = pods.filter((pod) => pod.metadata.deletionTimestamp && !isFinished(pod.status)).length;
    const status: JobStatus = {
      ...job.status,
      ...counts,
      active: active.length || undefined,
      ready: active.filter(isReady).length,
      terminating,
    };
    const news: [type: 'Normal' | 'Warning', reason: string, message: string][] = [];
    function say(type: string, holds: boolean, reason?: string, message?: string): void {
      const condition = { type, status: statusText(holds), reason, message, lastProbeTime: formatTime(now) };
      if (conditionOf(status.conditions, type)?.status !== condition.status)
        status.conditions = withCondition(status.conditions, condition, now);
    }

    if (Boolean(spec.suspend) !== isTrue(status.conditions, 'Suspended')) {
      const word = spec.suspend ? 'Suspended' : 'Resumed';
      say('Suspended', Boolean(spec.suspend), `Job${word}`, `Job ${word.toLowerCase()}`);
      news.push(['Normal', word, `Job ${word.toLowerCase()}`]);
      if (spec.suspend) status.startTime = undefined;
    }
    if (!spec.suspend) status.startTime ??= formatTime(now);
    const outcome = status.startTime ? outcomeOf(job, status, pods, totals, now) : undefined;
    if (outcome) say(outcome.type, true, outcome.reason, outcome.message);
    if (outcome && active.length + terminating + settled.length === 0) {
      const hasFailed = outcome.type === 'FailureTarget';
      say(hasFailed ? 'Failed' : 'Complete', true, outcome.reason, outcome.message);
      news.push(hasFailed ? ['Warning', outcome.reason ?? '', outcome.message ?? ''] : ['Normal', 'Completed', 'Job completed']);
      if (!hasFailed) status.completionTime = formatTime(now);
    }
    if (!(await actor.setStatus(JOBS, job, status))) return undefined;
    for (const event of news) await actor.tell(JOBS, job, ...event);
    await untrack(settled);
    if (!outcome) return earliest([await scale(job, status, pods, totals.succeeded), deadlineOf(job, status)]);
    if (outcome.type !== 'FailureTarget') await untrack(active);
    return void (await keeper.delete(job, active));
  }

  world.control('job', JOBS, reconcile, [PODS]);
  // A pod whose Job has gone would be held by its finalizer for ever.
  const isAbandoned = (pod: Pod): boolean => {
    const owner = controllerOf(pod);
    return (
      !owner || (owner.kind === 'Job' && world.get<Job>(JOBS, pod.metadata.namespace, owner.name)?.metadata.uid !== owner.uid)
    );
  };
  const abandoned = world.control<Pod>(
    'job-tracking',
    PODS,
    async (pod) => void (isTracked(pod) && isAbandoned(pod) && (await untrack([pod]))),
  );
  world.follow<Job>(JOBS, (current, _previous, job) => {
    for (const { metadata } of current ? [] : world.owned<Pod>(PODS, job)) abandoned.wake(metadata.namespace, metadata.name);
  });
}
