// The spec of a Job, apart from its selector: the part that the template of a CronJob shares.
import type { JobSpec } from '../../model/schema/types/batch-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { domainPrefixedPath } from '../../model/validation/names.ts';
import { all, fields, maxBytes, nonNegative, oneOf } from '../../model/validation/rules.ts';
import { defaultTemplate } from '../pod-spec/defaults.ts';
import { podTemplate } from '../pod-spec/spec.ts';
import { podWarnings } from '../pod-spec/warnings.ts';
import { podFailurePolicy, successPolicy } from './job-policies.ts';

/** The status lists indexes, so these keep it within the size of an object. */
const MANY_INDEXES = 100_000;
const MOST_WITH_MANY_INDEXES = 10_000;

export function defaultJobTemplate(spec: JobSpec): void {
  for (const rule of spec.podFailurePolicy?.rules ?? [])
    for (const pattern of rule.onPodConditions ?? []) pattern.status ||= 'True';
  defaultTemplate(spec.template);
}

const indexing: Rule<JobSpec> = (spec) => {
  const { completionMode, completions, parallelism = 0, backoffLimitPerIndex, maxFailedIndexes } = spec.value;
  if (maxFailedIndexes !== undefined && backoffLimitPerIndex === undefined)
    spec.at('backoffLimitPerIndex').required('maxFailedIndexes needs it');
  if ((completionMode ?? 'NonIndexed') === 'NonIndexed') {
    for (const name of ['backoffLimitPerIndex', 'maxFailedIndexes'] as const)
      if (spec.value[name] !== undefined) spec.at(name).invalid('needs completionMode Indexed');
  }
  if (completionMode !== 'Indexed') return;
  if (completions === undefined) spec.at('completions').required('an Indexed job needs it');
  const isHuge = (completions ?? 0) > MANY_INDEXES && backoffLimitPerIndex !== undefined;
  const most = isHuge ? MOST_WITH_MANY_INDEXES : MANY_INDEXES;
  if (isHuge && maxFailedIndexes === undefined)
    spec.at('maxFailedIndexes').required(`more than ${MANY_INDEXES} completions need it`);
  if (parallelism > most) spec.at('parallelism').invalid(`must be at most ${most} for this Indexed job`);
  if (maxFailedIndexes !== undefined && maxFailedIndexes > Math.min(most, completions ?? most))
    spec.at('maxFailedIndexes').invalid(`must be at most ${most}, and no more than completions`);
};

const podsCanEnd: Rule<JobSpec> = (spec) => {
  const policy = spec.at('template').at('spec').at('restartPolicy');
  // Always is the default for a pod, so most likely it was left out.
  if (policy.value === 'Always') policy.required('valid values: "OnFailure", "Never"');
  else if (policy.value !== 'OnFailure' && policy.value !== 'Never') policy.notSupported(['OnFailure', 'Never']);
  else if (policy.value !== 'Never' && spec.value.podFailurePolicy)
    policy.invalid('must be Never when there is a podFailurePolicy');
};

const replacement: Rule<JobSpec> = (spec) =>
  spec.at('podReplacementPolicy').check(spec.value.podFailurePolicy ? oneOf('Failed') : oneOf('Failed', 'TerminatingOrFailed'));

export const jobSpec: Rule<JobSpec> = fields<JobSpec>(
  {
    parallelism: nonNegative,
    completions: nonNegative,
    completionMode: oneOf('NonIndexed', 'Indexed'),
    activeDeadlineSeconds: nonNegative,
    backoffLimit: nonNegative,
    backoffLimitPerIndex: nonNegative,
    maxFailedIndexes: nonNegative,
    ttlSecondsAfterFinished: nonNegative,
    managedBy: all(domainPrefixedPath, maxBytes(63)),
    template: podTemplate,
  },
  indexing,
  podsCanEnd,
  replacement,
  podFailurePolicy,
  successPolicy,
);

export function jobWarnings({ completionMode, completions = 0, parallelism = 0, template }: JobSpec, path: string): string[] {
  const warnings = podWarnings(template, `${path}.template.`);
  if (completionMode === 'Indexed' && completions > MANY_INDEXES && parallelism > MOST_WITH_MANY_INDEXES)
    warnings.push(
      `${path}: with so many completions and so much parallelism, the list of completed indexes may outgrow the status`,
    );
  return warnings;
}
