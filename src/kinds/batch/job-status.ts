// The status of a Job. Other controllers than the built-in one may write it, so it is held to the life that a Job has.

import { isEqual } from '../../base/json.ts';
import { IMMUTABLE } from '../../base/phrases/fields.ts';
import type { Job, JobStatus, UncountedTerminatedPods } from '../../model/schema/types/batch-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { fields, nonNegative } from '../../model/validation/rules.ts';
import { INDEXES_FORM, overlap, parseIndexes } from './indexes.ts';

export const has = ({ conditions }: JobStatus, type: string): boolean =>
  conditions?.some((condition) => condition.type === type && condition.status === 'True') ?? false;

const isFinished = (status: JobStatus): boolean => has(status, 'Complete') || has(status, 'Failed');

const countedOnce: Rule<UncountedTerminatedPods> = (pods) => {
  const seen = new Set<string>();
  for (const uid of [...pods.at('succeeded').items(), ...pods.at('failed').items()]) {
    if (uid.value === '') uid.invalid('must not be empty');
    else if (seen.has(uid.value)) uid.duplicate();
    seen.add(uid.value);
  }
};

const counts = fields<JobStatus>({
  active: nonNegative,
  succeeded: nonNegative,
  failed: nonNegative,
  ready: nonNegative,
  terminating: nonNegative,
  uncountedTerminatedPods: countedOnce,
});

const INCOMPATIBLE_CONDITIONS = [
  ['Complete', 'Failed'],
  ['Complete', 'FailureTarget'],
  ['SuccessCriteriaMet', 'Failed'],
  ['SuccessCriteriaMet', 'FailureTarget'],
] as const;

/** Each thing that is wrong with a status as it stands, as the member to report it at and the explanation. */
function* flaws({ spec, status }: Job): Generator<[keyof JobStatus, string]> {
  const { active = 0, ready = 0, terminating = 0, startTime, completionTime, uncountedTerminatedPods: uncounted } = status;
  for (const [one, other] of INCOMPATIBLE_CONDITIONS)
    if (has(status, one) && has(status, other)) yield ['conditions', `${one} and ${other} cannot both be True`];
  if (has(status, 'Failed') && !has(status, 'FailureTarget')) yield ['conditions', 'Failed needs FailureTarget to be True'];
  if (has(status, 'Complete') && !has(status, 'SuccessCriteriaMet'))
    yield ['conditions', 'Complete needs SuccessCriteriaMet to be True'];
  if (completionTime !== undefined && !has(status, 'Complete')) yield ['completionTime', 'can only be set when Complete is True'];
  if (completionTime && startTime && completionTime < startTime) yield ['completionTime', 'cannot be before startTime'];
  if (status.ready !== undefined && ready > active) yield ['ready', 'cannot be greater than active'];
  if (isFinished(status)) {
    if (active > 0) yield ['active', 'must be 0 for a finished job'];
    if (terminating > 0) yield ['terminating', 'must be 0 for a finished job'];
    if (uncounted?.succeeded || uncounted?.failed) yield ['uncountedTerminatedPods', 'must be empty for a finished job'];
  }
  if (status.completedIndexes && spec.completionMode !== 'Indexed') yield ['completedIndexes', 'needs completionMode Indexed'];
  if (status.failedIndexes !== undefined && spec.backoffLimitPerIndex === undefined)
    yield ['failedIndexes', 'needs backoffLimitPerIndex'];
  if (spec.completions === undefined) return;
  const completed = parseIndexes(status.completedIndexes ?? '', spec.completions);
  const failed = parseIndexes(status.failedIndexes ?? '', spec.completions);
  if (!completed) yield ['completedIndexes', INDEXES_FORM];
  if (!failed && spec.backoffLimitPerIndex !== undefined) yield ['failedIndexes', INDEXES_FORM];
  if (completed && failed && overlap(completed, failed))
    yield ['failedIndexes', 'cannot have an index that is in completedIndexes'];
}

/** A flaw that the stored status has too, as after a change to the spec, does not block a write that leaves it alone. */
function checkConsistent(job: Field<Job>, old: Job): void {
  const known = new Set([...flaws(old)].map(String));
  for (const flaw of flaws(job.value)) {
    const [name, explanation] = flaw;
    const field = job.at('status').at(name);
    if (!known.has(String(flaw)) || (name !== 'conditions' && !isEqual(field.value, old.status[name])))
      field.invalid(explanation);
  }
}

function checkHistory(status: Field<JobStatus>, { spec, status: old }: Job): void {
  const now = status.value;
  for (const type of ['Complete', 'Failed', 'FailureTarget', 'SuccessCriteriaMet'])
    if (has(old, type) && !has(now, type)) status.at('conditions').invalid(`${type} stays True once it is`);
  if (has(old, 'Complete') && !has(old, 'SuccessCriteriaMet') && has(now, 'SuccessCriteriaMet'))
    status.at('conditions').invalid('SuccessCriteriaMet cannot come after Complete');
  if ((now.failed ?? 0) < (old.failed ?? 0)) status.at('failed').invalid('cannot decrease');
  const canScaleDown = spec.completionMode === 'Indexed' && spec.completions === spec.parallelism;
  if ((now.succeeded ?? 0) < (old.succeeded ?? 0) && !canScaleDown) status.at('succeeded').invalid('cannot decrease');
  if (old.completionTime && now.completionTime && now.completionTime !== old.completionTime)
    status.at('completionTime').invalid(IMMUTABLE);
  if (old.startTime && now.startTime !== old.startTime && !spec.suspend)
    status.at('startTime').required('can only change while the job is suspended');
}

export function checkJobStatus(job: Field<Job>, old: Job): void {
  const status = job.at('status');
  const { startTime, completionTime } = status.value;
  counts(status);
  if (!job.scope.features.has('JobManagedBy')) return;
  checkConsistent(job, old);
  checkHistory(status, old);
  if (has(status.value, 'Complete') && !completionTime) status.at('completionTime').required('a complete job must have it');
  const neverHadToStart = old.spec.suspend && old.spec.completions === 0;
  if (isFinished(status.value) && !startTime && !neverHadToStart) status.at('startTime').required('a finished job must have it');
}
