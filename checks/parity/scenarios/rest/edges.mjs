// Where an empty value, an odd path or the order of checks changes the answer.
const core = (t, resource) => `/api/v1/namespaces/${t.ns}/${resource}`;
const grouped = (t, version, resource) => `/apis/${version}/namespaces/${t.ns}/${resource}`;
const pod = (spec) => ({ metadata: { name: 'one' }, spec: { containers: [{ name: 'app', image: 'app' }], ...spec } });

export default {
  async 'an empty overhead or list of claims is refused in a pod'(t) {
    await t.post(core(t, 'pods'), pod({ overhead: {} }));
    await t.post(core(t, 'pods'), pod({ resources: { claims: [] } }));
  },

  async 'an empty list raises the generation of a NetworkPolicy'(t) {
    const path = grouped(t, 'networking.k8s.io/v1', 'networkpolicies');
    await t.quietly.post(path, { metadata: { name: 'one' }, spec: { podSelector: {} } });
    await t.patch(`${path}/one`, 'merge', { spec: { podSelector: { matchExpressions: [] } } });
  },

  async 'empty parameters count as a change to a StorageClass'(t) {
    const path = '/apis/storage.k8s.io/v1/storageclasses';
    await t.quietly.post(path, { metadata: { name: t.ns }, provisioner: 'example.com/disk' });
    await t.patch(`${path}/${t.ns}`, 'merge', { parameters: {} });
  },

  async 'a claim template takes no empty finalizers'(t) {
    const spec = { metadata: { finalizers: [] }, spec: {} };
    await t.post(grouped(t, 'resource.k8s.io/v1', 'resourceclaimtemplates'), { metadata: { name: 'one' }, spec });
  },

  async 'only some kinds check generateName again in an update'(t) {
    for (const path of [grouped(t, 'coordination.k8s.io/v1', 'leases'), core(t, 'configmaps')]) {
      await t.quietly.post(path, { metadata: { name: 'one' } });
      await t.patch(`${path}/one`, 'merge', { metadata: { generateName: 'Not_Valid' } });
    }
  },

  async 'a JSON patch with an unknown member, or that removes apiVersion'(t) {
    const path = `${core(t, 'configmaps')}/one`;
    await t.quietly.post(core(t, 'configmaps'), { metadata: { name: 'one' } });
    const operations = [{ op: 'add', path: '/data', value: { a: '1' }, note: 'x' }];
    await t.patch(`${path}?fieldValidation=Strict`, 'json', operations);
    await t.patch(path, 'json', operations);
    await t.patch(`${path}?fieldValidation=Ignore`, 'json', [{ op: 'remove', path: '/apiVersion' }]);
  },

  async 'a Scale with another uid conflicts'(t) {
    const path = core(t, 'replicationcontrollers');
    const template = { metadata: { labels: { a: 'b' } }, spec: pod().spec };
    await t.quietly.post(path, { metadata: { name: 'one' }, spec: { template } });
    await t.put(`${path}/one/scale`, { metadata: { name: 'one', uid: 'other' }, spec: { replicas: 2 } });
  },

  async 'odd queries'(t) {
    await t.quietly.post(core(t, 'configmaps'), { metadata: { name: 'one' } });
    await t.get(`${core(t, 'configmaps')}/one?export=true`);
    await t.get(`${core(t, 'secrets')}?limit=9223372036854775807`);
    await t.get(`${core(t, 'secrets')}?limit=9223372036854775808`);
    await t.get(`${core(t, 'secrets')}?watch=1&continue=x`);
  },

  async 'odd paths'(t) {
    await t.get(`/${core(t, 'configmaps')}`);
    await t.as({ user: 'nobody' }).get(`/${core(t, 'configmaps')}`);
    await t.get('/version/more');
    await t.get('/api/v1/bindings');
    await t.get(core(t, 'bindings'));
    await t.get('/apis/authentication.k8s.io/v1/tokenreviews/one');
  },

  async 'a partial wildcard is no offer'(t) {
    for (const path of ['/version', '/api', '/apis/apps/v1', core(t, 'secrets')])
      await t.get(path, { send: { accept: 'application/*' } });
  },

  async 'escalation is refused before a conflict'(t) {
    const roles = grouped(t, 'rbac.authorization.k8s.io/v1', 'roles');
    const rules = [{ apiGroups: ['rbac.authorization.k8s.io'], resources: ['roles'], verbs: ['update'] }];
    const { body: first } = await t.quietly.post(roles, { metadata: { name: 'one' }, rules });
    await t.quietly.patch(`${roles}/one`, 'merge', { metadata: { labels: { a: 'b' } } });
    await t.quietly.post(grouped(t, 'rbac.authorization.k8s.io/v1', 'rolebindings'), {
      metadata: { name: 'one' },
      roleRef: { kind: 'Role', name: 'one' },
      subjects: [{ kind: 'User', name: 'editor' }],
    });
    const editor = t.as({ user: 'editor' });
    await t.eventually('the binding applies', async () => (await editor.quietly.put(`${roles}/one`, first)).status === 409);
    await editor.put(`${roles}/one`, { ...first, rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['get'] }] });
  },
};
