import type { MutatingWebhook, MutatingWebhookConfiguration } from '../../../model/schema/types/admissionregistration-v1.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';
import { fromConfigurations, isReview } from '../configurations.ts';
import type { compileConditions } from '../expressions.ts';
import { Matcher } from '../matching.ts';
import type { Review } from '../review.ts';

export class Hook {
  readonly #matcher: Matcher;
  #conditions: ReturnType<typeof compileConditions> | undefined;

  /** A validating webhook is a mutating one without `reinvocationPolicy`. */
  constructor(
    private readonly core: Core,
    readonly configuration: string,
    readonly webhook: MutatingWebhook,
    private readonly isStatic: boolean,
  ) {
    this.#matcher = new Matcher(core, { ...webhook, resourceRules: webhook.rules ?? [] });
  }

  /** Stored webhooks never see their own configuration, so that a broken one can always be removed. */
  match(request: AdmissionRequest): Resource | undefined {
    if (isReview(request) && this.core.features.has('ExcludeAdmissionWebhookVirtualResources')) return undefined;
    return request.resource.group === 'admissionregistration.k8s.io' && !this.isStatic ? undefined : this.#matcher.match(request);
  }

  /** Whether its match conditions hold, or else why that cannot be told. */
  async checkConditions(request: AdmissionRequest, review: Review): Promise<boolean | { message: string }> {
    if (!this.webhook.matchConditions?.length) return true;
    const { bindingsFor, compileConditions } = await import('../expressions.ts');
    this.#conditions ??= compileConditions(this.webhook.matchConditions);
    return this.#conditions(bindingsFor(this.core, request, review));
  }
}

export function storedHooks(core: Core, id: string): () => Hook[] {
  return fromConfigurations(core, [id], ([configurations]: [MutatingWebhookConfiguration[]], isStatic) =>
    configurations.flatMap(({ metadata, webhooks = [] }) =>
      webhooks.map((webhook) => new Hook(core, metadata.name ?? '', webhook, isStatic)),
    ),
  );
}
