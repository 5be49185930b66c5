import { choice, duration, integer, list, pairs, path, refused, text, toggle, withoutEffect } from '../flag.ts';

const NO_PEER_PROXY = 'requests are never passed to a server of another release';
const NO_COORDINATED_ELECTION = 'coordinated leader election is off';
const NO_CLOUD = 'no cloud provider is built in; run a cloud-controller-manager';
const EXACT_RELEASE = 'an emulated release serves only its own API versions';

export const cluster = {
  'service-cluster-ip-range': text(
    '10.0.0.0/24',
    "The CIDR of Services' cluster IPs, or an IPv4 and an IPv6 one with a comma between.",
  ),
  'service-node-port-range': text('30000-32767', "The ports for Services' node ports, as first-last."),
  'kubernetes-service-node-port': integer(0, 'Makes the kubernetes Service a NodePort one, on this port.', 65_535),
  'endpoint-reconciler-type': choice(
    'lease',
    ['lease', 'master-count', 'none'],
    'How the Endpoints of the kubernetes Service are kept.',
  ),
  'emulated-version': list(
    [],
    'The Kubernetes release to behave as, from 1.28 to 1.37: 1.34 or kube=1.34. Without it, that of the stored cluster, or 1.36 for a new one.',
  ),
  'min-compatibility-version': list(
    [],
    'The release that new CEL expressions must work in: the one before the emulated release, which is the default, or that release itself.',
  ),
  'feature-gates': pairs('Features to turn on or off, as Name=true. A setting that cannot be honoured is refused by name.'),
  'runtime-config': pairs(
    'API versions or resources to turn on or off, as batch/v1=false or api/beta=true. One that cannot be served is refused by name.',
  ),
  'enable-garbage-collector': toggle(true, 'Add the finalizers of foreground and orphan deletion.'),
  'emulation-forward-compatible': refused(
    toggle(false, 'Also serve API versions newer than the emulated release.'),
    EXACT_RELEASE,
  ),
  'runtime-config-emulation-forward-compatible': refused(
    toggle(false, 'Let --runtime-config name API versions newer than the emulated release.'),
    EXACT_RELEASE,
  ),
  'apiserver-count': withoutEffect(integer(1, 'How many API servers run.'), 'servers find each other through their leases'),
  'coordinated-leadership-lease-duration': withoutEffect(
    duration('15s', "The length of the election coordinator's lease."),
    NO_COORDINATED_ELECTION,
  ),
  'coordinated-leadership-renew-deadline': withoutEffect(
    duration('10s', 'How long the coordinator tries to renew.'),
    NO_COORDINATED_ELECTION,
  ),
  'coordinated-leadership-retry-period': withoutEffect(
    duration('2s', "The pause between the coordinator's tries."),
    NO_COORDINATED_ELECTION,
  ),
  'peer-ca-file': refused(path("The CAs of other API servers' certificates."), NO_PEER_PROXY),
  'peer-advertise-ip': refused(text('', 'The address at which other API servers reach this one.'), NO_PEER_PROXY),
  'peer-advertise-port': refused(text('', 'The port at which other API servers reach this one.'), NO_PEER_PROXY),
  'cloud-provider': withoutEffect(choice('', ['external'], 'The cloud provider.'), NO_CLOUD),
  'cloud-config': refused(path("The cloud provider's configuration."), NO_CLOUD),
  'cloud-provider-gce-l7lb-src-cidrs': withoutEffect(list([], "The addresses of Google's load balancers."), NO_CLOUD),
  'kubelet-port': refused(integer(10_250, 'The port of kubelets.'), "each Node's status gives its kubelet's port"),
  'kubelet-read-only-port': withoutEffect(integer(10_255, 'The read-only port of kubelets.'), 'that port is never used'),
};
