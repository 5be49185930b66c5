// Checks the labels of a namespace, and warns of the pods that a stricter level would not have admitted.
import { invalid } from '../../../../base/errors.ts';
import { isEqual } from '../../../../base/json.ts';
import { nextTurn, shouldYield } from '../../../../base/runtime/scheduler.ts';
import type { Namespace, Pod } from '../../../../model/schema/types/core-v1.ts';
import type { AdmissionRequest } from '../../../../rest/admission.ts';
import type { Core } from '../../../../rest/core.ts';
import { written } from '../../requests.ts';
import { violationsOf } from './controls.ts';
import { type Policy, type Settings, type Standard, strictnessOf } from './policy.ts';

const MAX_PODS_CHECKED = 3000;

async function warnOfPods(core: Core, settings: Settings, { name, caller }: AdmissionRequest, standard: Standard): Promise<void> {
  const pods = core.objects.view<Pod>('pods').entries(name);
  const byReasons = new Map<string, { first: string; count: number }>();
  for (const entry of pods.slice(0, MAX_PODS_CHECKED)) {
    if (shouldYield()) await nextTurn(caller);
    const pod = entry.read();
    if (settings.isExempt('runtimeClasses', pod.spec.runtimeClassName)) continue;
    const reasons = violationsOf(pod, standard)
      .map((violation) => violation.name)
      .join(', ');
    const { first = entry.name, count = 0 } = byReasons.get(reasons) ?? {};
    if (reasons) byReasons.set(reasons, { first, count: count + 1 });
  }
  if (pods.length > MAX_PODS_CHECKED)
    caller.warn(`only the first ${MAX_PODS_CHECKED} of ${pods.length} pods were checked against the new level`);
  if (byReasons.size > 0)
    caller.warn(`existing pods in namespace "${name}" violate the new PodSecurity enforce level "${standard.title}"`);
  for (const [reasons, { first, count }] of byReasons) {
    caller.warn(`${first}${count > 1 ? ` (and ${count - 1} other pod${count > 2 ? 's' : ''})` : ''}: ${reasons}`);
  }
}

function isTightened({ enforce }: Policy, { enforce: before }: Policy): boolean {
  return enforce.level !== 'privileged' && (enforce.version !== before.version || strictnessOf(enforce) > strictnessOf(before));
}

export function checkNamespace(core: Core, settings: Settings, request: AdmissionRequest): Promise<void> | undefined {
  const namespace = written<Namespace>(request);
  if (!namespace) return undefined;
  const policy = settings.policyOf(namespace.metadata.labels);
  const before = request.old && settings.policyOf(request.old.metadata.labels);
  if (policy.problems.length > 0 && !isEqual(policy.problems, before?.problems)) {
    throw invalid({ group: '', kind: 'Namespace' }, request.name, policy.problems);
  }
  if (before && !isTightened(policy, before)) return undefined;
  if (!settings.isExempt('namespaces', request.name)) return before && warnOfPods(core, settings, request, policy.enforce);

  const asksForAny = [policy.enforce, policy.audit, policy.warn].some((standard) => strictnessOf(standard) > 0);
  if (asksForAny && !isEqual(policy, settings.policyOf(undefined))) {
    request.caller.warn(`namespace "${request.name}" is exempt from Pod Security, so its labels have no effect`);
  }
  return undefined;
}
