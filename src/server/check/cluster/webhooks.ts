// Counts the objects that each admission webhook would have been asked about. None is ever called.
import { reviewOf } from '../../../features/admission/review.ts';
import { storedHooks } from '../../../features/admission/webhook/hooks.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import type { Manifest } from '../input/manifests.ts';

export const WEBHOOK_CONFIGURATIONS = ['mutating', 'validating'].map(
  (sort) => `${sort}webhookconfigurations.admissionregistration.k8s.io`,
);

class WebhookTally {
  readonly #hooks: (readonly [id: string, hooks: ReturnType<typeof storedHooks>])[];
  readonly #asked = new Map<string, Set<Manifest>>();

  constructor(core: Core) {
    this.#hooks = WEBHOOK_CONFIGURATIONS.filter((id) => core.catalog.byId(id)).map((id) => [id, storedHooks(core, id)]);
  }

  async note(request: AdmissionRequest, manifest: Manifest): Promise<void> {
    for (const [id, hooks] of this.#hooks) {
      for (const hook of hooks()) {
        const version = hook.match(request);
        if (!version || (await hook.checkConditions(request, await reviewOf(request, version))) === false) continue;
        const key = `${id}/${hook.configuration}/${hook.webhook.name}`;
        this.#asked.set(key, (this.#asked.get(key) ?? new Set<Manifest>()).add(manifest));
      }
    }
  }

  countFor(id: string, configuration: string, webhook: string): number {
    return this.#asked.get(`${id}/${configuration}/${webhook}`)?.size ?? 0;
  }
}

export const webhookTally = (core: Core): WebhookTally => new WebhookTally(core);
