// Server-side apply on built-in kinds.
import {
  clusterRoles,
  configMap,
  configMaps,
  container,
  deployment,
  deployments,
  must,
  OTHER_UID,
  object,
  only,
  owner,
  PAST,
  secrets,
  seed,
  service,
  services,
  version,
} from '../rest/_objects.mjs';
import { manager, ofMain, ofPod, owned, pair, partial } from './_ownership.mjs';

export const observing = { managedFields: true };
export const concurrency = 4;

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const MAIN = 'spec.template.spec.containers.0';

const map = (data, metadata) => configMap('one', data, metadata);
const bare = (metadata) => object('v1', 'ConfigMap', 'one', {}, metadata);
const mapManagers = (t) => pair(t, configMaps(t, 'one'), 'data');
const webManagers = (t, ...shown) => pair(t, deployments(t, 'web'), ...shown);
const withMain = (fields) => deployment('web', { containers: [container('main', fields)] });
const variables = (names) => [...names].map((name) => ({ name, value: name }));
const scale = (replicas) => object('autoscaling/v1', 'Scale', 'web', { spec: { replicas } });
const clientSideApplied = (data) => map(data, { annotations: { [LAST_APPLIED]: JSON.stringify(map(data)) } });

export default {
  async 'apply creates with 201, then updates with 200'(t) {
    const alice = manager(t, 'alice', configMaps(t, 'one'));
    const { body: first } = await alice.apply(map({ a: '1' }, { labels: { l: 'v' } }));
    const { body: second } = await alice.apply(map({ a: '1' }, { labels: { l: 'v' } }));
    t.record('same version', version(first) === version(second));
    await alice.apply(map({ a: '2' }));
  },

  async 'apply reads YAML, and needs a name in the body only to create'(t) {
    const [alice] = mapManagers(t);
    await alice.apply('apiVersion: v1\nkind: ConfigMap\ndata: {a: b}\n');
    await alice.apply('apiVersion: v1\nkind: ConfigMap\nmetadata: {name: two}\n');
    await alice.apply('apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: one\nimmutable: no\ndata:\n  a: |\n    text\n');
    await alice.apply('apiVersion: v1\nkind: ConfigMap\ndata: {a: b}\n');
  },

  async 'apply needs a field manager, a kind and the right API version'(t) {
    const [alice] = mapManagers(t);
    await t.patch(configMaps(t, 'one'), 'apply', map());
    for (const flaw of [{ kind: undefined }, { apiVersion: undefined }, { kind: 'Secret' }, { apiVersion: 'apps/v1' }]) {
      await alice.apply({ ...map(), ...flaw });
    }
    for (const text of ['a: [', '- a', '']) await alice.apply(text);
  },

  async 'apply refuses managedFields, a foreign namespace and invalid objects'(t) {
    const [alice] = mapManagers(t);
    await alice.apply(map({}, { managedFields: [{ manager: 'x', operation: 'Apply' }] }));
    await alice.apply(map({}, { namespace: 'default' }));
    await alice.apply(map({ 'bad key': '1' }));
    await manager(t, 'alice', configMaps({ ns: 'absent' }, 'one')).apply(map());
  },

  async 'apply refuses unknown fields and wrong types in every validation mode'(t) {
    const [alice] = mapManagers(t);
    for (const fieldValidation of ['Strict', 'Ignore']) {
      await t.patch(
        `${configMaps(t, 'one')}?fieldManager=a&fieldValidation=${fieldValidation}`,
        'apply',
        { ...map(), colour: 'red' },
        {
          says: ['field not declared in schema'],
        },
      );
      await alice.apply(map({ a: 1 }), { fieldValidation });
    }
    await t.get(configMaps(t));
  },

  async 'duplicate YAML keys in an apply follow the validation mode'(t) {
    const [alice] = mapManagers(t);
    const text = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: one}\ndata: {a: first, a: second}\n';
    for (const fieldValidation of ['Strict', 'Warn', 'Ignore']) await alice.apply(text, { fieldValidation });
  },

  async 'a resourceVersion or uid in an apply is a precondition'(t) {
    const [alice] = mapManagers(t);
    await alice.apply(map({ a: '1' }, { uid: OTHER_UID }));
    const stale = await alice.seed(map({ a: '1' }));
    await alice.apply(map({ a: '2' }, { resourceVersion: version(stale), uid: stale.metadata.uid }));
    await alice.force(map({ a: '3' }, { resourceVersion: version(stale) }));
    await alice.apply(map({ a: '3' }, { uid: OTHER_UID }));
  },

  async 'a dry-run apply creates, merges and conflicts without storing'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.apply(map({ a: '1' }), { dryRun: 'All' });
    await t.get(configMaps(t, 'one'));
    await alice.seed(map({ a: '1' }));
    await bob.apply(map({ a: '2' }), { dryRun: 'All' });
    await bob.apply(map({ a: '2' }), { dryRun: 'All', force: true });
    await t.get(configMaps(t, 'one'));
  },

  async 'a conflict names each field and owner, and force takes the fields'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.seed(map({ a: '1', b: '1', c: '1' }));
    await t.patch(`${configMaps(t, 'one')}?fieldManager=bob`, 'apply', map({ a: '2', b: '2', d: '2' }), {
      says: ['conflicts with "alice"'],
    });
    await bob.force(map({ a: '2', b: '2', d: '2' }));
    await alice.apply(map({ a: '1', c: '1' }));
  },

  async 'appliers of the same value share it until the last lets go'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.seed(map({ a: '1', b: '1' }));
    await bob.apply(map({ a: '1' }));
    await alice.apply(map({ a: '2', b: '1' }));
    await alice.apply(map({ b: '1' }));
    await bob.apply(bare());
  },

  async 'an apply conflicts with an updater, even of the same name'(t) {
    const [alice] = mapManagers(t);
    await alice.create(map({ a: '1', b: '1' }));
    await alice.apply(map({ a: '2' }));
    await alice.force(map({ a: '2', b: '1' }));
    await alice.apply(bare());
  },

  async 'an update never conflicts with an applier'(t) {
    const [alice, bob] = mapManagers(t);
    await alice.seed(map({ a: '1', b: '1' }));
    await bob.merge({ data: { a: '2', b: null } });
    await alice.apply(map({ a: '1', b: '1' }));
    await alice.apply(map({ b: '1' }));
  },

  async 'an applier owns no defaults, and a field it drops returns to its default'(t) {
    const [alice, bob] = webManagers(t, 'spec.replicas', 'spec.revisionHistoryLimit', 'metadata.generation');
    await alice.apply(deployment('web', {}, { replicas: 3 }));
    await bob.apply(partial('Deployment', { revisionHistoryLimit: 2 }));
    await alice.apply(deployment('web'));
  },

  async 'dropping a required field is invalid'(t) {
    const [alice] = webManagers(t);
    await alice.seed(deployment('web'));
    await alice.apply(deployment('web', { containers: [{ name: 'main' }] }));
  },

  async 'an applied null or empty value is owned, and removes nothing'(t) {
    const [alice, bob] = pair(t, configMaps(t, 'one'), 'data', 'metadata.labels');
    await alice.seed(map({ a: '1', b: '1' }));
    await alice.apply(map({ a: null, b: '1' }, { labels: {}, creationTimestamp: null }));
    await bob.apply(map(null));
    await bob.apply(map({ b: null }));
  },

  async 'managers own different items, and different fields of one item'(t) {
    const [alice, bob] = webManagers(t, 'spec.template.spec.containers');
    await alice.seed(deployment('web'));
    await bob.apply(ofPod({ containers: [{ name: 'main', workingDir: '/w' }, container('sidecar')] }));
    await bob.apply(ofMain({ image: 'other:1' }));
    await bob.apply(ofPod({ containers: [] }));
  },

  async "a dropped item takes an updater's fields with it, unless another applier holds it"(t) {
    const [alice, bob] = webManagers(t, `${MAIN}.env`);
    await alice.seed(withMain({ env: [{ name: 'A' }, { name: 'B' }] }));
    await bob.seed(ofMain({ env: variables('A') }));
    await must(t.quietly.patch(deployments(t, 'web'), 'strategic', ofMain({ env: variables('B') })));
    await alice.apply(withMain());
  },

  async "applied items take the applier's order, around the items of others"(t) {
    const order = { pick: ({ spec }) => spec.template.spec.containers[0].env.map(({ name }) => name).join('') };
    const [alice, bob] = ['alice', 'bob'].map((name) => manager(t, name, deployments(t, 'web'), order));
    await alice.apply(withMain({ env: variables('ABC') }));
    await bob.apply(ofMain({ env: variables('XY') }));
    await alice.apply(withMain({ env: variables('CAB') }));
    await bob.apply(ofMain({ env: variables('YZAX') }));
    await alice.apply(withMain({ env: variables('DB') }));
  },

  async "a port's key includes its defaulted protocol"(t) {
    const [alice, bob] = pair(t, services(t, 'one'), 'spec.ports');
    await alice.apply(service('one', { ports: [{ name: 'tcp', port: 53 }] }));
    await bob.apply(service('one', { ports: [{ name: 'udp', port: 53, protocol: 'UDP' }] }));
    await bob.apply(service('one', { ports: [{ name: 'renamed', port: 53, protocol: 'TCP' }] }));
  },

  async 'an applied list may not repeat or omit a key'(t) {
    const [alice] = webManagers(t);
    await alice.apply(withMain({ env: variables('AA') }));
    await alice.apply(withMain({ ports: [{ containerPort: 80 }, { containerPort: 80, protocol: 'TCP' }] }));
    await alice.apply(withMain({ env: [{ value: 'nameless' }] }));
    await t.get(deployments(t));
  },

  async 'finalizers are a set'(t) {
    const [alice, bob] = pair(t, configMaps(t, 'one'), 'metadata.finalizers');
    const holding = (letters) => bare({ finalizers: [...letters].map((letter) => `example.com/${letter}`) });
    await alice.apply(holding('ab'));
    await bob.apply(holding('bc'));
    await alice.apply(holding(''));
  },

  async 'an apply that drops the last finalizer finishes a deletion'(t) {
    const [alice] = mapManagers(t);
    await alice.seed(map({ a: '1' }, { finalizers: ['example.com/hold'] }));
    await must(t.quietly.delete(configMaps(t, 'one')));
    await alice.apply(map({ a: '1' }));
    await t.get(configMaps(t, 'one'));
  },

  async 'an atomic list is shared only when equal, and replaced whole'(t) {
    const [alice, bob] = webManagers(t, `${MAIN}.args`);
    await alice.seed(withMain({ args: ['a', 'b'] }));
    await bob.apply(ofMain({ args: ['b', 'a'] }));
    await bob.apply(ofMain({ args: ['a', 'b'] }));
    await bob.force(ofMain({ args: ['c'] }));
  },

  async "a Service's selector is an atomic map"(t) {
    const [alice, bob] = pair(t, services(t, 'one'), 'spec.selector');
    const selecting = object('v1', 'Service', 'one', { spec: { selector: { b: '2' } } });
    await alice.seed(service('one', { selector: { a: '1' } }));
    await bob.apply(selecting);
    await bob.force(selecting);
  },

  async 'an owner reference is an atomic item of a keyed list'(t) {
    const [alice, bob] = pair(t, configMaps(t, 'one'), 'metadata.ownerReferences');
    await alice.apply(bare({ ownerReferences: [owner('a', { controller: true })] }));
    await bob.apply(bare({ ownerReferences: [owner('a', { blockOwnerDeletion: true })] }));
    await bob.force(bare({ ownerReferences: [owner('b'), owner('a', { blockOwnerDeletion: true })] }));
  },

  async 'apply does not clear the other members of a union'(t) {
    const [alice, bob] = webManagers(t, 'spec.strategy', 'spec.template.spec.volumes');
    await alice.seed(deployment('web', { volumes: [{ name: 'v', emptyDir: {} }] }));
    await bob.force(ofPod({ volumes: [{ name: 'v', secret: { secretName: 's' } }] }));
    await bob.force(partial('Deployment', { strategy: { type: 'Recreate' } }));
    await alice.apply(deployment('web', { volumes: [{ name: 'v', secret: { secretName: 's' } }] }));
  },

  async 'quantities are compared as written, not as amounts'(t) {
    const [alice, bob] = webManagers(t, `${MAIN}.resources`, 'metadata.generation');
    await alice.apply(withMain({ resources: { limits: { cpu: '1000m' } } }));
    await alice.apply(withMain({ resources: { limits: { cpu: 1 } } }));
    await bob.apply(ofMain({ resources: { limits: { cpu: '1000m' } } }));
    await bob.apply(ofMain({ resources: { limits: { cpu: '1' } } }));
  },

  async 'an applier of stringData owns that, and never removes the data'(t) {
    const [alice] = pair(t, secrets(t, 'one'), 'data', 'stringData');
    await alice.apply(object('v1', 'Secret', 'one', { stringData: { a: '1', b: '2' } }));
    await alice.apply(object('v1', 'Secret', 'one', { stringData: { a: '3' } }));
  },

  async 'apply ignores status on the object, and spec on the status subresource'(t) {
    const both = (replicas) => ({ ...deployment('web', {}, { replicas }), status: { replicas } });
    const status = manager(t, 'bob', deployments(t, 'web/status'), owned('spec.replicas', 'status'));
    await status.apply(both(1));
    await webManagers(t, 'spec.replicas', 'status')[0].apply(both(2));
    await status.apply(both(3));
  },

  async 'controllers apply their own conditions side by side'(t) {
    await pair(t, services(t, 'one'))[0].seed(service('one'));
    const [alice, bob] = pair(t, services(t, 'one/status'), 'status');
    const reporting = (type, status) =>
      object('v1', 'Service', 'one', {
        status: { conditions: [{ type, status, reason: 'Seen', message: '', lastTransitionTime: PAST }] },
      });
    await alice.apply(reporting('A', 'True'));
    await bob.apply(reporting('B', 'True'));
    await bob.apply(reporting('A', 'False'));
    await alice.apply(reporting('C', 'True'));
  },

  async 'an apply to scale conflicts with the owner of replicas, and the reverse'(t) {
    const [alice] = webManagers(t, 'spec.replicas');
    const scaler = manager(t, 'scaler', deployments(t, 'web/scale'), owned('spec'));
    await alice.seed(deployment('web', {}, { replicas: 2 }));
    await scaler.apply(scale(5));
    await scaler.force(scale(5));
    await alice.apply(deployment('web', {}, { replicas: 2 }));
    await alice.apply(deployment('web'));
  },

  async 'the first apply to an untracked object gives its fields to before-first-apply'(t) {
    const [alice] = mapManagers(t);
    await seed(t, configMaps(t), map({ a: '1', b: '1' }));
    await must(t.quietly.patch(configMaps(t, 'one'), 'merge', { metadata: { managedFields: [{}] } }));
    await alice.apply(map({ a: '2' }));
    await alice.apply(map({ a: '1', c: '1' }));
  },

  async 'kubectl takes over what it applied client-side, and others may not'(t) {
    const path = configMaps(t, 'one');
    await must(t.quietly.post(`${configMaps(t)}?fieldManager=kubectl-client-side-apply`, clientSideApplied({ a: '1', b: '1' })));
    await manager(t, 'alice', path).apply(map({ a: '2' }));
    await manager(t, 'kubectl', path, owned('data')).apply(map({ a: '2' }));
  },

  async 'kubectl still conflicts where the object has drifted from its annotation'(t) {
    const path = configMaps(t, 'one');
    await seed(t, configMaps(t), clientSideApplied({ a: '1', b: '1' }));
    await must(t.quietly.patch(`${path}?fieldManager=bob`, 'merge', { data: { b: 'edited', c: 'added' } }));
    await manager(t, 'kubectl', path).apply(map({ a: '2', b: '2', c: '2' }));
  },

  async 'an apply by kubectl rewrites an existing last-applied annotation, and adds none'(t) {
    const kubectl = manager(t, 'kubectl', configMaps(t, 'one'), only('metadata.annotations'));
    await seed(t, configMaps(t), clientSideApplied({ a: '1' }));
    await kubectl.apply(map({ z: '2', a: '1' }, { labels: { l: 'v' } }));
    await manager(t, 'alice', configMaps(t, 'one'), only('metadata.annotations')).apply(map({ b: '1' }));
    await manager(t, 'kubectl', configMaps(t, 'two'), only('metadata.annotations')).apply(configMap('two'));
  },

  async 'apply serves cluster-wide kinds'(t) {
    const [alice, bob] = pair(t, `${clusterRoles}/${t.ns}`, 'rules', 'metadata.namespace');
    const role = (verb, metadata) =>
      object(
        'rbac.authorization.k8s.io/v1',
        'ClusterRole',
        t.ns,
        { rules: [{ nonResourceURLs: ['/x'], verbs: [verb] }] },
        metadata,
      );
    await alice.apply(role('get', { namespace: t.ns }));
    await bob.apply(role('post'));
  },

  async 'racing appliers of different fields all land'(t) {
    const url = (key) => `${configMaps(t, 'one')}?fieldManager=${key}`;
    await must(t.quietly.patch(url('a'), 'apply', map({ a: '1' })));
    await Promise.all([...'bcdefg'].map((key) => must(t.quietly.patch(url(key), 'apply', map({ [key]: '1' })))));
    await t.get(configMaps(t, 'one'), owned('data'));
  },
};
