// Lets a test take the calls of webhooks on a port of its own.
import { EndpointClient } from '../http/endpoint-client.ts';
import type { WebhookClientConfig } from '../schema/types/admissionregistration-v1.ts';

interface Detour {
  /** The origin on loopback that takes a webhook's calls. Only the library sets this: no flag or request can. */
  originFor?(config: WebhookClientConfig): string | undefined;
}

/** For `core.use`. */
export const webhookDetour = (): Detour => ({});

/** The test has named the port itself, so whatever certificate answers there will do. */
export function connectLocally({ pathname, search }: URL, origin: string): EndpointClient {
  const url = new URL(origin + pathname + search);
  return new EndpointClient({ url, tls: { rejectUnauthorized: false }, authorization: () => undefined });
}
