// StrictIPCIDRValidation refuses what only got a warning, and RelaxedServiceNameValidation lets a Service's name begin with a digit.
import { given, givenPod, outcome, service, within } from '../kinds/_objects.mjs';
import { trying, withAddress, withRange } from './_addresses.mjs';

export { flags } from './_addresses.mjs';
export { release } from './_gates.mjs';
export const concurrency = 4;

const ADDRESSES = ['192.0.2.9', '192.0.002.9', '::ffff:192.0.2.9', '2001:DB8::9'];

export default {
  ...trying(withAddress, ADDRESSES),
  ...trying(withRange, [
    '192.0.2.0/24',
    '192.0.2.9/24',
    '192.0.002.0/24',
    '192.0.2.0/024',
    '::ffff:192.0.2.0/120',
    '2001:db8::1/64',
  ]),

  async 'a cluster address is read strictly'(t) {
    for (const clusterIP of ['10.96.0.77', '10.96.0.077'])
      await t.post(`${within(t, 'services')}?dryRun=All`, service('one', { clusterIP }), outcome);
  },

  async 'the addresses in the status of a pod are read strictly'(t) {
    const path = await givenPod(t, 'one');
    for (const ip of ADDRESSES) {
      for (const field of ['podIP', 'hostIP'])
        await t.patch(`${path}/status?dryRun=All`, 'merge', { status: { [field]: ip, [`${field}s`]: [{ ip }] } }, outcome);
    }
  },

  async 'the address of a load balancer is read strictly'(t) {
    const balanced = await given(t, within(t, 'services'), service('one', { type: 'LoadBalancer' }));
    const ingress = await given(t, within(t, 'ingresses', 'networking.k8s.io/v1'), {
      metadata: { name: 'one' },
      spec: { defaultBackend: { service: { name: 'one', port: { number: 80 } } } },
    });
    for (const path of [balanced, ingress]) {
      for (const ip of ADDRESSES)
        await t.patch(`${path}/status?dryRun=All`, 'merge', { status: { loadBalancer: { ingress: [{ ip }] } } }, outcome);
    }
  },

  async 'the name of a Service is any DNS label'(t) {
    for (const name of ['1st', '42', 'plain', '1.st', '-1', '1St', '1'.repeat(63), '1'.repeat(64)])
      await t.post(`${within(t, 'services')}?dryRun=All`, service(name), outcome);
  },

  async 'a Service that begins with a digit can be generated, changed and deleted'(t) {
    const path = await given(t, within(t, 'services'), service('7up'));
    await t.patch(path, 'merge', { metadata: { labels: { a: 'b' } } });
    await t.delete(path, outcome);
    await t.post(within(t, 'services'), { ...service(), metadata: { generateName: '9-' } });
  },

  async 'an Ingress may lead to a Service that begins with a digit'(t) {
    for (const name of ['1st', '1.st']) {
      const backend = { service: { name, port: { number: 80 } } };
      for (const spec of [
        { defaultBackend: backend },
        { rules: [{ http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }] },
      ]) {
        await t.post(
          `${within(t, 'ingresses', 'networking.k8s.io/v1')}?dryRun=All`,
          { metadata: { name: 'one' }, spec },
          outcome,
        );
      }
    }
  },
};
