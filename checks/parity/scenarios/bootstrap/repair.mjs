// How the server restores its own objects, while it runs and when it starts again.
import { change, named, RBAC, read, remove, rule, userSubject } from '../access/_common.mjs';
import {
  API_SERVICES,
  AUTHENTICATION_MAP,
  ENDPOINT_SLICE,
  ENDPOINTS,
  FLOW,
  hasConditions,
  ownObject,
  PRIORITY_CLASSES,
  SERVICE,
  SYSTEM_LEASES,
  showWhen,
  TRACKING_MAP,
} from './_objects.mjs';

export const sharedNamespace = 'scratch';

const RBAC_AUTOUPDATE = 'rbac.authorization.kubernetes.io/autoupdate';
const FLOW_AUTOUPDATE = 'apf.kubernetes.io/autoupdate-spec';
const annotated = (key, value) => ({ metadata: { annotations: { [key]: value } } });
const edit = (patch) => (t, path) => t.quietly.patch(path, 'merge', patch);
const proxySettings = { pick: ({ data }) => data, ignore: ['client-ca-file', 'requestheader-client-ca-file'] };
const erase = (t, path) => t.quietly.delete(path);

/** Damage that is all done before one restart: the object, what is done to it, and how to tell that the server is done with it. */
const DAMAGE = {
  'a deleted ClusterRole comes back': { path: `${RBAC}/clusterroles/system:heapster`, harm: erase },
  'a deleted RoleBinding comes back': {
    path: `${RBAC}/namespaces/kube-system/rolebindings/system:controller:token-cleaner`,
    harm: erase,
  },
  'an edited ClusterRole regains its rules and labels, and keeps what was added': {
    path: `${RBAC}/clusterroles/system:node-proxier`,
    harm: edit({ metadata: { labels: { 'kubernetes.io/bootstrapping': null, team: 'a' } }, rules: [rule('get', 'secrets')] }),
  },
  'a ClusterRole with autoupdate off stays as it was edited': {
    path: `${RBAC}/clusterroles/system:kube-dns`,
    harm: edit({ ...annotated(RBAC_AUTOUPDATE, 'false'), rules: [rule('get', 'secrets')] }),
  },
  'an edited ClusterRoleBinding regains its subjects and keeps the added ones': {
    path: `${RBAC}/clusterrolebindings/system:monitoring`,
    harm: edit({ subjects: [userSubject('watcher')] }),
  },
  'the rules that were aggregated into a ClusterRole stay': {
    path: `${RBAC}/clusterroles/view`,
    harm: edit({ rules: [rule('get', 'pods')] }),
  },
  'a deleted mandatory FlowSchema comes back': { path: `${FLOW}/flowschemas/catch-all`, harm: erase, isReady: hasConditions },
  'an edited suggested FlowSchema is reset': {
    path: `${FLOW}/flowschemas/service-accounts`,
    harm: edit({ spec: { matchingPrecedence: 8000 } }),
    isReady: ({ spec }) => spec.matchingPrecedence !== 8000,
  },
  'a suggested priority level with autoupdate off stays as it was edited': {
    path: `${FLOW}/prioritylevelconfigurations/workload-low`,
    harm: edit({ ...annotated(FLOW_AUTOUPDATE, 'false'), spec: { limited: { nominalConcurrencyShares: 77 } } }),
  },
  'a deleted local APIService comes back': { path: `${API_SERVICES}/v1.batch`, harm: erase, isReady: hasConditions },
  'extension-apiserver-authentication holds the settings of this server beside those of another': {
    path: AUTHENTICATION_MAP,
    harm: edit({ data: { 'requestheader-allowed-names': '["other-proxy"]' } }),
    isReady: ({ data }) => data['requestheader-allowed-names'].includes('front-proxy-client'),
    options: proxySettings,
  },
  'the legacy token tracking map keeps its day': { path: TRACKING_MAP, harm: edit({ data: { since: '2020-02-02' } }) },
  'a deleted kube-node-lease namespace comes back': {
    path: '/api/v1/namespaces/kube-node-lease',
    async harm(t, path) {
      const { body } = await t.quietly.delete(path);
      return t.quietly.put(`${path}/finalize`, { ...body, spec: { finalizers: [] } });
    },
  },
};

/** What `prepare` saw before the restart. */
let before;

export async function prepare(t) {
  const leases = await t.eventually('the identity lease exists', async () => {
    const { items } = await read(t, SYSTEM_LEASES);
    return items.length > 0 && items;
  });
  before = { leases, statuses: {} };
  for (const [name, { path, harm }] of Object.entries(DAMAGE)) {
    await showWhen(t, path);
    before.statuses[name] = (await harm(t, path)).status;
  }
  await t.server.process.stop();
  before.stoppedAt = Date.now();
  await t.server.boot();
}

const afterRestart = Object.entries(DAMAGE).map(([name, { path, isReady, options }]) => [
  `after a restart, ${name}`,
  async (t) => {
    t.record('the damage was accepted with', before.statuses[name]);
    await showWhen(t, path, isReady, options);
  },
]);

const cases = {
  ...Object.fromEntries(afterRestart),

  async 'after a restart, the server renews its old identity lease and takes no second one'(t) {
    const [old] = before.leases;
    const pick = ({ items }) => items.map(({ metadata }) => metadata.name === old.metadata.name);
    await showWhen(t, SYSTEM_LEASES, ({ items }) => items.some(({ spec }) => Date.parse(spec.renewTime) > before.stoppedAt), {
      pick,
    });
  },

  async 'a deleted kubernetes Service comes back with the same address'(t) {
    await remove(t, SERVICE);
    await showWhen(t, SERVICE);
  },

  async 'a wrong address in the Endpoints and a deleted EndpointSlice of the kubernetes Service are restored'(t) {
    const {
      body: {
        subsets: [subset],
      },
    } = await showWhen(t, ENDPOINTS);
    await change(t, ENDPOINTS, { subsets: [{ ...subset, addresses: [{ ip: '192.0.2.99' }] }] });
    await t.quietly.delete(ENDPOINT_SLICE);
    await showWhen(t, ENDPOINTS, ({ subsets }) => subsets[0].addresses[0].ip !== '192.0.2.99');
    await showWhen(t, ENDPOINT_SLICE);
  },

  async 'a deleted extension-apiserver-authentication comes back'(t) {
    await remove(t, AUTHENTICATION_MAP);
    await showWhen(t, AUTHENTICATION_MAP, undefined, proxySettings);
  },

  async 'the system priority classes cannot be deleted, changed or imitated'(t) {
    await t.delete(`${PRIORITY_CLASSES}/system-node-critical`);
    await t.patch(`${PRIORITY_CLASSES}/system-node-critical`, 'merge', { value: 1 });
    await t.post(PRIORITY_CLASSES, named('system-mine', { value: 1 }));
  },

  async 'the spec of the mandatory flow objects is fixed, but for the shares of the exempt level'(t) {
    await t.patch(`${FLOW}/flowschemas/exempt`, 'merge', { spec: { distinguisherMethod: { type: 'ByUser' } } });
    await t.patch(`${FLOW}/prioritylevelconfigurations/catch-all`, 'merge', {
      spec: { limited: { nominalConcurrencyShares: 50 } },
    });
    await t.patch(
      `${FLOW}/prioritylevelconfigurations/exempt`,
      'merge',
      { spec: { exempt: { nominalConcurrencyShares: 10 } } },
      ownObject(t),
    );
  },
};

// The connection that a case is given was made before the restart.
export default Object.fromEntries(Object.entries(cases).map(([name, run]) => [name, (t) => run(t.as(t.server.pki.admin))]));
