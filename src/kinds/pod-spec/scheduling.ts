// Tolerations, scheduling gates, and how pods spread over a topology.
import type { PodSchedulingGate, Toleration, TopologySpreadConstraint } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { labelSelector } from '../../model/validation/labels.ts';
import { labelValue, qualifiedName } from '../../model/validation/names.ts';
import { all, atLeast, each, fields, oneOf, required, unique } from '../../model/validation/rules.ts';
import { labelKeys } from './label-keys.ts';

export const taintEffect: Rule<string> = oneOf('NoSchedule', 'PreferNoSchedule', 'NoExecute');
export const preemptionPolicy: Rule<string> = (field) =>
  field.value === '' ? field.required() : oneOf('PreemptLowerPriority', 'Never')(field);

/** The real server reports all of these at `operator`, even a bad value. */
const operatorSuitsToleration: Rule<Toleration> = (toleration) => {
  const { key, operator = 'Equal', value = '' } = toleration.value;
  const field = toleration.child('operator', operator);
  if (!key && operator !== 'Exists') field.invalid('must be Exists when the key is empty, which tolerates every taint');
  if (operator === 'Equal') labelValue(field.with(value));
  else if (operator !== 'Exists') field.notSupported(['Equal', 'Exists']);
  else if (value) field.invalid('Exists takes no value');
};

const onlyEvictionWaits: Rule<Toleration> = (toleration) => {
  const { tolerationSeconds, effect = '' } = toleration.value;
  if (tolerationSeconds !== undefined && effect !== 'NoExecute')
    toleration.child('effect', effect).invalid('must be NoExecute when tolerationSeconds is set');
};

export const tolerations: Rule<readonly Toleration[]> = each(
  fields<Toleration>({ key: qualifiedName, effect: taintEffect }, operatorSuitsToleration, onlyEvictionWaits),
);

export const schedulingGates: Rule<readonly PodSchedulingGate[]> = (gates) =>
  gates.with(gates.value.map(({ name }) => name)).check(each(qualifiedName), unique);

const inclusionPolicy = oneOf('Honor', 'Ignore');

const spreadConstraint = fields<TopologySpreadConstraint>(
  {
    maxSkew: atLeast(1),
    topologyKey: required(),
    whenUnsatisfiable: oneOf('DoNotSchedule', 'ScheduleAnyway'),
    minDomains: atLeast(1),
    nodeAffinityPolicy: inclusionPolicy,
    nodeTaintsPolicy: inclusionPolicy,
    labelSelector,
  },
  labelKeys,
  (constraint) => {
    if (constraint.value.minDomains !== undefined && constraint.value.whenUnsatisfiable !== 'DoNotSchedule')
      constraint.at('minDomains').invalid('can only be set when whenUnsatisfiable is DoNotSchedule');
  },
);

/** Of two that are alike, the earlier is reported. */
const distinctConstraints: Rule<readonly TopologySpreadConstraint[]> = (list) => {
  const later = new Set<string>();
  for (const constraint of list.items().reverse()) {
    const pair = `{${constraint.value.topologyKey}, ${constraint.value.whenUnsatisfiable}}`;
    if (later.has(pair)) constraint.child('{topologyKey, whenUnsatisfiable}', pair).duplicate();
    later.add(pair);
  }
};

export const topologySpreadConstraints: Rule<readonly TopologySpreadConstraint[]> = all(
  each(spreadConstraint),
  distinctConstraints,
);
