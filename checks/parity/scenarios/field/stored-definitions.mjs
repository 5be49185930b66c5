// A definition that an older release accepted may keep its flaw through an update. The cases write such ones straight into etcd.
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const base64 = (text) => Buffer.from(text).toString('base64');

export const store = 'etcd';

async function storeThenAddColumn(t, group, spec, more) {
  const name = `buoys.${group}`;
  const names = { plural: 'buoys', singular: 'buoy', kind: 'Buoy', listKind: 'BuoyList' };
  const versions = [
    { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', properties: { spec } } } },
  ];
  const stored = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name, uid: group, generation: 1, creationTimestamp: '2019-06-01T00:00:00Z' },
    spec: { group, scope: 'Cluster', names, versions, ...more },
    status: { storedVersions: ['v1'] },
  };
  const key = base64(`/registry/apiextensions.k8s.io/customresourcedefinitions/${name}`);
  await fetch(`${t.server.etcd.url}/v3/kv/put`, {
    method: 'POST',
    body: JSON.stringify({ key, value: base64(JSON.stringify(stored)) }),
  });
  await t.eventually('it is read', async () => (await t.quietly.get(`${DEFINITIONS}/${name}`)).status === 200);
  const value = [{ name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' }];
  await t.patch(`${DEFINITIONS}/${name}`, 'json', [{ op: 'add', path: '/spec/versions/0/additionalPrinterColumns', value }], {
    pick: () => 'accepted',
  });
}

export default {
  'a list whose key is neither required nor defaulted': (t) =>
    storeThenAddColumn(t, 'keys.example.com', {
      type: 'array',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['id'],
      items: { type: 'object', properties: { id: { type: 'string' } } },
    }),

  'a schema that is not structural': (t) =>
    storeThenAddColumn(t, 'loose.example.com', { properties: { depth: { type: 'integer' } } }, { preserveUnknownFields: true }),
};
