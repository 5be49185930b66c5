// A Job runs pods until enough of them have succeeded.

import { isEqual } from '../../base/json.ts';
import { IMMUTABLE } from '../../base/phrases/fields.ts';
import type { Job, JobSpec } from '../../model/schema/types/batch-v1.ts';
import type { Container, PodTemplateSpec } from '../../model/schema/types/core-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import { dnsSubdomain, isDnsLabel } from '../../model/validation/names.ts';
import { immutable } from '../../model/validation/rules.ts';
import { ageColumn, column, humanDuration, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { withNodeAffinityOf } from '../core/pod-update.ts';
import { isEquivalent } from '../pod-spec/equivalence.ts';
import { hostnameWarnings } from '../pod-spec/warnings.ts';
import { templateColumns } from '../pod-spec/workload.ts';
import { checkGeneratedSelector, checkSelector, generateSelector } from './job-selector.ts';
import { defaultJobTemplate, jobSpec, jobWarnings } from './job-spec.ts';
import { checkJobStatus, has } from './job-status.ts';

function defaults({ metadata, spec }: Job): void {
  if (spec.parallelism === undefined) spec.completions ??= 1;
  spec.parallelism ??= 1;
  spec.backoffLimit ??= spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1;
  spec.completionMode ??= 'NonIndexed';
  spec.suspend ??= false;
  spec.manualSelector ??= false;
  spec.podReplacementPolicy ??= spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed';
  metadata.labels ??= spec.template.metadata.labels;
  defaultJobTemplate(spec);
}

/** The pods of an Indexed job have the host names `<job>-<index>`. */
function checkHostnames(job: Field<Job>): void {
  const { completionMode, completions = 0 } = job.value.spec;
  const name = job.at('metadata').at('name');
  const last = `${name.value}-${completions - 1}`;
  if (completionMode === 'Indexed' && completions > 0 && !isDnsLabel(last))
    name.invalid(`a pod's host name would be "${last}", which is not a DNS label`);
}

/** A suspended job can still be told where to run. */
function withPlacementOf(old: PodTemplateSpec, { metadata, spec }: PodTemplateSpec): PodTemplateSpec {
  const { nodeSelector, tolerations, schedulingGates, affinity } = old.spec;
  return {
    metadata: { ...metadata, labels: old.metadata.labels, annotations: old.metadata.annotations },
    spec: { ...spec, nodeSelector, tolerations, schedulingGates, affinity: withNodeAffinityOf(affinity, spec.affinity) },
  };
}

function withResourcesOf(old: PodTemplateSpec, { metadata, spec }: PodTemplateSpec): PodTemplateSpec {
  const restored = (list: 'containers' | 'initContainers'): Container[] | undefined =>
    spec[list]?.map((container, position) => ({ ...container, resources: old.spec[list]?.[position]?.resources ?? {} }));
  return { metadata, spec: { ...spec, containers: restored('containers'), initContainers: restored('initContainers') } };
}

function checkTemplate(field: Field<PodTemplateSpec>, { spec: old, status }: Job): void {
  const { features } = field.scope;
  const hasNeverRun = old.suspend && !status.startTime;
  const isAtRest = old.suspend && !status.active && (hasNeverRun || has(status, 'Suspended'));
  const mayMove = features.has('MutableSchedulingDirectivesForSuspendedJobs') ? isAtRest : hasNeverRun;
  const mayResize = isAtRest && features.has('MutablePodResourcesForSuspendedJobs');
  let template = mayMove ? withPlacementOf(old.template, field.value) : field.value;
  if (mayResize) template = withResourcesOf(old.template, template);
  if (isEquivalent('PodTemplateSpec', template, old.template)) return;
  (mayResize && !isEquivalent('PodSpec', template.spec, old.template.spec) ? field.at('spec') : field).invalid(IMMUTABLE);
}

function checkCompletions(spec: Field<JobSpec>, old: JobSpec): void {
  const { completionMode, completions, parallelism } = spec.value;
  if (completionMode !== 'Indexed' || !spec.scope.features.has('ElasticIndexedJob')) immutable(spec, old, 'completions');
  else if (completions !== undefined && completions !== old.completions && completions !== parallelism)
    spec.at('completions').invalid('can only change together with parallelism, to the same number');
}

function validateUpdate(job: Field<Job>, old: Job): void {
  const spec = job.at('spec');
  immutable(
    spec,
    old.spec,
    'selector',
    'completionMode',
    'podFailurePolicy',
    'backoffLimitPerIndex',
    'managedBy',
    'successPolicy',
  );
  checkCompletions(spec, old.spec);
  checkTemplate(spec.at('template'), old);
}

function summary({ metadata, status }: Job): string {
  const firstOf = (...types: string[]): string | undefined => types.find((type) => has(status, type));
  if (metadata.deletionTimestamp) return firstOf('Complete', 'Failed') ?? 'Terminating';
  return firstOf('Complete', 'Failed', 'Suspended', 'FailureTarget', 'SuccessCriteriaMet') ?? 'Running';
}

function progress({ spec: { completions, parallelism = 0 }, status: { succeeded = 0 } }: Job): string {
  return completions === undefined && parallelism > 1 ? `${succeeded}/1 of ${parallelism}` : `${succeeded}/${completions ?? 1}`;
}

function duration({ status: { startTime, completionTime } }: Job, now: number): string {
  return startTime ? humanDuration((completionTime ? Date.parse(completionTime) : now) - Date.parse(startTime)) : '';
}

export const job = defineKind<Job>({
  apiVersion: 'batch/v1',
  kind: 'Job',
  resource: 'jobs',
  categories: ['all'],
  isNamespaced: true,
  gated: {
    'JobSpec.scheduling': 'WorkloadWithJob',
    'JobSpec.podFailurePolicy': 'JobPodFailurePolicy',

    'JobSpec.backoffLimitPerIndex': 'JobBackoffLimitPerIndex',
    'JobSpec.maxFailedIndexes': 'JobBackoffLimitPerIndex',
    'JobSpec.podReplacementPolicy': { gate: 'JobPodReplacementPolicy', isDefaulted: true },
    'JobSpec.successPolicy': 'JobSuccessPolicy',
    'JobSpec.managedBy': 'JobManagedBy',
  },
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults,
  prepare(job, { old }) {
    if (!old && !job.spec.manualSelector) generateSelector(job);
  },
  validate(job, { old }) {
    jobSpec(job.at('spec'));
    checkSelector(job);
    checkHostnames(job);
    if (!job.value.spec.manualSelector) checkGeneratedSelector(job, old);
  },
  validateUpdate,
  warnings({ metadata, spec }, { old }) {
    if (old) return isEqual(spec, old.spec) ? [] : jobWarnings(spec, 'spec');
    return [...hostnameWarnings(metadata), ...jobWarnings(spec, 'spec')];
  },
  generation: ({ spec }) => spec,

  status: { validate: checkJobStatus },
  deletion: {
    orphansByDefault: true,
    policyWarning:
      'a deleted job leaves its pods behind; set propagationPolicy=Background to remove them, or Orphan to keep them',
  },

  selectable: { 'status.successful': ({ status }) => String(status.succeeded ?? 0) },
  columns: [
    nameColumn,
    column('Status', 'The state of the job, in a word.', summary, { needs: 'batchStateColumns' }),
    column('Completions', 'The pods that have succeeded, of those that must.', progress),
    column('Duration', 'How long it has run.', duration),
    ageColumn,
    ...templateColumns,
  ],
});
