import { choice, duration, list, path } from '../flag.ts';

export const authorization = {
  'authorization-mode': list(
    [],
    'The authorizers to ask, in order: Node, RBAC, ABAC, Webhook, AlwaysAllow, AlwaysDeny. By default AlwaysAllow.',
  ),
  'authorization-config': path('An AuthorizationConfiguration, in place of --authorization-mode. Reloaded when it changes.'),
  'authorization-webhook-config-file': path('A kubeconfig of the service that the Webhook mode asks.'),
  'authorization-webhook-version': choice(
    'v1beta1',
    ['v1', 'v1beta1'],
    'The version of SubjectAccessReview sent to the webhook.',
  ),
  'authorization-webhook-cache-authorized-ttl': duration('5m', "How long the webhook's approvals are remembered."),
  'authorization-webhook-cache-unauthorized-ttl': duration('30s', "How long the webhook's refusals are remembered."),
  'authorization-policy-file': path('The policies of the ABAC mode, one JSON object a line.'),
};
