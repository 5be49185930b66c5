// Labels, annotations and the selectors that match labels.
import { NEEDS_VALUES, NOT_AN_OPERATOR, TAKES_NO_VALUES } from '../../base/phrases/fields.ts';
import type { LabelSelector, LabelSelectorRequirement } from '../schema/types/meta-v1.ts';
import type { Rule } from './field.ts';
import { isLabelValue, isQualifiedName, labelValue, qualifiedName } from './names.ts';
import { each, fields, isBlank, orZero } from './rules.ts';

type TextMap = Readonly<Record<string, string>>;

const MAX_ANNOTATION_BYTES = 256 * 1024;

/** Bad keys and bad values are both reported at the map's own path. */
export const labels: Rule<TextMap> = (field) => {
  for (const key in field.value) {
    const value = field.value[key] ?? '';
    if (!isQualifiedName(key)) qualifiedName(field.with(key));
    if (!isLabelValue(value)) labelValue(field.with(value));
  }
};

export const annotations: Rule<TextMap> = (field) => {
  let bytes = 0;
  for (const key in field.value) {
    if (!isQualifiedName(key.toLowerCase())) qualifiedName(field.with(key));
    bytes += Buffer.byteLength(key) + Buffer.byteLength(field.value[key] ?? '');
  }
  if (bytes > MAX_ANNOTATION_BYTES) field.tooLong(MAX_ANNOTATION_BYTES);
};

const valuesSuitOperator: Rule<LabelSelectorRequirement> = (requirement) => {
  const { operator, values } = requirement.value;
  if (operator === 'In' || operator === 'NotIn') {
    if (isBlank(values)) requirement.at('values').required(NEEDS_VALUES);
  } else if (operator === 'Exists' || operator === 'DoesNotExist') {
    if (!isBlank(values)) requirement.at('values').forbidden(TAKES_NO_VALUES);
  } else {
    requirement.at('operator').invalid(`${NOT_AN_OPERATOR}: use In, NotIn, Exists or DoesNotExist`);
  }
};

const requirement = fields<LabelSelectorRequirement>(
  { key: orZero('', qualifiedName), values: each(labelValue) },
  valuesSuitOperator,
);

export const labelSelector: Rule<LabelSelector> = fields<LabelSelector>({
  matchLabels: labels,
  matchExpressions: each(requirement),
});
