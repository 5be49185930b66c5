import { compareText } from '../../base/json.ts';
import type { LabelSelectorRequirement } from '../../model/schema/types/meta-v1.ts';
import { parseFieldSelector, parseLabelSelector } from '../../model/selectors.ts';
import type { Selectors } from './attributes.ts';

const SET_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];

function fieldRequirements(text: string): LabelSelectorRequirement[] {
  return parseFieldSelector(text)
    .toSorted((a, b) => compareText(a.field, b.field))
    .map(({ field, value, isEqual }) => ({
      key: field,
      operator: isEqual ? 'In' : 'NotIn',
      values: [value],
    }));
}

function labelRequirements(text: string): LabelSelectorRequirement[] {
  return parseLabelSelector(text)
    .filter(({ operator }) => SET_OPERATORS.includes(operator))
    .map(({ key, operator, values }) => ({ key, operator, ...(values.size > 0 && { values: [...values] }) }));
}

function parseOrOmit(
  text: string | null | undefined,
  parse: (text: string) => LabelSelectorRequirement[],
): LabelSelectorRequirement[] | undefined {
  try {
    return text ? parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/** What cannot be parsed or expressed is left out. That is safe, as the access that is asked for only gets wider. */
export function parseSelectors(fields: string | null | undefined, labels: string | null | undefined): Selectors {
  return { fieldSelector: parseOrOmit(fields, fieldRequirements), labelSelector: parseOrOmit(labels, labelRequirements) };
}
