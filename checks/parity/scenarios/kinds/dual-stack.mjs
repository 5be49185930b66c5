// Services on a cluster with an IPv4 and an IPv6 range.
export const flags = { 'service-cluster-ip-range': '10.96.0.0/12,fd00:10:96::/112' };

const services = (t) => `/api/v1/namespaces/${t.ns}/services`;
const service = (name, spec) => ({ metadata: { name }, spec: { selector: { app: 'web' }, ports: [{ port: 80 }], ...spec } });
const familyOf = (ip) => (ip.startsWith('fd00:10:96:') ? 'an IPv6 address' : ip.startsWith('10.') ? 'an IPv4 address' : ip);
const families = {
  pick: ({ spec }) => [
    spec.ipFamilyPolicy,
    spec.ipFamilies,
    spec.clusterIPs.map(familyOf),
    spec.clusterIP === spec.clusterIPs[0],
  ],
};

export default {
  async 'the policy and the order of families decide the addresses'(t) {
    let count = 0;
    for (const ipFamilyPolicy of [undefined, 'SingleStack', 'PreferDualStack', 'RequireDualStack']) {
      for (const ipFamilies of [undefined, ['IPv6'], ['IPv6', 'IPv4']]) {
        await t.post(services(t), service(`web-${count++}`, { ipFamilyPolicy, ipFamilies }), families);
      }
    }
  },

  async 'a second family can be added and dropped, and the first cannot change'(t) {
    await t.quietly.post(services(t), service('web'));
    for (const spec of [
      { ipFamilyPolicy: 'PreferDualStack' },
      { ipFamilies: ['IPv6', 'IPv4'] },
      { ipFamilyPolicy: 'SingleStack' },
    ]) {
      await t.patch(`${services(t)}/web`, 'merge', { spec }, families);
    }
  },

  async 'both asked addresses must be free and in range'(t) {
    const asking = (name, ...clusterIPs) =>
      service(name, { ipFamilyPolicy: 'RequireDualStack', clusterIP: clusterIPs[0], clusterIPs });
    await t.post(services(t), asking('first', '10.96.0.50', 'fd00:10:96::50'));
    await t.post(services(t), asking('second', '10.96.0.51', 'fd00:10:96::50'));
    await t.post(services(t), asking('third', '10.96.0.53', 'fd00:10:96::51'));
    await t.get('/apis/networking.k8s.io/v1/ipaddresses/fd00:10:96::51');
    await t.post(services(t), asking('outside', '10.96.0.52', 'fd00:99::1'));
  },

  async 'a headless Service has families and no address'(t) {
    await t.post(services(t), service('selecting', { clusterIP: 'None', ipFamilyPolicy: 'PreferDualStack' }));
    await t.post(services(t), service('bare', { clusterIP: 'None', selector: undefined }));
  },

  async 'the default ServiceCIDR holds both ranges'(t) {
    await t.get('/apis/networking.k8s.io/v1/servicecidrs/kubernetes', { pick: ({ spec }) => spec });
  },
};
