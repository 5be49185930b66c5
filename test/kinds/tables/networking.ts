import { AGE, times } from './table.ts';

const GROUP = '/apis/networking.k8s.io/v1';
const backend = { service: { name: 'web', port: { number: 80 } } };
const PATH = 'spec.rules[0].http.paths[0]';

export const networkingTables = {
  Ingress: {
    at: `${GROUP}/namespaces/default/ingresses`,
    sample: {
      spec: { rules: times(4, (n) => ({ host: `h${n}`, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } })) },
    },
    status: { loadBalancer: { ingress: [{ hostname: 'edge.example' }] } },
    create: [
      ['spec.rules', undefined, 'spec Invalid'],
      ['spec.rules[0].host', '*.example', 'ok'],
      ['spec.rules[0].host', '192.0.2.1', 'Invalid'],
      [`${PATH}.path`, '/a/../b', 'Invalid'],
      [`${PATH}.pathType`, undefined, 'Required'],
      [`${PATH}.backend.service.port.name`, 'http', `${PATH}.backend Invalid`],
      ['metadata.annotations[kubernetes.io/ingress.class]', 'edge', 'warns'],
    ],
    update: [['spec.ingressClassName', 'edge', 'counts']],
    writeStatus: [['status.loadBalancer.ingress[0].ip', 'x', 'Invalid']],
    cells: ['sample', '<none>', 'h0,h1,h2 + 1 more...', 'edge.example', '80', AGE],
  },
  IngressClass: {
    at: `${GROUP}/ingressclasses`,
    sample: { spec: { controller: 'example.com/edge', parameters: { apiGroup: 'example.com', kind: 'Settings', name: 'a' } } },
    defaults: { 'spec.parameters.scope': 'Cluster' },
    create: [
      ['spec.controller', 'edge', 'Invalid'],
      ['spec.parameters.namespace', 'a', 'Forbidden'],
      ['spec.parameters.scope', 'Namespace', 'spec.parameters.namespace Required'],
    ],
    update: [['spec.controller', 'example.com/other', 'Invalid']],
    cells: ['sample', 'example.com/edge', 'Settings.example.com/a', AGE],
  },
  NetworkPolicy: {
    at: `${GROUP}/namespaces/default/networkpolicies`,
    sample: { spec: { egress: [{ to: [{ ipBlock: { cidr: '192.0.2.0/24' } }], ports: [{ port: 80 }] }] } },
    defaults: { 'spec.policyTypes': ['Ingress', 'Egress'], 'spec.egress[0].ports[0].protocol': 'TCP' },
    create: [
      ['spec.egress[0].ports[0].endPort', 79, 'Invalid'],
      ['spec.egress[0].to[0].ipBlock.except[0]', '192.0.2.0/24', 'Invalid'],
      ['spec.egress[0].to[0].ipBlock.cidr', '192.0.2.1/24', 'warns'],
      ['spec.egress[0].to[0].podSelector', {}, 'spec.egress[0].to[0] Forbidden'],
      [
        'spec.podSelector.matchExpressions',
        [{ key: 'a', operator: 'In' }],
        'spec.podSelector.matchExpressions[0].values Required',
      ],
    ],
    cells: ['sample', '<none>', AGE],
  },
  IPAddress: {
    at: `${GROUP}/ipaddresses`,
    name: '2001:db8::1',
    sample: { spec: { parentRef: { group: 'example.com', resource: 'gateways', name: 'edge' } } },
    create: [
      ['metadata.name', '2001:DB8::1', 'Invalid'],
      ['spec.parentRef', undefined, 'Required'],
    ],
    update: [['spec.parentRef.name', 'other', 'spec.parentRef Invalid']],
    cells: ['2001:db8::1', 'gateways.example.com/edge', AGE],
  },
  ServiceCIDR: {
    at: `${GROUP}/servicecidrs`,
    sample: { spec: { cidrs: ['198.51.100.0/24'] } },
    create: [
      ['spec.cidrs[0]', '198.51.100.1/24', 'Invalid'],
      ['spec.cidrs[1]', 'x', 'Invalid'],
      ['spec.cidrs[1]', '203.0.113.0/24', 'spec.cidrs Invalid'],
    ],
    update: [
      ['spec.cidrs[0]', '203.0.113.0/24', 'Invalid'],
      ['spec.cidrs[1]', '2001:db8::/112', 'ok'],
    ],
    cells: ['sample', '198.51.100.0/24', AGE],
  },
  EndpointSlice: {
    at: '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices',
    sample: { addressType: 'IPv4', endpoints: [{ addresses: ['192.0.2.5'] }], ports: [{}] },
    defaults: { 'ports[0].protocol': 'TCP', 'ports[0].name': '' },
    create: [
      ['addressType', 'IPv6', 'endpoints[0].addresses Invalid'],
      ['addressType', 'FQDN', 'warns'],
      ['endpoints', times(1001, () => ({})), 'TooMany'],
      ['endpoints[0].deprecatedTopology', { rack: 'a' }, 'drops'],
      ['ports[1]', {}, 'ports[1].name Duplicate'],
    ],
    update: [
      ['addressType', 'IPv6', 'Invalid'],
      ['metadata.labels', { a: 'b' }, 'counts'],
      ['endpoints[0].deprecatedTopology', { rack: 'a' }, 'counts'],
    ],
    cells: ['sample', 'IPv4', '<unset>', '192.0.2.5', AGE],
  },
};
