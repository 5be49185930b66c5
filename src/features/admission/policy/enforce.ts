import { metrics } from '../../../base/metrics.ts';
import { nextTurn, shouldYield } from '../../../base/runtime/scheduler.ts';
import type { Bindings } from '../../../model/cel/index.ts';
import type {
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';
import { bindingsFor } from '../expressions.ts';
import { reviewOf } from '../review.ts';
import type { Admit } from '../when-configured.ts';
import { type BoundPolicy, boundPolicies, namespaceOf } from './bound.ts';
import { Judge } from './judge.ts';
import { PolicyError } from './parameters.ts';
import { BINDINGS, POLICIES } from './resources.ts';
import { type Pair, Ruling } from './ruling.ts';

const SECONDS = [0.0000005, 0.001, 0.01, 0.1, 1];
const LABELS = ['enforcement_action', 'error_type', 'policy', 'policy_binding'];

const judges = new WeakMap<ValidatingAdmissionPolicy, Judge>();

function judgeOf(policy: ValidatingAdmissionPolicy): Judge {
  const judge = judges.get(policy) ?? new Judge(policy.spec);
  judges.set(policy, judge);
  return judge;
}

export function enforcePolicies(core: Core): Admit {
  const bound = boundPolicies<ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding>(core, POLICIES, BINDINGS);
  const checks = core
    .use(metrics)
    .counter('apiserver_validating_admission_policy_check_total', 'Validations that did not pass.', LABELS);
  const durations = core
    .use(metrics)
    .histogram('apiserver_validating_admission_policy_check_duration_seconds', 'How long they took.', LABELS, SECONDS);

  async function apply(
    pair: BoundPolicy<Pair['policy'], Pair['binding']>,
    request: AdmissionRequest,
    bindings: Bindings,
    ruling: Ruling,
  ): Promise<void> {
    for (const params of await pair.parameters(request)) {
      if (shouldYield()) await nextTurn(request.caller);
      const startedAt = performance.now();
      for (const { action, isError } of ruling.add(pair, await judgeOf(pair.policy).judge({ ...bindings, params }))) {
        const labels = [
          action.toLowerCase(),
          isError ? 'invalid_error' : 'no_error',
          pair.policy.metadata.name ?? '',
          pair.binding.metadata.name ?? '',
        ];
        checks.with(...labels).add();
        durations.with(...labels).observe((performance.now() - startedAt) / 1000);
      }
    }
  }

  async function applyAll(request: AdmissionRequest): Promise<void> {
    const ruling = new Ruling(request);
    const namespaceObject = namespaceOf(core, request);
    const byVersion = new Map<Resource, Bindings>();
    for (const pair of bound()) {
      const version = pair.match(request);
      if (!version) continue;
      try {
        if (version instanceof Error) throw new PolicyError(version.message);
        const bindings = byVersion.get(version) ?? {
          ...bindingsFor(core, request, await reviewOf(request, version)),
          namespaceObject,
        };
        byVersion.set(version, bindings);
        await apply(pair, request, bindings, ruling);
      } catch (error) {
        if (!(error instanceof PolicyError)) throw error;
        ruling.addError(pair, `failed to configure binding: ${error.message}`);
      }
    }
    ruling.conclude();
  }

  return (request) => (bound().some((pair) => pair.match(request)) ? applyAll(request) : undefined);
}
