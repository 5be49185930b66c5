// How a Service gets, keeps and gives back its cluster IP and node ports.
// Cases that ask for a particular address or port each use their own, from the low band that the server hands out last.
import { given, givenStatus, outcome, read, service, spec, status, update, within } from './_objects.mjs';
import { ABSENT } from './_tree.mjs';

export { flags } from './_sweep.mjs';
export const concurrency = 4;

const services = (t) => within(t, 'services');
const create = (t, name, serviceSpec, options = spec) => t.post(services(t), service(name, serviceSpec), options);
const givenService = (t, name, serviceSpec) => given(t, services(t), service(name, serviceSpec));
const onPort = (nodePort, more) => ({ type: 'NodePort', ports: [{ port: 80, nodePort }], ...more });
const ADDRESSES = '/apis/networking.k8s.io/v1/ipaddresses';
const allocations = ({ spec: { clusterIP, ports, healthCheckNodePort } }) => [
  clusterIP,
  ports?.map((port) => port.nodePort),
  healthCheckNodePort,
];

async function recordKept(t, before, path) {
  const after = allocations(await read(t, path));
  t.record(
    'cluster IP, node ports and health port are as before',
    allocations(before).map((value, index) => String(value) === String(after[index])),
  );
}

export default {
  async 'Service: twenty at once get twenty addresses and ports'(t) {
    const replies = await Promise.all(
      Array.from({ length: 20 }, (_, index) => t.quietly.post(services(t), service(`web-${index}`, { type: 'NodePort' }))),
    );
    const specs = replies.map((reply) => reply.body.spec);
    t.record('addresses', [...new Set(specs.map(({ clusterIP }) => clusterIP))]);
    t.record(
      'ports',
      [...new Set(specs.map(({ ports }) => ports[0].nodePort))].map((nodePort) => ({ nodePort })),
    );
  },

  async 'Service: a cluster IP is taken until its Service is deleted'(t) {
    await create(t, 'first', { clusterIP: '10.96.0.20' });
    await create(t, 'second', { clusterIP: '10.96.0.20' });
    await t.delete(`${services(t)}/first`);
    await create(t, 'second', { clusterIP: '10.96.0.20' });
  },

  async 'Service: addresses that cannot be had'(t) {
    for (const clusterIP of ['192.0.2.5', '10.96.0.0', '10.96.0.1', '10.111.255.255', '2001:db8::5'])
      await create(t, 'web', { clusterIP });
  },

  async 'Service: a refused create holds nothing'(t) {
    await givenService(t, 'taken');
    await create(t, 'taken', onPort(30001, { clusterIP: '10.96.0.21' }));
    await create(t, 'invalid', onPort(30001, { clusterIP: '10.96.0.21', sessionAffinity: 'Bogus' }));
    await create(t, 'bad-port', onPort(80, { clusterIP: '10.96.0.21' }));
    await create(t, 'fine', onPort(30001, { clusterIP: '10.96.0.21' }));
  },

  async 'Service: a dry run holds and frees nothing'(t) {
    const wanted = onPort(30002, { clusterIP: '10.96.0.22' });
    await t.post(`${services(t)}?dryRun=All`, service('trial', wanted), spec);
    await create(t, 'real', wanted);
    await t.delete(`${services(t)}/real?dryRun=All`, outcome);
    await create(t, 'same-address', { clusterIP: '10.96.0.22' });
    await create(t, 'same-port', onPort(30002));
  },

  async 'Service: a finalizer keeps the allocations until it goes'(t) {
    const wanted = onPort(30003, { clusterIP: '10.96.0.23' });
    const path = await given(t, services(t), {
      ...service('held', wanted),
      metadata: { name: 'held', finalizers: ['example.com/hold'] },
    });
    await t.delete(path, outcome);
    await create(t, 'next', wanted);
    await t.patch(path, 'merge', { metadata: { finalizers: null } }, outcome);
    await create(t, 'next', wanted);
  },

  async 'Service: deleting the collection frees everything'(t) {
    await givenService(t, 'one', onPort(30004, { clusterIP: '10.96.0.24' }));
    await t.delete(services(t), outcome);
    await create(t, 'two', onPort(30004, { clusterIP: '10.96.0.24' }));
  },

  async 'Service: an IPAddress object stands for the cluster IP'(t) {
    const path = await givenService(t, 'web', { clusterIP: '10.96.0.25' });
    await t.get(`${ADDRESSES}/10.96.0.25`);
    await t.quietly.delete(path);
    await t.get(`${ADDRESSES}/10.96.0.25`);
  },

  async 'Service: an IPAddress made by hand takes the address'(t) {
    await given(t, ADDRESSES, {
      metadata: { name: '10.96.0.26' },
      spec: { parentRef: { group: 'example.com', resource: 'gateways', name: 'edge' } },
    });
    await create(t, 'web', { clusterIP: '10.96.0.26' });
  },

  async 'Service: the server has its own Service, IPAddress and ServiceCIDR'(t) {
    await t.eventually(
      'the kubernetes Service exists',
      async () => (await t.quietly.get('/api/v1/namespaces/default/services/kubernetes')).status === 200,
    );
    await t.get('/api/v1/namespaces/default/services/kubernetes', { ignore: ['targetPort'] });
    await t.get(`${ADDRESSES}/10.96.0.1`, spec);
    await t.get('/apis/networking.k8s.io/v1/servicecidrs/kubernetes', spec);
  },

  async 'Service: a PUT that leaves allocations out keeps them'(t) {
    const wanted = { type: 'LoadBalancer', externalTrafficPolicy: 'Local' };
    const path = await givenService(t, 'web', wanted);
    const before = await read(t, path);
    await t.put(path, service('web', { ...wanted, selector: { app: 'web' } }), spec);
    await recordKept(t, before, path);
  },

  async 'Service: a node port follows the name of its port'(t) {
    const path = await givenService(t, 'web', {
      type: 'NodePort',
      ports: [
        { name: 'a', port: 80, nodePort: 30005 },
        { name: 'b', port: 81, nodePort: 30006 },
      ],
    });
    await update(
      t,
      path,
      {
        'spec.ports': [
          { name: 'b', port: 90 },
          { name: 'a', port: 91 },
        ],
      },
      spec,
    );
    await update(
      t,
      path,
      {
        'spec.ports': [
          { name: 'c', port: 90 },
          { name: 'a', port: 91 },
        ],
      },
      spec,
    );
  },

  async 'Service: the cluster IP cannot change'(t) {
    const path = await givenService(t, 'web', { clusterIP: '10.96.0.27' });
    await t.patch(path, 'merge', { spec: { clusterIP: '10.96.0.28' } }, spec);
    await t.patch(path, 'merge', { spec: { clusterIP: 'None', clusterIPs: ['None'] } }, spec);
    await t.patch(path, 'merge', { spec: { clusterIP: null, clusterIPs: null } }, spec);
  },

  async 'Service: a node port is taken until it is changed'(t) {
    const path = await givenService(t, 'first', onPort(30007));
    await create(t, 'second', onPort(30007));
    await create(t, 'second', { type: 'NodePort', ports: [{ port: 80, protocol: 'UDP', nodePort: 30007 }] });
    await update(t, path, { 'spec.ports[0].nodePort': 30008 }, spec);
    await create(t, 'second', onPort(30007));
    await update(t, path, { 'spec.ports[0].nodePort': 30007 }, spec);
  },

  async 'Service: node ports outside the range'(t) {
    for (const nodePort of [29999, 32768]) await create(t, 'web', onPort(nodePort));
  },

  async 'Service: TCP and UDP on one port share a node port'(t) {
    const ports = [
      { name: 'tcp', port: 53 },
      { name: 'udp', port: 53, protocol: 'UDP' },
    ];
    await create(
      t,
      'chosen',
      { type: 'NodePort', ports },
      { pick: (body) => body.spec.ports[0].nodePort === body.spec.ports[1].nodePort },
    );
    await create(t, 'asked', { type: 'NodePort', ports: ports.map((port) => ({ ...port, nodePort: 30009 })) });
    await create(t, 'twice', {
      type: 'NodePort',
      ports: [
        { name: 'a', port: 1, nodePort: 30010 },
        { name: 'b', port: 2, nodePort: 30010 },
      ],
    });
  },

  async 'Service: ClusterIP to NodePort and back'(t) {
    const path = await givenService(t, 'web', { clusterIP: '10.96.0.29' });
    await update(t, path, { 'spec.type': 'NodePort', 'spec.ports[0].nodePort': 30011 }, spec);
    await update(t, path, { 'spec.type': 'ClusterIP' }, spec);
    await create(t, 'next', onPort(30011));
  },

  async 'Service: leaving NodePort while changing the port is refused'(t) {
    const path = await givenService(t, 'web', onPort(30012));
    await update(t, path, { 'spec.type': 'ClusterIP', 'spec.ports[0].nodePort': 30013 }, spec);
  },

  async 'Service: leaving LoadBalancer drops its fields and status'(t) {
    const path = await givenService(t, 'web', {
      type: 'LoadBalancer',
      externalTrafficPolicy: 'Local',
      loadBalancerClass: 'example.com/edge',
    });
    await givenStatus(t, path, { loadBalancer: { ingress: [{ ip: '192.0.2.9' }] } });
    await t.get(path, status);
    await t.patch(path, 'merge', { spec: { type: 'NodePort' } });
    await t.patch(`${path}/status`, 'merge', { status: { loadBalancer: { ingress: [{ ip: '192.0.2.9' }] } } }, status);
  },

  async 'Service: to ExternalName and back'(t) {
    const path = await givenService(t, 'web', { clusterIP: '10.96.0.30' });
    await t.patch(path, 'merge', { spec: { type: 'ExternalName', externalName: 'web.example.com' } }, spec);
    await create(t, 'next', { clusterIP: '10.96.0.30' });
    await t.patch(path, 'merge', { spec: { type: 'ClusterIP' } }, spec);
  },

  async 'Service: the health check port comes and goes with the Local policy'(t) {
    const path = await givenService(t, 'web', { type: 'LoadBalancer' });
    await t.patch(path, 'merge', { spec: { externalTrafficPolicy: 'Local', healthCheckNodePort: 30014 } }, spec);
    await create(t, 'other', onPort(30014));
    await t.patch(path, 'merge', { spec: { healthCheckNodePort: 30015 } }, spec);
    await t.patch(path, 'merge', { spec: { externalTrafficPolicy: 'Cluster' } }, spec);
    await create(t, 'other', onPort(30014));
  },

  async 'Service: a load balancer without node ports'(t) {
    const path = await givenService(t, 'web', { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false });
    await t.get(path, spec);
    await t.patch(path, 'merge', { spec: { allocateLoadBalancerNodePorts: true } }, spec);
    const before = await read(t, path);
    await t.patch(path, 'merge', { spec: { allocateLoadBalancerNodePorts: false } }, spec);
    await recordKept(t, before, path);
  },

  async 'Service: headless, with and without a selector'(t) {
    await create(t, 'selecting', { clusterIP: 'None', selector: { app: 'db' } });
    await create(t, 'manual', { clusterIP: 'None' });
    await create(t, 'manual-six', { clusterIP: 'None', ipFamilies: ['IPv6'] });
    await create(t, 'on-nodes', { clusterIP: 'None', type: 'NodePort' });
    await update(t, `${services(t)}/selecting`, { 'spec.clusterIP': ABSENT, 'spec.clusterIPs': ABSENT }, spec);
  },

  async 'Service: dual-stack policies on a single-stack cluster'(t) {
    await create(t, 'prefer', { ipFamilyPolicy: 'PreferDualStack' });
    await create(t, 'require', { ipFamilyPolicy: 'RequireDualStack' });
    await create(t, 'six', { ipFamilies: ['IPv6'] });
    await create(t, 'both', { ipFamilies: ['IPv4', 'IPv6'] });
    await create(t, 'prefer-both', { ipFamilyPolicy: 'PreferDualStack', ipFamilies: ['IPv4', 'IPv6'] });
    await t.patch(`${services(t)}/prefer`, 'merge', { spec: { ipFamilyPolicy: 'RequireDualStack' } }, spec);
    await t.patch(`${services(t)}/prefer`, 'merge', { spec: { ipFamilyPolicy: 'SingleStack' } }, spec);
  },

  async 'Service: session affinity gains and loses its timeout'(t) {
    const path = await givenService(t, 'web');
    await t.patch(path, 'merge', { spec: { sessionAffinity: 'ClientIP' } }, spec);
    await t.patch(path, 'merge', { spec: { sessionAffinity: 'None' } }, spec);
  },

  async 'Service: external IPs bring an external traffic policy'(t) {
    const path = await givenService(t, 'web');
    await t.patch(path, 'merge', { spec: { externalIPs: ['192.0.2.9'] } }, spec);
    await t.patch(path, 'merge', { spec: { externalIPs: null } }, spec);
  },
};
