// --emulated-version, beside a real 1.29 server: the nearest to 1.28 that can be installed.
export const release = '1.29';

const byName = (items, field = 'name') => items.toSorted((a, b) => a[field].localeCompare(b[field]));
const flowLevels = (version) => `/apis/flowcontrol.apiserver.k8s.io/${version}/prioritylevelconfigurations`;

export default {
  async 'the version is the emulated one'(t) {
    await t.get('/version', { pick: ({ major, minor, gitVersion }) => [major, minor, gitVersion.startsWith('v1.29.')] });
  },

  async "discovery lists that release's groups and resources"(t) {
    const { body } = await t.get('/apis');
    for (const path of [
      '/api/v1',
      ...body.groups.flatMap((group) => group.versions.map(({ groupVersion }) => `/apis/${groupVersion}`)),
    ]) {
      await t.get(path, { pick: ({ resources }) => byName(resources) });
    }
  },

  async "aggregated discovery answers that release's clients"(t) {
    const send = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json' };
    await t.get('/apis', { send, pick: ({ apiVersion, items }) => [apiVersion, items.map(({ metadata }) => metadata.name)] });
  },

  async 'later resources are not served'(t) {
    await t.get('/apis/resource.k8s.io/v1/deviceclasses');
    await t.get('/apis/networking.k8s.io/v1/ipaddresses');
    await t.get('/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies');
  },

  async 'later fields are unknown'(t) {
    const service = { metadata: { name: 'one' }, spec: { ports: [{ port: 80 }], trafficDistribution: 'PreferClose' } };
    await t.post(`/api/v1/namespaces/${t.ns}/services?fieldValidation=Strict`, service, { says: ['unknown field'] });
    await t.post(`/api/v1/namespaces/${t.ns}/services`, service, { says: ['unknown field'] });
  },

  async 'flow control objects convert between v1beta3 and v1'(t) {
    const spec = { type: 'Limited', limited: { nominalConcurrencyShares: 7, limitResponse: { type: 'Queue' } } };
    await t.post(
      flowLevels('v1beta3'),
      { metadata: { name: 'beta' }, spec },
      { pick: ({ apiVersion, spec }) => [apiVersion, spec] },
    );
    await t.get(`${flowLevels('v1')}/beta`, { pick: ({ apiVersion, spec }) => [apiVersion, spec] });
  },

  async 'a Service gets its address without IPAddress objects'(t) {
    const service = (name) => ({ metadata: { name }, spec: { clusterIP: '10.96.0.10', ports: [{ port: 53 }] } });
    await t.post(`/api/v1/namespaces/${t.ns}/services`, service('one'));
    await t.post(`/api/v1/namespaces/${t.ns}/services`, service('two'));
  },
};
