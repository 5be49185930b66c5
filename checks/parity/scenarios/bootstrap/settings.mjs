// The server's own objects under other flags, and after edits while it runs.
import {
  API_SERVICES,
  AUTHENTICATION_MAP,
  ENDPOINT_SLICE,
  ENDPOINTS,
  SERVICE,
  SYSTEM_LEASES,
  showWhen,
  TRACKING_MAP,
} from './_objects.mjs';

export const sharedNamespace = 'scratch';
export const flags = {
  'kubernetes-service-node-port': 30443,
  'service-cluster-ip-range': 'fd00:10::/112,10.96.0.0/16',
  'advertise-address': '2001:db8::1',
  'runtime-config': 'batch/v1=false',
  'requestheader-uid-headers': 'X-Remote-Uid',
  'requestheader-allowed-names': undefined,
};

const lease = (name, labels, spec) => ({ metadata: { name, labels }, spec });

export default {
  async 'the kubernetes Service has its node port, and the first family'(t) {
    for (const path of [SERVICE, ENDPOINTS, ENDPOINT_SLICE]) await showWhen(t, path);
  },

  async 'a group that is turned off has no APIService'(t) {
    await showWhen(t, `${API_SERVICES}/v1.apps`);
    await t.get(`${API_SERVICES}/v1.batch`);
  },

  async 'the priority of a built-in group follows its APIService'(t) {
    await showWhen(t, `${API_SERVICES}/v1.autoscaling`);
    await t.patch(`${API_SERVICES}/v1.autoscaling`, 'merge', { spec: { versionPriority: 900 } }, { ignore: ['message'] });
    await showWhen(t, '/apis/autoscaling', ({ preferredVersion }) => preferredVersion.version === 'v1');
  },

  async 'an edit of the front proxy settings is added to'(t) {
    const options = { pick: ({ data }) => data, ignore: ['client-ca-file', 'requestheader-client-ca-file'] };
    await showWhen(t, AUTHENTICATION_MAP, ({ data }) => 'requestheader-uid-headers' in data, options);
    await t.quietly.patch(AUTHENTICATION_MAP, 'merge', { data: { 'requestheader-group-headers': '["Other"]' } });
    await showWhen(t, AUTHENTICATION_MAP, ({ data }) => data['requestheader-group-headers'].includes('X-Remote-Group'), options);
  },

  async 'a tracking map without a day gets one'(t) {
    await showWhen(t, TRACKING_MAP, undefined, { pick: () => 'there' });
    await t.quietly.patch(TRACKING_MAP, 'merge', { data: { since: 'long ago' } });
    await showWhen(t, TRACKING_MAP, ({ data }) => /^\d/.test(data.since), { pick: ({ data }) => Object.keys(data) });
  },

  async 'the identity lease of a server that is long gone is removed, and no other'(t) {
    const spec = { holderIdentity: 'gone', leaseDurationSeconds: 10, renewTime: '2020-01-01T00:00:00.000000Z' };
    await t.quietly.post(SYSTEM_LEASES, lease('bystander', {}, spec));
    await t.quietly.post(SYSTEM_LEASES, lease('apiserver-gone', { 'apiserver.kubernetes.io/identity': 'kube-apiserver' }, spec));
    await t.server.process.stop();
    await t.server.boot();
    const again = t.as(t.server.pki.admin);
    await again.eventually(
      'it is removed',
      async () => (await again.quietly.get(`${SYSTEM_LEASES}/apiserver-gone`)).status === 404,
      30_000,
    );
    await again.get(`${SYSTEM_LEASES}/bystander`);
  },
};
