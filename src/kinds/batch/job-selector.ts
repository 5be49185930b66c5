// A Job finds its pods by its own uid, unless `manualSelector` says that its author chose the labels.
import { NOT_GENERATED } from '../../base/phrases/fields.ts';
import type { Job } from '../../model/schema/types/batch-v1.ts';
import { selects } from '../../model/selectors.ts';
import type { Field } from '../../model/validation/field.ts';
import { labelSelector } from '../../model/validation/labels.ts';
import { isLabelValue } from '../../model/validation/names.ts';
import { required } from '../../model/validation/rules.ts';
import { isWellFormed, selectsOwnPods } from '../pod-spec/workload.ts';

const UID_LABEL = 'batch.kubernetes.io/controller-uid';
const NAME_LABEL = 'batch.kubernetes.io/job-name';

function generatedLabels({ metadata: { name = '', uid = '' } }: Job): Record<string, string> {
  return { [UID_LABEL]: uid, [NAME_LABEL]: name, 'controller-uid': uid, 'job-name': name };
}

export function generateSelector(job: Job): void {
  const { metadata } = job.spec.template;
  // In place: a Job without labels of its own shares this map, and so gets them too.
  metadata.labels = Object.assign(metadata.labels ?? {}, { ...generatedLabels(job), ...metadata.labels });
  // A name that no label can hold is reported at the template alone.
  if (isLabelValue(job.metadata.name ?? '')) job.metadata.labels ??= metadata.labels;
  job.spec.selector = {
    ...job.spec.selector,
    matchLabels: { [UID_LABEL]: job.metadata.uid ?? '', ...job.spec.selector?.matchLabels },
  };
}

export function checkGeneratedSelector(job: Field<Job>, old: Job | undefined): void {
  const spec = job.at('spec');
  if (!spec.value.selector) return;
  const expected = generatedLabels(job.value);
  // A Job from before 1.27 has only the labels without a prefix.
  if (old && [UID_LABEL, NAME_LABEL].some((key) => old.spec.template.metadata.labels?.[key] === undefined))
    for (const key of [UID_LABEL, NAME_LABEL]) delete expected[key];
  const labels = spec.at('template').at('metadata').at('labels');
  for (const [key, value] of Object.entries(expected)) {
    const label = labels.index(key, labels.value?.[key]);
    if (label.value === undefined) label.required(`must be '${value}'`);
    else if (label.value !== value) label.invalid(`must be '${value}'`);
  }
  if (isWellFormed(spec.at('selector')) && !selects(spec.value.selector, expected))
    spec.at('selector').invalid(`${NOT_GENERATED}: leave it out, or set manualSelector`);
}

export function checkSelector(job: Field<Job>): void {
  const spec = job.at('spec');
  spec.at('selector').check(required(labelSelector));
  if (isWellFormed(spec.at('selector'))) selectsOwnPods(spec);
}
