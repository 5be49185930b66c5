// What happens when the cluster IP range or the node port range runs out. Each case fills a range and empties it again.
import { given, outcome, service, within } from './_objects.mjs';

export const flags = { 'service-cluster-ip-range': '10.96.0.0/28', 'service-node-port-range': '30000-30003' };

export async function prepare(t) {
  await t.eventually(
    'the kubernetes Service exists',
    async () => (await t.quietly.get('/api/v1/namespaces/default/services/kubernetes')).status === 200,
  );
}

const services = (t) => within(t, 'services');

/** Creates a Service, waiting for a just-freed address to be offered again. Returns its spec. */
async function place(t, name, spec) {
  const attempt = async () => (await t.quietly.post(services(t), service(name, spec))).body.spec;
  return t.eventually(`there is room for ${name}`, attempt);
}

async function fill(t, count, spec) {
  t.defer(() => t.quietly.delete(services(t)));
  const specs = [];
  while (specs.length < count) specs.push(await place(t, `web-${specs.length}`, spec));
  return specs;
}

export default {
  async 'Service range: node ports run out'(t) {
    const specs = await fill(t, 4, { type: 'NodePort' });
    t.record('the ports given', specs.map(({ ports }) => ports[0].nodePort).sort());
    await t.post(services(t), service('extra', { type: 'NodePort' }));
    await t.post(services(t), service('inside'), outcome);
    await t.patch(`${services(t)}/inside`, 'merge', { spec: { type: 'NodePort' } });
    await t.quietly.delete(`${services(t)}/web-2`);
    t.record(
      'the freed port is given next',
      (await place(t, 'extra', { type: 'NodePort' })).ports[0].nodePort === specs[2].ports[0].nodePort,
    );
  },

  async 'Service range: a Service that needs more ports than are left takes none'(t) {
    await fill(t, 3, { type: 'NodePort' });
    await t.post(
      services(t),
      service('two', {
        type: 'NodePort',
        ports: [
          { name: 'a', port: 1 },
          { name: 'b', port: 2 },
        ],
      }),
    );
    await t.post(services(t), service('one', { type: 'NodePort' }), outcome);
  },

  async 'Service range: cluster IPs run out'(t) {
    const specs = await fill(t, 13);
    t.record('the addresses given', specs.map(({ clusterIP }) => clusterIP).sort());
    await t.post(services(t), service('extra'));
    await t.post(services(t), service('headless', { clusterIP: 'None' }), outcome);
    await t.quietly.delete(`${services(t)}/web-5`);
    t.record('the freed address is given next', (await place(t, 'extra')).clusterIP === specs[5].clusterIP);
  },

  async 'Service range: a new ServiceCIDR adds addresses'(t) {
    t.defer(() => t.quietly.delete(services(t)));
    await t.post(services(t), service('outside', { clusterIP: '10.96.0.70' }));
    const path = await given(t, '/apis/networking.k8s.io/v1/servicecidrs', {
      metadata: { name: 'more' },
      spec: { cidrs: ['10.96.0.64/28'] },
    });
    t.defer(() => t.quietly.delete(path));
    t.record('the Service in the new range', await place(t, 'outside', { clusterIP: '10.96.0.70' }));
  },
};
