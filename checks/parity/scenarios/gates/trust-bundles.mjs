// Who may read and attest a ClusterTrustBundle, and how bundles are selected.
import { given, outcome } from '../kinds/_objects.mjs';
import { ROOT } from './_beta-kinds.mjs';
import { resourceList } from './_discovery.mjs';
import { switches } from './_gates.mjs';

export { release } from './_gates.mjs';
export const flags = switches({ on: 'ClusterTrustBundle ClusterTrustBundleProjection', apis: 'certificates.k8s.io/v1beta1' });

const BUNDLES = '/apis/certificates.k8s.io/v1beta1/clustertrustbundles';
const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const bundle = (signerName, name) => ({
  metadata: { name: signerName ? `${signerName.replace('/', ':')}:${name}` : name },
  spec: { signerName, trustBundle: ROOT },
});

export default {
  'discovery has the one kind': (t) => t.get('/apis/certificates.k8s.io/v1beta1', resourceList),

  async 'bundles are selected by signer'(t) {
    for (const signer of ['select.example/a', 'select.example/b']) await given(t, BUNDLES, bundle(signer, 'one'));
    for (const selector of ['spec.signerName=select.example/b', 'spec.trustBundle=x'])
      await t.get(`${BUNDLES}?fieldSelector=${selector}`, { pick: ({ items }) => items.map(({ metadata }) => metadata.name) });
  },

  async 'a bundle with a signer needs the right to attest for it'(t) {
    const rules = [
      { apiGroups: ['certificates.k8s.io'], resources: ['clustertrustbundles'], verbs: ['create'] },
      {
        apiGroups: ['certificates.k8s.io'],
        resources: ['signers'],
        verbs: ['attest'],
        resourceNames: ['own.example/pods', 'whole.example/*'],
      },
    ];
    await given(t, `${RBAC}/clusterroles`, { metadata: { name: 'attester' }, rules });
    await given(t, `${RBAC}/clusterrolebindings`, {
      metadata: { name: 'attester' },
      roleRef: { kind: 'ClusterRole', name: 'attester' },
      subjects: [{ kind: 'User', name: 'attester' }],
    });
    const attester = t.as({ user: 'attester' });
    await t.eventually(
      'the role applies',
      async () => (await attester.quietly.post(`${BUNDLES}?dryRun=All`, bundle(undefined, 'plain'))).status === 201,
    );
    for (const signer of ['own.example/pods', 'own.example/nodes', 'whole.example/any'])
      await attester.post(`${BUNDLES}?dryRun=All`, bundle(signer, 'one'), outcome);
  },

  async 'service accounts and nodes may read bundles, other users may not'(t) {
    const callers = [
      { user: 'system:serviceaccount:shop:web', groups: ['system:serviceaccounts'] },
      { user: 'system:node:one', groups: ['system:nodes'] },
      { token: 'user-token' },
    ];
    for (const caller of callers) await t.as(caller).get(BUNDLES, outcome);
  },

  async 'the gate brings its roles and bindings'(t) {
    for (const name of [
      'system:cluster-trust-bundle-discovery',
      'system:controller:kube-apiserver-serving-clustertrustbundle-publisher',
    ]) {
      for (const resource of ['clusterroles', 'clusterrolebindings']) await t.get(`${RBAC}/${resource}/${name}`);
    }
  },
};
