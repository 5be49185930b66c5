import { duration, integer, list, path, toggle } from '../flag.ts';

export const kubelet = {
  'kubelet-client-certificate': path('The client certificate shown to kubelets.'),
  'kubelet-client-key': path('The private key of --kubelet-client-certificate.'),
  'kubelet-certificate-authority': path(
    "The CAs that kubelets' certificates are checked against. Without it they are not checked.",
  ),
  'kubelet-preferred-address-types': list(
    ['Hostname', 'InternalDNS', 'InternalIP', 'ExternalDNS', 'ExternalIP'],
    "Which of a node's addresses to reach its kubelet at, best first.",
  ),
  'kubelet-timeout': duration('5s', 'How long to wait for a connection to a kubelet.'),
  'proxy-client-cert-file': path('The client certificate shown to extension API servers. Reloaded when it changes.'),
  'proxy-client-key-file': path('The private key of --proxy-client-cert-file.'),
  'enable-aggregator-routing': toggle(
    false,
    "Reach webhooks and extension API servers at an endpoint's address, not the cluster IP.",
  ),
  'aggregator-reject-forwarding-redirect': toggle(true, 'Do not pass on a redirect from an extension API server.'),
  'max-connection-bytes-per-sec': integer(
    0,
    'Limits each direction of an exec, attach, port forward or upgraded proxy request. 0 sets no limit.',
  ),
  'egress-selector-config-file': path(
    'An EgressSelectorConfiguration: the tunnels, such as Konnectivity, that outgoing calls take.',
  ),
};
