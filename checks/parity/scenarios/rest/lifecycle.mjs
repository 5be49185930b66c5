// The life of one object: create, read, update, watch, delete.
const configMaps = (t) => `/api/v1/namespaces/${t.ns}/configmaps`;
const sample = (name, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data: { a: '1' },
});

export default {
  async 'create, read and delete'(t) {
    await t.post(configMaps(t), sample('one'));
    await t.get(`${configMaps(t)}/one`);
    await t.post(configMaps(t), sample('one'), { says: ['already exists'] });
    await t.delete(`${configMaps(t)}/one`);
    await t.get(`${configMaps(t)}/one`, { says: ['not found'] });
  },

  async 'an update from a stale copy conflicts'(t) {
    const { body: first } = await t.quietly.post(configMaps(t), sample('one'));
    const { body: second } = await t.put(`${configMaps(t)}/one`, { ...first, data: { a: '2' } });
    t.record('the version moved', second.metadata.resourceVersion !== first.metadata.resourceVersion);
    await t.put(`${configMaps(t)}/one`, { ...first, data: { a: '3' } }, { says: ['the object has been modified'] });
  },

  async 'a finalizer holds a deleted object until it is removed'(t) {
    const { body: created } = await t.quietly.post(configMaps(t), sample('held', { finalizers: ['example.com/hold'] }));
    const watch = await t.watch(`${configMaps(t)}?watch=1&resourceVersion=${created.metadata.resourceVersion}`);
    await t.delete(`${configMaps(t)}/held`);
    await t.patch(`${configMaps(t)}/held`, 'merge', { metadata: { finalizers: null } });
    t.record('first event', await watch.next());
    t.record('second event', await watch.next());
    await t.get(`${configMaps(t)}/held`);
  },

  async 'generateName picks a name'(t) {
    await t.post(configMaps(t), { metadata: { generateName: 'made-' } });
  },

  async 'a caller without a role is refused'(t) {
    await t.as({ user: 'nobody', groups: ['visitors'] }).get(configMaps(t), { says: ['cannot list resource "configmaps"'] });
    await t.as({ token: 'unknown' }).get(configMaps(t));
  },
};
