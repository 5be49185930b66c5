// The stored webhooks, in the order in which they are called.
import { compareText } from '../../../base/json.ts';
import type { MutatingWebhook, MutatingWebhookConfiguration } from '../../../model/schema/types/admissionregistration-v1.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';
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
  ) {
    this.#matcher = new Matcher(core, { ...webhook, resourceRules: webhook.rules ?? [] });
  }

  /** Webhooks never see their own configuration, so that a broken one can always be removed. */
  match(request: AdmissionRequest): Resource | undefined {
    return request.resource.group === 'admissionregistration.k8s.io' ? undefined : this.#matcher.match(request);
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
  const view = core.objects.view<MutatingWebhookConfiguration>(id);
  return view.derive(() =>
    view
      .list()
      .toSorted((a, b) => compareText(a.metadata.name ?? '', b.metadata.name ?? ''))
      .flatMap(({ metadata, webhooks = [] }) => webhooks.map((webhook) => new Hook(core, metadata.name ?? '', webhook))),
  );
}
