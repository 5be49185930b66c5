// Applies every bound policy that matches a request.
import { ApiError } from '../../../base/errors.ts';
import type { JsonObject } from '../../../base/json.ts';
import { metrics } from '../../../base/metrics.ts';
import { nextTurn, shouldYield } from '../../../base/runtime/scheduler.ts';
import type { Bindings } from '../../../model/cel/index.ts';
import type {
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import type { Namespace } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';
import { bindingsFor } from '../expressions.ts';
import { Matcher } from '../matching.ts';
import { reviewOf } from '../review.ts';
import type { Admit } from '../when-configured.ts';
import { Judge } from './judge.ts';
import { findParameters, PolicyError, resourceOfKind, unservedKind } from './parameters.ts';
import { BINDINGS, POLICIES } from './resources.ts';
import { type Pair, Ruling } from './ruling.ts';

/** A policy must not be able to lock out sign-in, authorization, or its own repair. */
const EXEMPT_GROUPS = ['authentication.k8s.io', 'authorization.k8s.io'];
const EXEMPT_RESOURCES = [POLICIES, BINDINGS];
const SECONDS = [0.0000005, 0.001, 0.01, 0.1, 1];
const LABELS = ['enforcement_action', 'error_type', 'policy', 'policy_binding'];

const judges = new WeakMap<ValidatingAdmissionPolicy, Judge>();

interface BoundPolicy extends Pair {
  readonly policyMatcher: Matcher;
  readonly bindingMatcher: Matcher;
}

function judgeOf(policy: ValidatingAdmissionPolicy): Judge {
  const judge = judges.get(policy) ?? new Judge(policy.spec);
  judges.set(policy, judge);
  return judge;
}

function boundPolicies(core: Core): () => BoundPolicy[] {
  const policies = core.objects.view<ValidatingAdmissionPolicy>(POLICIES);
  const bindings = core.objects.view<ValidatingAdmissionPolicyBinding>(BINDINGS);
  function pair(binding: ValidatingAdmissionPolicyBinding): BoundPolicy[] {
    const policy = policies.get('', binding.spec.policyName ?? '');
    if (!policy) return [];
    const policyMatcher = new Matcher(core, { resourceRules: [], ...policy.spec.matchConstraints });
    return [{ policy, binding, policyMatcher, bindingMatcher: new Matcher(core, binding.spec.matchResources ?? {}) }];
  }
  let bound: BoundPolicy[] | undefined;
  for (const view of [policies, bindings]) {
    view.onChange(() => {
      bound = undefined;
    });
  }
  return () => {
    bound ??= bindings.list().flatMap(pair);
    return bound;
  };
}

/** The version in which the pair wants the request, or the error that keeps it from telling. */
function match(
  core: Core,
  { policy, policyMatcher, bindingMatcher }: BoundPolicy,
  request: AdmissionRequest,
): Resource | Error | undefined {
  try {
    const version = policyMatcher.match(request);
    // This holds for all that the policy matches, whatever its bindings select.
    const { paramKind } = policy.spec;
    if (version && paramKind && !resourceOfKind(core, paramKind)) return unservedKind(paramKind);
    return version && bindingMatcher.match(request) && version;
  } catch (error) {
    if (error instanceof ApiError) return error;
    throw error;
  }
}

export function enforcePolicies(core: Core): Admit {
  const bound = boundPolicies(core);
  const namespaces = core.objects.view<Namespace>('namespaces');
  const checks = core
    .use(metrics)
    .counter('apiserver_validating_admission_policy_check_total', 'Validations that did not pass.', LABELS);
  const durations = core
    .use(metrics)
    .histogram('apiserver_validating_admission_policy_check_duration_seconds', 'How long they took.', LABELS, SECONDS);

  async function parametersOf({ policy, binding }: Pair, request: AdmissionRequest): Promise<(JsonObject | null)[]> {
    const { paramKind } = policy.spec;
    if (!paramKind) return [null];
    const resource = resourceOfKind(core, paramKind);
    if (!resource) throw unservedKind(paramKind);
    return binding.spec.paramRef ? findParameters(core, resource, binding.spec.paramRef, request) : [null];
  }

  async function apply(pair: Pair, request: AdmissionRequest, bindings: Bindings, ruling: Ruling): Promise<void> {
    for (const params of await parametersOf(pair, request)) {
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
    const namespaceObject = request.resource.id === 'namespaces' ? undefined : namespaces.get('', request.namespace);
    const byVersion = new Map<Resource, Bindings>();
    for (const pair of bound()) {
      const version = match(core, pair, request);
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

  return (request) => {
    const { group, id } = request.resource;
    if (EXEMPT_GROUPS.includes(group) || EXEMPT_RESOURCES.includes(id)) return undefined;
    return bound().some((pair) => match(core, pair, request)) ? applyAll(request) : undefined;
  };
}
