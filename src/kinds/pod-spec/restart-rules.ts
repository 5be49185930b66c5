// When one container is started again, where it does not follow its pod's restartPolicy.
import type {
  Container,
  ContainerRestartRule,
  ContainerRestartRuleOnExitCodes,
  PodSpec,
} from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { byFeature, each, fields, oneOf, orZero, required } from '../../model/validation/rules.ts';
import { isSidecar } from './container-lists.ts';

/** The real server says "Too long" of these lists, not "Too many". */
const atMost =
  (max: number): Rule<readonly unknown[]> =>
  (list) => {
    if (list.value.length > max) list.report('FieldValueTooLong', `may not have more than ${max} items`);
  };

const policy = oneOf('Always', 'Never', 'OnFailure');

const rule = fields<ContainerRestartRule>({
  action: orZero(
    '',
    byFeature('RestartAllContainersOnContainerExits', oneOf('Restart', 'RestartAllContainers'), oneOf('Restart')),
  ),
  exitCodes: required(
    fields<ContainerRestartRuleOnExitCodes>({ operator: orZero('', oneOf('In', 'NotIn')), values: atMost(255) }),
  ),
});

export const restartControl: Rule<Container> = (container) => {
  const { restartPolicy, restartPolicyRules } = container.value;
  if (restartPolicy === undefined && !restartPolicyRules) return;
  container.at('restartPolicy').check(restartPolicy === undefined ? required() : policy);
  container.at('restartPolicyRules').check(atMost(20), each(rule));
};

/** Whether the kubelet starts a container again after it has ended with this code. */
export function restartsAfter(exitCode: number, container: Container | undefined, spec: PodSpec): boolean {
  if (container && isSidecar(container)) return true;
  const isRuled = container?.restartPolicyRules?.some(
    ({ exitCodes }) => exitCodes && (exitCodes.values ?? []).includes(exitCode) === (exitCodes.operator === 'In'),
  );
  const inForce = container?.restartPolicy ?? spec.restartPolicy;
  return isRuled || inForce === 'Always' || (inForce === 'OnFailure' && exitCode !== 0);
}
