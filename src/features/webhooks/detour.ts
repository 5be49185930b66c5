// Lets a test take the calls of webhooks on a port of its own.
import type { WebhookClientConfig } from '../../model/schema/types/admissionregistration-v1.ts';

interface Detour {
  /** The origin on loopback that takes a webhook's calls. Only the library sets this: no flag or request can. */
  originFor?(config: WebhookClientConfig): string | undefined;
}

/** For `core.use`. */
export const webhookDetour = (): Detour => ({});
