// A CronJob makes a Job each time that its schedule is due.
import { formatTime } from '../../../model/codec/time.ts';
import type { CronJob, Job } from '../../../model/schema/types/batch-v1.ts';
import { Actor } from '../actor.ts';
import { timeOf } from '../conditions.ts';
import type { World } from '../world.ts';
import { scheduleOf } from './cron.ts';
import { endOf, JOBS } from './job.ts';

const CRON_JOBS = 'cronjobs.batch';

export function keepCronJobs(world: World): void {
  const actor = new Actor(world, 'cronjob-controller');

  async function deleteJob(cronJob: CronJob, job: Job): Promise<void> {
    await actor.delete(JOBS, job, { propagationPolicy: 'Background' });
    await actor.tell(CRON_JOBS, cronJob, 'Normal', 'SuccessfulDelete', `Deleted job ${job.metadata.name}`);
  }

  async function createJob(cronJob: CronJob, due: number): Promise<void> {
    const { namespace } = cronJob.metadata;
    const { metadata, spec } = cronJob.spec.jobTemplate;
    const name = `${cronJob.metadata.name}-${Math.floor(due / 60_000)}`;
    if (world.get(JOBS, namespace, name)) return;
    const annotations = { ...metadata.annotations, 'batch.kubernetes.io/cronjob-scheduled-timestamp': formatTime(due) };
    const ownerReferences = [actor.referenceTo(CRON_JOBS, cronJob)];
    await actor.create<Job>(JOBS, { metadata: { namespace, name, labels: metadata.labels, annotations, ownerReferences }, spec });
    await actor.tell(CRON_JOBS, cronJob, 'Normal', 'SuccessfulCreate', `Created job ${name}`);
  }

  /** Runs the latest time that has come, if it may. Gives that time, and the next. */
  async function runIfDue(cronJob: CronJob, running: readonly Job[]): Promise<{ ran?: number; next?: number }> {
    const { spec, status, metadata } = cronJob;
    if (spec.suspend || metadata.deletionTimestamp) return {};
    const after = scheduleOf(spec.schedule, spec.timeZone);
    const tooLate =
      spec.startingDeadlineSeconds === undefined ? 0 : world.now - (Number(spec.startingDeadlineSeconds) + 1) * 1000;
    let [due, next]: [number | undefined, number | undefined] = [
      undefined,
      after(Math.max(timeOf(status.lastScheduleTime ?? metadata.creationTimestamp), tooLate)),
    ];
    while (next !== undefined && next <= world.now) [due, next] = [next, after(next)];
    if (due === undefined) return { next };
    if (spec.concurrencyPolicy === 'Forbid' && running.length > 0) {
      await actor.tell(CRON_JOBS, cronJob, 'Normal', 'JobAlreadyActive', 'Not starting a job, because the last one still runs');
      return { next };
    }
    for (const job of spec.concurrencyPolicy === 'Replace' ? running : [])
      if (!job.metadata.name?.endsWith(`-${Math.floor(due / 60_000)}`)) await deleteJob(cronJob, job);
    await createJob(cronJob, due);
    return { ran: due, next };
  }

  async function reconcile(cronJob: CronJob): Promise<number | undefined> {
    const jobsNow = (): Job[] => world.owned<Job>(JOBS, cronJob);
    const running = (): Job[] => jobsNow().filter((job) => !endOf(job));
    const { ran, next } = await runIfDue(cronJob, running());
    const { spec, status } = cronJob;
    const active = running().map(({ metadata: { namespace, name, uid } }) => ({
      apiVersion: 'batch/v1',
      kind: 'Job',
      namespace,
      name,
      uid,
    }));
    const ended = jobsNow().filter((job) => endOf(job) && status.active?.some(({ uid }) => uid === job.metadata.uid));
    const succeeded = [status.lastSuccessfulTime, ...jobsNow().map((job) => job.status.completionTime)].filter(Boolean).sort();
    const isStored = await actor.setStatus(CRON_JOBS, cronJob, {
      active: active.length > 0 ? active : undefined,
      lastScheduleTime: ran ? formatTime(ran) : status.lastScheduleTime,
      lastSuccessfulTime: succeeded.at(-1),
    });
    if (!isStored) return next;
    for (const job of ended)
      await actor.tell(
        CRON_JOBS,
        cronJob,
        'Normal',
        'SawCompletedJob',
        `Saw completed job: ${job.metadata.name}, condition: ${endOf(job)?.type}`,
      );
    for (const [type, limit] of [
      ['Complete', spec.successfulJobsHistoryLimit ?? 3],
      ['Failed', spec.failedJobsHistoryLimit ?? 1],
    ] as const) {
      const kept = jobsNow().filter((job) => endOf(job)?.type === type && !job.metadata.deletionTimestamp);
      kept.sort((left, right) => timeOf(left.status.startTime) - timeOf(right.status.startTime));
      for (const job of kept.slice(0, -limit || undefined)) await deleteJob(cronJob, job);
    }
    return next;
  }

  world.control('cronjob', CRON_JOBS, reconcile, [JOBS]);
}
