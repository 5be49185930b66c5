// DenyServiceExternalIPs. A real server without the plugin, on the same etcd, makes the Services from before it was turned on.
import { given, outcome, service, within } from '../kinds/_objects.mjs';
import { admission, beside } from './_setup.mjs';

export const store = 'etcd';
export const flags = ({ dir }) => admission(dir, { DenyServiceExternalIPs: null });

let earlier;
export async function prepare(t) {
  earlier = await beside(t, 'reference', () => ({}));
}

export default {
  async 'a new Service may not have one'(t) {
    for (const externalIPs of [['192.0.2.9'], [], undefined])
      await t.post(`${within(t, 'services')}?dryRun=All`, service('web', { externalIPs }), outcome);
  },

  async 'none may be added, but a load balancer may report its address'(t) {
    const path = await given(t, within(t, 'services'), service('web', { type: 'LoadBalancer' }));
    await t.patch(path, 'merge', { spec: { externalIPs: ['192.0.2.9'] } });
    await t.patch(
      `${path}/status`,
      'merge',
      { spec: { externalIPs: ['192.0.2.9'] }, status: { loadBalancer: { ingress: [{ ip: '192.0.2.9' }] } } },
      { pick: ({ spec, status }) => [spec.externalIPs, status] },
    );
  },

  async 'an older Service may keep, reorder and lose its addresses, but not gain one'(t) {
    const [first, second, third] = ['192.0.2.1', '192.0.2.2', '192.0.2.3'];
    await earlier.request('POST', within(t, 'services'), { body: service('web', { externalIPs: [first, second] }) });
    const change = (patch) =>
      t.patch(within(t, 'services/web'), 'merge', patch, { pick: ({ spec }) => ({ externalIPs: spec.externalIPs }) });
    await change({ metadata: { labels: { a: 'b' } } });
    for (const externalIPs of [[second, first], [first, third], [first], [first, second], null])
      await change({ spec: { externalIPs } });
  },
};
