// A CronJob makes Jobs on a schedule.

import { isEqual } from '../../base/json.ts';
import { UNKNOWN_ZONE, ZONE_IN_SCHEDULE } from '../../base/phrases/fields.ts';
import { longerThan } from '../../base/phrases/names.ts';
import type { CronJob, CronJobSpec, JobSpec, JobTemplateSpec } from '../../model/schema/types/batch-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, nonNegative, oneOf } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn, timeSince } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { hostnameWarnings } from '../pod-spec/warnings.ts';
import { containerColumns, INTEGER, selectorColumn } from '../pod-spec/workload.ts';
import { defaultJobTemplate, jobSpec, jobWarnings } from './job-spec.ts';
import { isTimeZone, scheduleProblem } from './schedule.ts';

/** The name of each Job has 11 more characters, and must fit in a label. */
const MAX_NAME_LENGTH = 52;

const generatedSelector = fields<JobSpec>({
  selector: (selector) => selector.invalid('must be left out: each Job gets its own'),
  manualSelector: (isManual) => isManual.value && isManual.notSupported(['nil', 'false']),
});

const spec = fields<CronJobSpec>({
  startingDeadlineSeconds: nonNegative,
  concurrencyPolicy: oneOf('Allow', 'Forbid', 'Replace'),
  successfulJobsHistoryLimit: nonNegative,
  failedJobsHistoryLimit: nonNegative,
  jobTemplate: fields<JobTemplateSpec>({ spec: (field) => field.check(jobSpec, generatedSelector) }),
});

const timeZone: Rule<string> = (zone) => {
  if (!isTimeZone(zone.value))
    zone.invalid(`${UNKNOWN_ZONE} ${zone.value}: use one of the IANA database, such as 'Europe/Lisbon' or 'Etc/UTC'`);
};

/** A schedule could once begin with its zone. One that does may keep doing so, without `timeZone`. */
function checkSchedule(field: Field<CronJobSpec>, old: CronJobSpec | undefined): void {
  const schedule = field.at('schedule');
  const problem = scheduleProblem(schedule.value.replace(/^(?:CRON_)?TZ=\S* +/, ''));
  if (schedule.value === '') schedule.required();
  else if (problem) schedule.invalid(problem);
  const mayHaveZone = old?.schedule.includes('TZ') || !field.scope.features.has('noZoneInSchedule');
  if (schedule.value.includes('TZ') && (!mayHaveZone || field.value.timeZone !== undefined))
    schedule.invalid(`${ZONE_IN_SCHEDULE}: set the timeZone field`);
}

export const cronJob = defineKind<CronJob>({
  apiVersion: 'batch/v1',
  kind: 'CronJob',
  resource: 'cronjobs',
  shortNames: ['cj'],
  categories: ['all'],
  isNamespaced: true,
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,

  defaults({ spec }) {
    spec.concurrencyPolicy ||= 'Allow';
    spec.suspend ??= false;
    spec.successfulJobsHistoryLimit ??= 3;
    spec.failedJobsHistoryLimit ??= 1;
    defaultJobTemplate(spec.jobTemplate.spec);
  },
  validate(object, { old }) {
    const field = object.at('spec');
    const name = object.at('metadata').at('name');
    spec(field);
    checkSchedule(field, old?.spec);
    if (field.value.timeZone !== old?.spec.timeZone) field.at('timeZone').check(timeZone);
    if (!old && (name.value?.length ?? 0) > MAX_NAME_LENGTH) name.invalid(longerThan(MAX_NAME_LENGTH));
  },
  warnings: ({ metadata, spec }, { old }) => [
    ...(old ? [] : hostnameWarnings(metadata)),
    ...(isEqual(spec, old?.spec) ? [] : jobWarnings(spec.jobTemplate.spec, 'spec.jobTemplate.spec')),
    ...(spec.schedule.includes('TZ') ? ['spec.schedule: TZ and CRON_TZ are not supported; use the timeZone field'] : []),
  ],
  generation: ({ spec }) => spec,
  status: { takesPlainFinalizers: true },

  columns: [
    nameColumn,
    column('Schedule', 'When it makes a Job.', ({ spec }) => spec.schedule),
    column('Timezone', 'The zone in which the schedule is read.', ({ spec }) => spec.timeZone ?? '<none>', {
      needs: 'batchStateColumns',
    }),
    column('Suspend', 'Whether it makes no Jobs for now.', ({ spec }) => (spec.suspend ? 'True' : 'False'), { type: 'boolean' }),
    column('Active', 'The number of its Jobs that are running.', ({ status }) => status.active?.length ?? 0, INTEGER),
    column('Last Schedule', 'How long ago it last made a Job.', ({ status }, now) =>
      status.lastScheduleTime ? timeSince(status.lastScheduleTime, now) : '<none>',
    ),
    ageColumn,
    ...containerColumns<CronJob>(({ spec }) => spec.jobTemplate.spec.template),
    selectorColumn<CronJob>(({ spec }) => spec.jobTemplate.spec.selector),
  ],
});
