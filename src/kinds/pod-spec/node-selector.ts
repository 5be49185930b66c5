// Selectors of nodes, as pods, volumes and devices have them.
import { NEEDS_VALUES, NOT_AN_OPERATOR, TAKES_NO_VALUES } from '../../base/phrases/fields.ts';
import type { NodeSelector, NodeSelectorRequirement, NodeSelectorTerm } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsSubdomain, labelValue, qualifiedName } from '../../model/validation/names.ts';
import { each, fields, required } from '../../model/validation/rules.ts';

const valuesSuitOperator: Rule<NodeSelectorRequirement> = (requirement) => {
  const { operator } = requirement.value;
  const values = requirement.at('values');
  const count = values.value?.length ?? 0;
  if (operator === 'In' || operator === 'NotIn') {
    if (count === 0) values.required(NEEDS_VALUES);
  } else if (operator === 'Exists' || operator === 'DoesNotExist') {
    if (count > 0) values.forbidden(TAKES_NO_VALUES);
  } else if (operator === 'Gt' || operator === 'Lt') {
    if (count !== 1) values.required(`the operator ${operator} needs exactly one value`);
  } else {
    requirement.at('operator').invalid(`${NOT_AN_OPERATOR}: use In, NotIn, Exists, DoesNotExist, Gt or Lt`);
  }
};

const fieldRequirement: Rule<NodeSelectorRequirement> = (requirement) => {
  const { key, operator, values } = requirement.value;
  if (operator !== 'In' && operator !== 'NotIn') requirement.at('operator').invalid(`${NOT_AN_OPERATOR}: use In or NotIn`);
  else if (values?.length !== 1) requirement.at('values').required('a field is matched against exactly one value');
  if (key === 'metadata.name') requirement.at('values').check(each(dnsSubdomain));
  else requirement.at('key').invalid('must be metadata.name');
};

function termWith(...valueRules: Rule<string>[]): Rule<NodeSelectorTerm> {
  const expression = fields<NodeSelectorRequirement>({ key: qualifiedName, values: each(...valueRules) }, valuesSuitOperator);
  return fields<NodeSelectorTerm>({ matchExpressions: each(expression), matchFields: each(fieldRequirement) });
}

const nodeSelectorTerm: Rule<NodeSelectorTerm> = termWith(labelValue);

/** Takes values that no label can have, which a mere preference may. */
export const lenientNodeSelectorTerm: Rule<NodeSelectorTerm> = termWith();

export const nodeSelector: Rule<NodeSelector> = fields<NodeSelector>({ nodeSelectorTerms: required(each(nodeSelectorTerm)) });
