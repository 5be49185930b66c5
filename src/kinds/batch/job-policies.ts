// The policies by which a Job decides that a pod's failure counts, and that the whole has succeeded.
import type {
  JobSpec,
  PodFailurePolicyOnPodConditionsPattern as OnCondition,
  PodFailurePolicyOnExitCodesRequirement as OnExitCodes,
  PodFailurePolicyRule,
  SuccessPolicyRule,
} from '../../model/schema/types/batch-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { qualifiedName } from '../../model/validation/names.ts';
import { all, between, each, fields, maxItems, oneOf, required, satisfies, unique } from '../../model/validation/rules.ts';
import { startedContainers } from '../pod-spec/container-lists.ts';
import { countIndexes, INDEXES_FORM, parseIndexes } from './indexes.ts';

const MAX_RULES = 20;
const MAX_INDEXES_BYTES = 64 * 1024;

const isRising = (codes: readonly number[]): boolean => codes.every((code, position) => code >= (codes[position - 1] ?? code));

const onExitCodes = fields<OnExitCodes>({ operator: required(oneOf('In', 'NotIn')) }, (requirement) => {
  const codes = requirement.child('values', requirement.value.values ?? []);
  if (codes.value.length === 0) codes.invalid('must have at least one exit code');
  codes.check(maxItems(255), unique, satisfies(isRising, 'must be in rising order'));
  for (const code of codes.items())
    if (code.value === 0 && requirement.value.operator === 'In') code.invalid('0 is no failure, so In cannot have it');
});

const failureRule = fields<PodFailurePolicyRule>(
  {
    action: required(oneOf('Count', 'FailIndex', 'FailJob', 'Ignore')),
    onExitCodes,
    onPodConditions: all(
      maxItems(20),
      each(fields<OnCondition>({ type: qualifiedName, status: required(oneOf('False', 'True', 'Unknown')) })),
    ),
  },
  (rule) => {
    if (!rule.value.onExitCodes === !rule.value.onPodConditions)
      rule.invalid('must have exactly one of onExitCodes and onPodConditions');
  },
);

export const podFailurePolicy: Rule<JobSpec> = (spec) => {
  if (!spec.value.podFailurePolicy) return;
  const rules = spec.at('podFailurePolicy').at('rules');
  const containers = new Set(startedContainers(spec.value.template.spec).map(({ name }) => name));
  rules.check(maxItems(MAX_RULES), each(failureRule));
  for (const rule of rules.items()) {
    const container = rule.at('onExitCodes').at('containerName');
    if (container.value !== undefined && !containers.has(container.value))
      container.invalid('must name a container or init container of the template');
    if (rule.value.action === 'FailIndex' && spec.value.backoffLimitPerIndex === undefined)
      rule.at('action').invalid('needs backoffLimitPerIndex');
  }
};

function checkSuccessRule(rule: Field<SuccessPolicyRule>, completions: number): void {
  const { succeededIndexes, succeededCount } = rule.value;
  if (succeededIndexes === undefined && succeededCount === undefined)
    rule.required('must have succeededCount or succeededIndexes');
  let mostPossible = completions;
  if (succeededIndexes !== undefined) {
    const intervals = parseIndexes(succeededIndexes, completions);
    if (succeededIndexes.length > MAX_INDEXES_BYTES) rule.at('succeededIndexes').tooLong(MAX_INDEXES_BYTES);
    if (!intervals) rule.at('succeededIndexes').invalid(INDEXES_FORM);
    mostPossible = countIndexes(intervals ?? []);
  }
  rule.at('succeededCount').check(between(0, mostPossible));
}

export const successPolicy: Rule<JobSpec> = (spec) => {
  const policy = spec.at('successPolicy');
  if (!policy.value) return;
  if (spec.value.completionMode !== 'Indexed') return policy.invalid('needs completionMode Indexed');
  policy.at('rules').check(required(maxItems(MAX_RULES)));
  for (const rule of policy.at('rules').items()) checkSuccessRule(rule, spec.value.completions ?? 0);
};
