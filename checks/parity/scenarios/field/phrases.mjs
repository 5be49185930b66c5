// Fragments of error text that other people's test suites, and operators themselves, search for.
const limits = {
  short: { type: 'string', minLength: 1 },
  long: { type: 'string', maxLength: 2 },
  word: { type: 'string', pattern: '^a+$' },
  low: { type: 'integer', minimum: 1 },
  high: { type: 'integer', maximum: 5 },
  ip: { type: 'string', format: 'ipv4' },
  typed: { type: 'integer' },
  choice: { type: 'string', enum: ['a'] },
  few: { type: 'array', minItems: 1, items: { type: 'string' } },
  many: { type: 'array', maxItems: 1, items: { type: 'string' } },
  keys: { type: 'object', minProperties: 1, additionalProperties: { type: 'string' } },
};
const gadgets = (t) => `/apis/phrases.test/v1/namespaces/${t.ns}/gadgets`;
export async function prepare(t) {
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties: limits } } } };
  await t.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'gadgets.phrases.test' },
    spec: {
      group: 'phrases.test',
      scope: 'Namespaced',
      names: { plural: 'gadgets', kind: 'Gadget' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  await t.eventually('served', async () => (await t.get('/apis/phrases.test/v1/gadgets')).status === 200, 60_000);
}
const schemaCase = (spec, phrase) => (t) =>
  t.post(gadgets(t), { apiVersion: 'phrases.test/v1', kind: 'Gadget', metadata: { name: 'a' }, spec }, { says: [phrase] });
const pod = { containers: [{ name: 'c', image: 'x' }] };
const workload = { selector: { matchLabels: { a: 'b' } }, template: { metadata: { labels: { a: 'b' } }, spec: pod } };
const changeCase = (prefix, plural, body, change, phrase) => async (t) => {
  const path = `${prefix}/namespaces/${t.ns}/${plural}`;
  await t.quietly.post(path, { metadata: { name: 'a' }, ...body });
  await t.patch(`${path}/a`, 'merge', change, { says: [phrase] });
};
export default {
  minLength: schemaCase({ short: '' }, 'should be at least 1 chars long'),
  maxLength: schemaCase({ long: 'abc' }, 'may not be more than 2'),
  pattern: schemaCase({ word: 'b' }, 'spec.word in body should match'),
  minimum: schemaCase({ low: 0 }, 'should be greater than or equal to 1'),
  maximum: schemaCase({ high: 6 }, 'should be less than or equal to 5'),
  format: schemaCase({ ip: 'x' }, 'in body must be of type ipv4'),
  type: schemaCase({ typed: 'x' }, 'in body must be of type integer'),
  enum: schemaCase({ choice: 'b' }, 'supported values: "a"'),
  minItems: schemaCase({ few: [] }, 'should have at least 1 items'),
  maxItems: schemaCase({ many: ['a', 'b'] }, 'must have at most 1 item'),
  minProperties: schemaCase({ keys: {} }, 'should have at least 1 properties'),
  'a selector is changed': changeCase(
    '/apis/apps/v1',
    'deployments',
    { spec: workload },
    { spec: { selector: { matchLabels: { c: 'd' } }, template: { metadata: { labels: { c: 'd' } } } } },
    'field is immutable',
  ),
  'a StatefulSet is changed': changeCase(
    '/apis/apps/v1',
    'statefulsets',
    { spec: workload },
    { spec: { serviceName: 'b' } },
    'updates to statefulset spec for fields',
  ),
  'a pod is changed': changeCase(
    '/api/v1',
    'pods',
    { spec: pod },
    { spec: { hostname: 'b' } },
    'pod updates may not change fields',
  ),
  'a cluster IP is changed': changeCase(
    '/api/v1',
    'services',
    { spec: { clusterIP: 'None' } },
    { spec: { clusterIP: '10.96.0.77', clusterIPs: ['10.96.0.77'], ports: [{ port: 80 }] } },
    'may not change once set',
  ),
  async 'a node port is taken'(t) {
    const service = (name) => ({ metadata: { name }, spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 30007 }] } });
    await t.quietly.post(`/api/v1/namespaces/${t.ns}/services`, service('a'));
    await t.post(`/api/v1/namespaces/${t.ns}/services`, service('b'), { says: ['provided port is already allocated'] });
  },
  async 'a finalizer is added too late'(t) {
    const path = `/api/v1/namespaces/${t.ns}/configmaps`;
    await t.quietly.post(path, { metadata: { name: 'a', finalizers: ['a.test/a'] } });
    await t.quietly.delete(`${path}/a`);
    await t.patch(
      `${path}/a`,
      'merge',
      { metadata: { finalizers: ['a.test/a', 'a.test/b'] } },
      { says: ['no new finalizers can be added'] },
    );
  },
};
