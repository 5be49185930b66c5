// Sends webhook calls to ports of the test. Configurations stay as written, so one snapshot serves tests with different ports.
import { webhookDetour } from '../../features/webhooks/detour.ts';
import type { Core } from '../../rest/core.ts';
import type { WebhookRoute } from './types.ts';

export function routeWebhooks(core: Core, routes: readonly WebhookRoute[]): void {
  core.use(webhookDetour).originFor = ({ service }) => {
    const route = routes.find((other) => !other.service || other.service === `${service?.namespace}/${service?.name}`);
    return route && `${route.tls ? 'https' : 'http'}://127.0.0.1:${route.port}`;
  };
}
