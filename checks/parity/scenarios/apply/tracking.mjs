// How create, update and patch keep metadata.managedFields.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  accept,
  configMap,
  configMaps,
  container,
  deployment,
  deployments,
  lease,
  leases,
  must,
  object,
  owner,
  PAST,
  pod,
  pods,
  roles,
  secrets,
  seed,
  service,
  services,
  version,
} from '../rest/_objects.mjs';
import { PROTOBUF } from '../rest/_wire.mjs';
import { manager, owned, owners, pair } from './_ownership.mjs';

export const observing = { managedFields: true };
export const concurrency = 4;

const mapManagers = (t) => pair(t, configMaps(t, 'one'), 'data');
const entry = (name, key, rest) => ({
  manager: name,
  operation: 'Update',
  apiVersion: 'v1',
  time: PAST,
  fieldsType: 'FieldsV1',
  fieldsV1: { 'f:data': { [`f:${key}`]: {} } },
  ...rest,
});
const withEntries = (managedFields, data = { a: '1', b: '2' }) => configMap('one', data, { managedFields });

export default {
  async 'a create owns what it sent, containers included, but not the identity of the object'(t) {
    const metadata = {
      generateName: 'x-',
      labels: { l: 'v' },
      annotations: { n: 'v' },
      finalizers: ['example.com/a'],
      ownerReferences: [owner('a')],
    };
    await t.post(`${configMaps(t)}?fieldManager=alice`, configMap('one', { a: '1' }, metadata));
    await t.get(configMaps(t));
  },

  async 'an object created with nothing to own has no entry, and updates add none'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.create(configMap('one', {}));
    await bob.merge({ data: { a: '1' } });
  },

  async 'the manager defaults to the user agent up to its first slash'(t) {
    for (const agent of ['kubectl/v1.34.3 (linux/amd64)', 'my tool', 'x'.repeat(200)]) {
      await t.post(`${configMaps(t)}?dryRun=All`, configMap('one'), { send: { 'user-agent': agent }, ...owned() });
    }
  },

  async 'the creator owns the defaults of a Deployment, and not its status'(t) {
    const main = container('main', {
      ports: [{ containerPort: 80 }],
      env: [{ name: 'A' }],
      args: ['a'],
      resources: { limits: { cpu: '1' } },
    });
    await t.post(deployments(t), { ...deployment('web', { containers: [main] }), status: { replicas: 1 } }, owned());
  },

  async 'nobody owns what admission, allocation or the registry adds'(t) {
    await t.post(pods(t), pod('one', { automountServiceAccountToken: undefined }), owned());
    await t.post(services(t), service('one', { clusterIP: undefined, type: 'NodePort', selector: { app: 'web' } }), owned());
    await t.post('/api/v1/namespaces', { metadata: { name: `${t.ns}-2` } }, owned());
  },

  async "an updater of a Secret's stringData owns its data"(t) {
    await t.post(secrets(t), object('v1', 'Secret', 'one', { stringData: { a: '1' } }), owned('data'));
  },

  async 'an update takes the fields it changes and leaves the rest'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.create(configMap('one', { a: '1', b: '2' }));
    await bob.put(configMap('one', { a: '1', b: 'changed', c: '3' }));
    await alice.put(configMap('one', { a: '1', b: 'changed', c: 'changed' }));
  },

  async 'every kind of patch is recorded as an Update'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.create(configMap('one'));
    await bob.merge({ data: { b: '2' } });
    await bob.strategic({ metadata: { labels: { l: 'v' } } });
    await bob.json([{ op: 'move', from: '/data/a', path: '/data/c' }]);
  },

  async 'writing the same value takes no ownership'(t) {
    const [alice, bob] = mapManagers(t);
    const { body: created } = await alice.create(configMap('one'));
    const { body } = await bob.merge({ data: { a: '1' } });
    t.record('same version', version(body) === version(created));
  },

  async 'a removed field leaves its owner, and an emptied entry disappears'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.create(configMap('one', { a: '1', b: '2' }));
    await bob.merge({ data: { a: null } });
    await bob.merge({ data: null });
  },

  async 'keyed lists are owned by item, and atomic lists whole'(t) {
    const [alice, bob] = pair(t, services(t, 'one'));
    await alice.create(service('one', { selector: { a: '1' } }));
    await bob.strategic({
      spec: {
        ports: [
          { name: 'dns', port: 53, protocol: 'UDP' },
          { port: 80, targetPort: 8080 },
        ],
        selector: { b: '2' },
      },
    });
    const [carol, dave] = pair(t, roles(t, 'one'));
    const rule = (verb) => ({ apiGroups: [''], resources: ['pods'], verbs: [verb] });
    await carol.create({ metadata: { name: 'one' }, rules: [rule('get')] });
    await dave.json([{ op: 'add', path: '/rules/-', value: rule('list') }]);
  },

  async 'reordering a keyed list or a set takes no ownership'(t) {
    const [alice, bob] = pair(t, configMaps(t, 'one'), 'metadata.finalizers');
    await alice.create(
      configMap('one', {}, { finalizers: ['example.com/a', 'example.com/b'], ownerReferences: [owner('a'), owner('b')] }),
    );
    await bob.merge({ metadata: { finalizers: ['example.com/b', 'example.com/a'], ownerReferences: [owner('b'), owner('a')] } });
  },

  async 'a list with duplicate keys can be tracked'(t) {
    const env = [
      { name: 'A', value: '1' },
      { name: 'A', value: '2' },
      { name: 'B', value: '3' },
    ];
    await t.post(deployments(t), deployment('web', { containers: [container('main', { env })] }), owned());
  },

  async 'a status write has its own entry, holding status only'(t) {
    const [alice] = pair(t, services(t, 'one'));
    await alice.create(service('one'));
    const conditions = [{ type: 'Ready', status: 'True', reason: 'Seen', message: '', lastTransitionTime: PAST }];
    await manager(t, 'alice', services(t, 'one/status'), owned()).merge({
      spec: { sessionAffinity: 'ClientIP' },
      status: { conditions },
    });
    await manager(t, 'bob', services(t, 'one'), owned()).merge({ status: { conditions: null } });
  },

  async 'a scale write moves replicas to an entry of the parent'(t) {
    await seed(t, deployments(t), deployment('web'));
    await manager(t, 'scaler', deployments(t, 'web/scale')).merge({ spec: { replicas: 3 } });
    await t.get(deployments(t, 'web'), owned('spec.replicas'));
  },

  async 'one manager has an entry for each API version it writes in'(t) {
    const path = (apiVersion) => `/apis/autoscaling/${apiVersion}/namespaces/${t.ns}/horizontalpodautoscalers/one`;
    const spec = {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
      maxReplicas: 3,
      targetCPUUtilizationPercentage: 50,
    };
    await manager(t, 'alice', path('v1'), owned()).create({ metadata: { name: 'one' }, spec });
    await manager(t, 'alice', path('v2'), owned()).merge({ spec: { maxReplicas: 4 } });
  },

  async 'an update that leaves managedFields out or null keeps them'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.create(configMap('one'));
    await bob.put(withEntries(undefined, { a: '1' }));
    await bob.merge({ metadata: { managedFields: null } });
  },

  async 'one empty entry clears managedFields, and updates do not start them again'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.create(configMap('one'));
    await bob.merge({ metadata: { managedFields: [{}] } });
    await bob.merge({ data: { b: '2' } });
  },

  async 'an empty list clears managedFields too'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.create(configMap('one'));
    await bob.put(withEntries([], { a: '1' }));
  },

  async 'an update may rewrite the entries, while a create owns all it sends'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.create(withEntries([entry('restored', 'a')]));
    await bob.put(withEntries([entry('x', 'a'), entry('y', 'b', { operation: 'Apply' })]));
    await bob.json([{ op: 'replace', path: '/metadata/managedFields/0/manager', value: 'renamed' }]);
  },

  async 'malformed entries in an update are ignored'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.create(configMap('one', { a: '1', b: '2' }));
    for (const flaw of [{ operation: 'Guess' }, { fieldsType: 'FieldsV2' }, { apiVersion: '' }, { fieldsV1: { 'k:{': {} } }]) {
      await bob.put(withEntries([entry('x', 'a', flaw)]));
    }
  },

  async 'entries are ordered by operation, then time, then manager'(t) {
    await seed(t, configMaps(t), configMap('one', { a: '1', b: '2', c: '3', d: '4' }));
    const later = '2002-02-03T04:05:06Z';
    const entries = [
      entry('a-late', 'a', { time: later }),
      entry('z', 'b'),
      entry('y', 'c'),
      entry('z-applier', 'd', { operation: 'Apply', time: later }),
    ];
    await t.patch(configMaps(t, 'one'), 'merge', { metadata: { managedFields: entries } });
  },

  async 'a subresource cannot rewrite managedFields'(t) {
    await seed(t, services(t), service('one'));
    await manager(t, 'bob', services(t, 'one/status'), owned()).merge({ metadata: { managedFields: [{}] } });
  },

  async 'beyond ten updaters the oldest are merged into ancient-changes'(t) {
    await seed(t, configMaps(t), configMap('one', {}));
    const keys = [...'abcdefghij'];
    const entries = keys.map((key, index) => entry(`m-${key}`, key, { time: `${2001 + index}-02-03T04:05:06Z` }));
    const data = Object.fromEntries(keys.map((key) => [key, '1']));
    await must(t.quietly.put(configMaps(t, 'one'), configMap('one', data)));
    await must(t.quietly.put(configMaps(t, 'one'), withEntries(entries, data)));
    await manager(t, 'eleventh', configMaps(t, 'one'), owned()).merge({ data: { k: '1' } });
  },

  async "an entry's time moves only when its manager changes something"(t) {
    const path = leases(t, 'one');
    const [alice, bob] = pair(t, path);
    const first = await alice.seed(lease('one', { holderIdentity: 'a', leaseDurationSeconds: 5 }));
    const compare = (step, { body }) =>
      t.record(step, { time: owners(body)[0].time === owners(first)[0].time, version: version(body) === version(first) });
    await sleep(1100);
    compare('the same after an idle apply', await alice.apply(lease('one', { holderIdentity: 'a', leaseDurationSeconds: 5 })));
    compare('the same after losing a field', await bob.merge({ spec: { leaseDurationSeconds: 6 } }));
    compare('the same after a change', await alice.apply(lease('one', { holderIdentity: 'b' })));
  },

  async 'managedFields survive protobuf and appear in partial metadata'(t) {
    const path = configMaps(t, 'one');
    await seed(t, configMaps(t), configMap('one'));
    const { bytes } = await t.quietly.get(path, accept(PROTOBUF));
    await t.put(`${path}?fieldManager=bob`, bytes, { send: { 'content-type': PROTOBUF } });
    await t.get(path, accept('application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1'));
  },

  async 'nobody owns the finalizer and timestamps that a delete adds'(t) {
    await seed(t, configMaps(t), configMap('one'));
    await t.delete(`${configMaps(t, 'one')}?propagationPolicy=Foreground`);
  },
};
