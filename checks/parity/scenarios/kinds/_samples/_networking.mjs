// The networking.k8s.io and discovery.k8s.io groups.
import { condition, richSelector, selector } from './_parts.mjs';

const networking = (kind, resource, samples, more) => ({ apiVersion: 'networking.k8s.io/v1', kind, resource, samples, ...more });
const backend = { service: { name: 'web', port: { number: 80 } } };
const rule = (path, pathType) => [{ http: { paths: [{ path, pathType, backend }] } }];

const ingress = networking(
  'Ingress',
  'ingresses',
  {
    minimal: { spec: { defaultBackend: backend } },
    rich: {
      spec: {
        ingressClassName: 'edge',
        tls: [{ hosts: ['shop.example'], secretName: 'shop-tls' }],
        rules: [
          {
            host: 'shop.example',
            http: {
              paths: [
                { path: '/api', pathType: 'Prefix', backend: { service: { name: 'api', port: { name: 'http' } } } },
                {
                  path: '/logo',
                  pathType: 'ImplementationSpecific',
                  backend: { resource: { apiGroup: 'example.com', kind: 'Bucket', name: 'assets' } },
                },
              ],
            },
          },
        ],
      },
      status: {
        loadBalancer: { ingress: [{ ip: '192.0.2.40', ports: [{ port: 443, protocol: 'TCP' }] }, { hostname: 'edge.example' }] },
      },
    },
  },
  {
    tries: {
      'spec.rules[0].host': ['*.shop.example', '*', 'a.*.example', '192.0.2.1', 'shop.example:80'],
      'spec.rules': [
        rule('/a//b', 'Exact'),
        rule('/a/.', 'Prefix'),
        rule('/a%2fb', 'Prefix'),
        rule('/a//b', 'ImplementationSpecific'),
      ],
      'spec.defaultBackend.service.port.name': ['http'],
      'metadata.annotations[kubernetes.io/ingress.class]': ['edge'],
    },
  },
);

const ingressClass = networking(
  'IngressClass',
  'ingressclasses',
  {
    minimal: { spec: { controller: 'example.com/edge' } },
    rich: {
      metadata: { annotations: { 'ingressclass.kubernetes.io/is-default-class': 'true' } },
      spec: {
        controller: 'example.com/edge',
        parameters: { apiGroup: 'example.com', kind: 'Settings', name: 'edge', scope: 'Namespace', namespace: 'system' },
      },
    },
  },
  { cluster: true },
);

const networkPolicy = networking(
  'NetworkPolicy',
  'networkpolicies',
  {
    minimal: {},
    rich: {
      spec: {
        podSelector: richSelector,
        policyTypes: ['Ingress', 'Egress'],
        ingress: [
          {
            from: [{ podSelector: selector, namespaceSelector: { matchLabels: { team: 'red' } } }],
            ports: [{ protocol: 'TCP', port: 'web' }],
          },
        ],
        egress: [
          {
            to: [{ ipBlock: { cidr: '198.51.100.0/24', except: ['198.51.100.128/25'] } }],
            ports: [{ protocol: 'UDP', port: 5000, endPort: 5100 }],
          },
        ],
      },
    },
  },
  {
    tries: {
      'spec.egress': [
        [{}],
        [{ ports: [{ port: 'web', endPort: 90 }] }],
        [{ to: [{ podSelector: {}, ipBlock: { cidr: '192.0.2.0/24' } }] }],
      ],
    },
  },
);

const ipAddress = networking(
  'IPAddress',
  'ipaddresses',
  {
    minimal: (copy) => ({
      metadata: { name: `192.0.2.${100 + copy}` },
      spec: { parentRef: { resource: 'services', name: 'web' } },
    }),
    rich: (copy) => ({
      metadata: { name: `2001:db8::${100 + copy}` },
      spec: { parentRef: { group: 'example.com', resource: 'gateways', namespace: 'shop', name: 'edge' } },
    }),
  },
  { cluster: true, tries: { 'metadata.name': ['2001:DB8::1', '2001:db8:0:0:0:0:0:1', '192.0.002.1', '192.0.2.0/24'] } },
);

const serviceCidr = networking(
  'ServiceCIDR',
  'servicecidrs',
  {
    minimal: { spec: { cidrs: ['198.51.100.0/24'] } },
    rich: {
      spec: { cidrs: ['203.0.113.0/24', '2001:db8:5::/112'] },
      status: { conditions: [condition('Ready', { observedGeneration: 1 })] },
    },
  },
  { cluster: true, tries: { 'spec.cidrs': [['192.0.2.0/24', '203.0.113.0/24'], ['2001:DB8::/112']] } },
);

const endpointSlice = {
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  resource: 'endpointslices',
  samples: {
    minimal: { addressType: 'IPv4' },
    rich: {
      addressType: 'IPv4',
      endpoints: [
        {
          addresses: ['198.51.100.5'],
          conditions: { ready: true, serving: true, terminating: false },
          hostname: 'web-0',
          nodeName: 'node-1',
          zone: 'east',
          targetRef: { kind: 'Pod', name: 'web-0' },
          hints: { forZones: [{ name: 'east' }], forNodes: [{ name: 'node-1' }] },
          deprecatedTopology: { rack: 'one' },
        },
      ],
      ports: [{ name: 'web', port: 8080, protocol: 'TCP', appProtocol: 'http' }, { name: 'any' }],
    },
    IPv6: { addressType: 'IPv6', endpoints: [{ addresses: ['2001:db8::5'] }] },
    FQDN: { addressType: 'FQDN', endpoints: [{ addresses: ['db.shop.example'] }] },
  },
};

export default [ingress, ingressClass, networkPolicy, ipAddress, serviceCidr, endpointSlice];
