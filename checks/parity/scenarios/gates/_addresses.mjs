// One way to put an address, or a range, into each kind that has one. Each gives `[path, object]` for a dry-run create.
import { pod, service, within } from '../kinds/_objects.mjs';
import { switches } from './_gates.mjs';

export const flags = switches({ on: 'StrictIPCIDRValidation RelaxedServiceNameValidation' });

const metadata = { name: 'one' };
const balancer = (spec) => service('one', { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false, ...spec });

export const withAddress = {
  'a host alias': (t, ip) => [within(t, 'pods'), pod('one', { hostAliases: [{ ip, hostnames: ['db'] }] })],
  'a name server': (t, ip) => [within(t, 'pods'), pod('one', { dnsConfig: { nameservers: [ip] } })],
  'an external address': (t, ip) => [within(t, 'services'), service('one', { externalIPs: [ip] })],
  'an address of Endpoints': (t, ip) => [
    within(t, 'endpoints'),
    { metadata, subsets: [{ addresses: [{ ip }], ports: [{ port: 80 }] }] },
  ],
  'an address of an EndpointSlice': (t, ip) => [
    within(t, 'endpointslices', 'discovery.k8s.io/v1'),
    { metadata, addressType: 'IPv4', endpoints: [{ addresses: [ip] }] },
  ],
};

export const withRange = {
  'an ipBlock': (t, cidr) => [
    within(t, 'networkpolicies', 'networking.k8s.io/v1'),
    { metadata, spec: { ingress: [{ from: [{ ipBlock: { cidr } }] }] } },
  ],
  'a source range': (t, cidr) => [within(t, 'services'), balancer({ loadBalancerSourceRanges: [cidr] })],
  'the pod range of a Node': (_t, cidr) => ['/api/v1/nodes', { metadata, spec: { podCIDR: cidr, podCIDRs: [cidr] } }],
};

export const trying = (places, values) =>
  Object.fromEntries(
    Object.entries(places).map(([place, build]) => [
      `${place} is read strictly`,
      async (t) => {
        for (const value of values) {
          const [collection, object] = build(t, value);
          await t.post(`${collection}?dryRun=All`, object, { pick: () => value });
        }
      },
    ]),
  );
