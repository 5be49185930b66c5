// Pairs each binding with its policy, and tells which pairs a request concerns. Validating and mutating policies share this.
import { ApiError } from '../../../base/errors.ts';
import type { JsonObject } from '../../../base/json.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { MatchResources, ParamKind, ParamRef } from '../../../model/schema/types/admissionregistration-v1.ts';
import type { Namespace } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';
import { fromConfigurations, isReview } from '../configurations.ts';
import { Matcher } from '../matching.ts';
import { findParameters, resourceOfKind, unservedKind } from './parameters.ts';
import { BINDINGS, MUTATING_BINDINGS, MUTATING_POLICIES, POLICIES } from './resources.ts';

/** A stored policy must not be able to lock out its own repair. */
const EXEMPT_RESOURCES = [POLICIES, BINDINGS, MUTATING_POLICIES, MUTATING_BINDINGS];

export type AnyPolicy = ApiObject & { spec: { paramKind?: ParamKind; matchConstraints?: MatchResources } };
export type AnyBinding = ApiObject & { spec: { policyName?: string; paramRef?: ParamRef; matchResources?: MatchResources } };

export class BoundPolicy<Policy extends AnyPolicy, Binding extends AnyBinding> {
  readonly #policyMatcher: Matcher;
  readonly #bindingMatcher: Matcher;

  constructor(
    private readonly core: Core,
    readonly policy: Policy,
    readonly binding: Binding,
    private readonly isStatic: boolean,
  ) {
    this.#policyMatcher = new Matcher(core, { resourceRules: [], ...policy.spec.matchConstraints });
    this.#bindingMatcher = new Matcher(core, binding.spec.matchResources ?? {});
  }

  /** The version in which the pair wants the request, or the error that keeps it from telling. */
  match(request: AdmissionRequest): Resource | Error | undefined {
    if (isReview(request) || (!this.isStatic && EXEMPT_RESOURCES.includes(request.resource.id))) return undefined;
    try {
      const version = this.#policyMatcher.match(request);
      // This holds for all that the policy matches, whatever its bindings select.
      const { paramKind } = this.policy.spec;
      if (version && paramKind && !resourceOfKind(this.core, paramKind)) return unservedKind(paramKind);
      return version && this.#bindingMatcher.match(request) && version;
    } catch (error) {
      if (error instanceof ApiError) return error;
      throw error;
    }
  }

  /** The policy runs once with each of these. Throws a PolicyError. */
  async parameters(request: AdmissionRequest): Promise<(JsonObject | null)[]> {
    const [{ paramKind }, { paramRef }] = [this.policy.spec, this.binding.spec];
    if (!paramKind) return [null];
    const resource = resourceOfKind(this.core, paramKind);
    if (!resource) throw unservedKind(paramKind);
    return paramRef ? findParameters(this.core, resource, paramRef, request) : [null];
  }
}

export function boundPolicies<Policy extends AnyPolicy, Binding extends AnyBinding>(
  core: Core,
  policiesId: string,
  bindingsId: string,
): () => BoundPolicy<Policy, Binding>[] {
  return fromConfigurations(core, [policiesId, bindingsId], ([policies, bindings]: [Policy[], Binding[]], isStatic) => {
    const byName = new Map(policies.map((policy) => [policy.metadata.name, policy]));
    return bindings.flatMap((binding) => {
      const policy = byName.get(binding.spec.policyName);
      return policy ? new BoundPolicy(core, policy, binding, isStatic) : [];
    });
  });
}

/** What expressions see as `namespaceObject`. */
export const namespaceOf = ({ objects }: Core, { resource, namespace }: AdmissionRequest): Namespace | undefined =>
  resource.id === 'namespaces' ? undefined : objects.view<Namespace>('namespaces').get('', namespace);
