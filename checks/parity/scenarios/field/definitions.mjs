// Corners of custom resources: conditions of a definition, embedded objects, and values that are in the store already.
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
const embedded = { ...open, 'x-kubernetes-embedded-resource': true };
const groupOf = (t) => `${t.ns}.example.com`;
const nameOf = (t) => `kites.${groupOf(t)}`;
const kites = (t) => `/apis/${groupOf(t)}/v1/kites`;
const kite = (t, rest) => ({ apiVersion: `${groupOf(t)}/v1`, kind: 'Kite', metadata: { name: 'red' }, ...rest });

export const store = 'etcd';

function definition(t, properties, { metadata, ...spec } = {}) {
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', properties } } }];
  const names = { plural: 'kites', singular: 'kite', kind: 'Kite', listKind: 'KiteList' };
  const type = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
  return {
    ...type,
    metadata: { name: nameOf(t), ...metadata },
    spec: { group: groupOf(t), scope: 'Cluster', names, versions, ...spec },
  };
}

async function define(t, properties, more) {
  await t.quietly.post(DEFINITIONS, definition(t, properties, more));
  await t.eventually('kites are served', async () => (await t.quietly.get(kites(t))).status === 200);
}

async function putInEtcd(t, key, object) {
  const body = JSON.stringify({ key: btoa(`/registry/${key}`), value: btoa(JSON.stringify(object)) });
  await fetch(`${t.server.etcd.url}/v3/kv/put`, { method: 'POST', body });
}

async function condition(t, type) {
  const find = async () =>
    (await t.quietly.get(`${DEFINITIONS}/${nameOf(t)}`)).body.status?.conditions?.find((one) => one.type === type);
  const found = await t.eventually(type, find, 5000).catch(() => undefined);
  return found && { status: found.status, reason: found.reason };
}

export default {
  async 'a definition whose conversion webhook has a broken caBundle is not established'(t) {
    const clientConfig = { url: 'https://127.0.0.1:1/', caBundle: btoa('not a certificate') };
    await t.quietly.post(
      DEFINITIONS,
      definition(t, {}, { conversion: { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } } }),
    );
    await new Promise((settled) => setTimeout(settled, 2000));
    t.record('Established', await condition(t, 'Established'));
  },

  async 'a stored definition that is not structural gets a condition that says so'(t) {
    const old = definition(
      t,
      { spec: { properties: { tail: { type: 'integer' } } } },
      { metadata: { uid: t.ns, generation: 1 }, preserveUnknownFields: true },
    );
    await putInEtcd(t, `apiextensions.k8s.io/customresourcedefinitions/${nameOf(t)}`, {
      ...old,
      status: { storedVersions: ['v1'] },
    });
    t.record('NonStructuralSchema', await condition(t, 'NonStructuralSchema'));
  },

  async 'an apply cannot create, even as a dry run, while a finalizer holds the deleted definition'(t) {
    await define(t, { spec: open }, { metadata: { finalizers: ['example.com/hold'] } });
    await t.quietly.delete(`${DEFINITIONS}/${nameOf(t)}`);
    await new Promise((settled) => setTimeout(settled, 2000));
    t.record('Terminating', await condition(t, 'Terminating'));
    await t.patch(`${kites(t)}/red?fieldManager=a&dryRun=All`, 'apply', kite(t), {
      says: ['while custom resource definition is terminating'],
    });
  },

  async 'metadata of the wrong type in a stored object is dropped on reading'(t) {
    await define(t, { inner: embedded });
    const inner = { apiVersion: 'a/v1', kind: 'Inner', metadata: { name: 'in', annotations: { count: 7 }, colour: 'red' } };
    await putInEtcd(
      t,
      `${groupOf(t)}/kites/red`,
      kite(t, { metadata: { name: 'red', uid: 'one', annotations: { count: 7 }, colour: 'red' }, inner }),
    );
    await t.eventually('it is read', async () => (await t.quietly.get(`${kites(t)}/red`)).status !== 404);
    await t.get(`${kites(t)}/red`);
    await t.patch(`${kites(t)}/red`, 'merge', { metadata: { labels: { a: 'b' } } });
  },

  async 'an update checks the name of an embedded object'(t) {
    await define(t, { inner: embedded });
    await t.quietly.post(kites(t), kite(t, { inner: { apiVersion: 'a/v1', kind: 'Inner', metadata: { name: 'in' } } }));
    await t.patch(`${kites(t)}/red`, 'merge', {
      metadata: { labels: { a: 'b c' } },
      inner: { kind: '%', metadata: { name: '..' } },
    });
  },
};
