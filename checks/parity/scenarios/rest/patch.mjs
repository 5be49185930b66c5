// JSON patch, JSON merge patch and strategic merge patch.
import {
  configMap,
  configMaps,
  container,
  deployment,
  deployments,
  leases,
  must,
  OTHER_UID,
  only,
  owner,
  seed,
  sending,
  service,
  services,
  version,
} from './_objects.mjs';

export const concurrency = 4;

const TYPES = ['merge', 'strategic'];
const variables = (...names) => names.map((name) => ({ name, value: name.toLowerCase() }));
const keys = (...names) => names.map((name) => ({ name }));
const finalizers = (letters) => [...letters].map((letter) => `example.com/${letter}`);
const inPod = (spec) => ({ spec: { template: { spec } } });
const inMain = (fields) => inPod({ containers: [{ name: 'main', ...fields }] });
const podPart = (...fields) => only(...fields.map((name) => `spec.template.spec.${name}`));
const images = { pick: ({ spec }) => spec.template.spec.containers.map(({ name, image }) => `${name}=${image}`) };
const environment = podPart('containers.0.env');

/** Stores an object and returns a function that patches it as a dry run, so that each patch starts from the same state. */
async function subject(t, collection, body) {
  await seed(t, collection(t), body);
  return (type, patch, options) => t.patch(`${collection(t, body.metadata.name)}?dryRun=All`, type, patch, options);
}
const mapSubject = (t, data, metadata) => subject(t, configMaps, configMap('one', data, metadata));
const podSubject = (t, podSpec, spec) => subject(t, deployments, deployment('web', podSpec, spec));
const mainSubject = (t, fields) => podSubject(t, { containers: [container('main', fields)] });
const threeContainers = (t) => podSubject(t, { containers: ['a', 'b', 'c'].map((name) => container(name)) });

export default {
  async 'JSON patch runs its operations in order'(t) {
    await seed(t, configMaps(t), configMap('one', { a: '1', b: '2', c: '3' }));
    await t.patch(configMaps(t, 'one'), 'json', [
      { op: 'add', path: '/data/a', value: 'overwritten' },
      { op: 'copy', from: '/data', path: '/metadata/annotations' },
      { op: 'move', from: '/data/b', path: '/data/moved' },
      { op: 'replace', path: '/data/moved', value: 'replaced' },
      { op: 'remove', path: '/data/c' },
      { op: 'test', path: '/metadata/annotations/c', value: '3' },
    ]);
    await t.get(configMaps(t, 'one'));
  },

  async 'JSON patch addresses list items by index, by dash and from the end'(t) {
    const patch = await mapSubject(t, {}, { finalizers: finalizers('abc') });
    const at = (op, index) =>
      patch('json', [{ op, path: `/metadata/finalizers/${index}`, value: 'example.com/new' }], only('metadata.finalizers'));
    for (const index of [0, 3, '-', -1, 4, 'first']) await at('add', index);
    for (const index of [1, -1, 3, '-']) await at('remove', index);
    for (const index of [2, 3]) await at('replace', index);
  },

  async 'JSON patch unescapes ~0 and ~1 in paths'(t) {
    const patch = await mapSubject(t, {}, { labels: { 'example.com/a': '1' } });
    await patch('json', [{ op: 'replace', path: '/metadata/labels/example.com~1a', value: '2' }], only('metadata.labels'));
    await patch('json', [{ op: 'add', path: '/metadata/labels/example.com/b', value: '2' }]);
    await patch('json', [{ op: 'add', path: '/metadata/labels/a~01b', value: '2' }]);
  },

  async 'a failed JSON patch test discards the whole patch'(t) {
    await seed(t, configMaps(t), configMap('one'));
    await t.patch(configMaps(t, 'one'), 'json', [
      { op: 'add', path: '/data/b', value: '2' },
      { op: 'test', path: '/data/a', value: 1 },
    ]);
    await t.get(configMaps(t, 'one'));
  },

  async 'a JSON patch test compares structures, and null matches a missing member'(t) {
    const patch = await mapSubject(t, { a: '1', b: '2' });
    const tests = [
      ['/data', { b: '2', a: '1' }],
      ['/data', { a: '1' }],
      ['/data/absent', null],
      ['/data/a', null],
      ['/binaryData/a', null],
    ];
    for (const [path, value] of tests) await patch('json', [{ op: 'test', path, value }], only('data'));
  },

  async 'JSON patch needs its path to exist, except to replace a member'(t) {
    const patch = await mapSubject(t);
    await patch('json', [{ op: 'add', path: '/metadata/labels/a', value: 'b' }]);
    await patch('json', [{ op: 'remove', path: '/data/absent' }]);
    await patch('json', [{ op: 'replace', path: '/data/absent', value: 'x' }], only('data'));
    await patch('json', [{ op: 'add', path: '/data/a/below', value: 'x' }]);
  },

  async 'a malformed JSON patch is refused'(t) {
    const patch = await mapSubject(t);
    const malformed = [
      { op: 'remove', path: '/data/a' },
      '[',
      ['remove'],
      [{ op: 'erase', path: '/data/a' }],
      [{ op: 'remove' }],
      [{ path: '/data/a' }],
    ];
    for (const body of [...malformed, []]) await patch('json', body, only('data'));
  },

  async 'a JSON patch may have 10000 operations'(t) {
    await seed(t, configMaps(t), configMap('one'));
    for (const length of [10_000, 10_001]) {
      const { status } = await t.quietly.patch(
        configMaps(t, 'one'),
        'json',
        Array(length).fill({ op: 'test', path: '/data/a', value: '1' }),
      );
      t.record(`status with ${length}`, status);
    }
  },

  async 'a patch sees the defaults, and removed defaults come back'(t) {
    const patch = await podSubject(t, {}, { replicas: 5, revisionHistoryLimit: 2 });
    const shown = only('spec.replicas', 'spec.revisionHistoryLimit', 'spec.strategy');
    await patch(
      'json',
      [
        { op: 'test', path: '/spec/strategy/type', value: 'RollingUpdate' },
        { op: 'remove', path: '/spec/replicas' },
      ],
      shown,
    );
    for (const type of TYPES) await patch(type, { spec: { revisionHistoryLimit: null, strategy: null } }, shown);
  },

  async 'merge patch merges maps, and null removes'(t) {
    const patch = await mapSubject(t, { a: '1', b: '2' }, { labels: { l: 'v' } });
    await patch('merge', { data: { a: null, c: '3', absent: null } });
    await patch('merge', { metadata: { labels: null, annotations: { kept: 'x', dropped: null } }, data: {} });
  },

  async 'merge patch replaces lists whole and knows no directives'(t) {
    const patch = await threeContainers(t);
    await patch('merge', inPod({ containers: [container('b')] }), images);
    await patch('merge', inPod({ containers: [{ name: 'b' }] }));
    await patch('merge', inPod({ containers: [container('b', { $patch: 'delete' })] }), images);
  },

  async 'a merge or strategic patch must be a JSON object'(t) {
    const patch = await mapSubject(t);
    for (const type of TYPES)
      for (const body of ['{', '[]', '"text"', 'data: {a: b}', '', '{}']) await patch(type, body, only('data'));
  },

  async 'a patch that gives a field the wrong type is invalid'(t) {
    const patch = await mapSubject(t);
    for (const type of TYPES) await patch(type, { data: { a: 1 } });
    for (const type of TYPES) await patch(type, { metadata: { labels: ['a'] } });
    await patch('json', [{ op: 'add', path: '/immutable', value: 'yes' }]);
  },

  async 'a patch cannot change what identifies the object'(t) {
    const patch = await mapSubject(t);
    for (const metadata of [{ name: 'two' }, { name: null }, { namespace: 'default' }, { uid: OTHER_UID }]) {
      await patch('merge', { metadata });
    }
    await patch('merge', { kind: 'Secret' });
    await patch('merge', { metadata: { uid: null, namespace: null, creationTimestamp: null } });
  },

  async 'a resourceVersion in a patch is a precondition'(t) {
    const path = configMaps(t, 'one');
    const stale = await seed(t, configMaps(t), configMap('one'));
    await t.patch(path, 'merge', { metadata: { resourceVersion: version(stale) }, data: { a: '2' } }, only('data'));
    for (const type of TYPES) {
      await t.patch(path, type, { metadata: { resourceVersion: version(stale) } }, { says: ['the object has been modified'] });
    }
    await t.patch(path, 'json', [{ op: 'replace', path: '/metadata/resourceVersion', value: version(stale) }]);
    await t.patch(path, 'merge', { metadata: { resourceVersion: null }, data: { a: '3' } }, only('data'));
  },

  async 'racing patches all land'(t) {
    await seed(t, configMaps(t), configMap('one'));
    await Promise.all(
      [...'bcdefghijk'].map((key, i) => must(t.quietly.patch(configMaps(t, 'one'), TYPES[i % 2], { data: { [key]: key } }))),
    );
    await t.get(configMaps(t, 'one'));
  },

  async 'a patch never creates, and needs a patch media type'(t) {
    for (const type of TYPES) await t.patch(leases(t, 'absent'), type, { metadata: { name: 'absent' } });
    await seed(t, configMaps(t), configMap('one'));
    for (const type of ['application/json', 'application/yaml', 'application/merge-patch+json; charset=utf-8']) {
      await t.send('PATCH', configMaps(t, 'one'), { body: { data: { b: '2' } }, ...sending(type) });
    }
    await t.patch(`${configMaps(t, 'one')}?force=true`, 'merge', {});
  },

  async 'strategic patch merges list items by key, and puts new ones first'(t) {
    const patch = await threeContainers(t);
    await patch('strategic', inPod({ containers: [{ name: 'b', image: 'b:2' }] }), images);
    await patch('strategic', inPod({ containers: [container('d')] }), images);
    await patch('strategic', inPod({ containers: [{ name: 'b' }, container('d')] }), images);
    await patch('strategic', inPod({ containers: [] }), images);
  },

  async 'strategic patch follows the order of the items it names'(t) {
    const patch = await mainSubject(t, { env: variables('A', 'B', 'C', 'D') });
    const order = { pick: ({ spec }) => spec.template.spec.containers[0].env.map(({ name }) => name).join('') };
    for (const names of ['CA', 'DB', 'DCBA', 'XCYA', 'AXD']) await patch('strategic', inMain({ env: keys(...names) }), order);
  },

  async 'strategic patch replaces lists that have no merge key'(t) {
    const patch = await podSubject(t, {
      containers: [container('main', { args: ['a', 'b'] })],
      tolerations: [{ key: 'a' }, { key: 'b' }],
    });
    await patch('strategic', inMain({ args: ['c'] }), podPart('containers.0.args'));
    await patch('strategic', inPod({ tolerations: [{ key: 'c' }] }), podPart('tolerations'));
    await patch('strategic', inPod({ tolerations: [] }), podPart('tolerations'));
  },

  async 'merge keys differ from list to list'(t) {
    const patch = await podSubject(t, {
      containers: [container('main', { ports: [{ containerPort: 80 }], volumeMounts: [{ name: 'v', mountPath: '/a' }] })],
      volumes: [{ name: 'v', emptyDir: {} }],
      hostAliases: [{ ip: '192.0.2.7', hostnames: ['a'] }],
    });
    await patch(
      'strategic',
      inMain({ ports: [{ containerPort: 80, protocol: 'UDP' }, { containerPort: 81 }] }),
      podPart('containers.0.ports'),
    );
    await patch('strategic', inMain({ volumeMounts: [{ name: 'v', mountPath: '/b' }] }), podPart('containers.0.volumeMounts'));
    await patch('strategic', inPod({ hostAliases: [{ ip: '192.0.2.7', hostnames: ['b'] }] }), podPart('hostAliases'));
    await patch('strategic', { metadata: { ownerReferences: [owner('a')] } }, only('metadata.ownerReferences'));
  },

  async 'a list item without its merge key is refused'(t) {
    const patch = await mainSubject(t, { env: variables('A') });
    await patch('strategic', inPod({ containers: [{ image: 'other' }] }));
    await patch('strategic', inMain({ env: [{ $patch: 'delete', value: 'a' }] }));
  },

  async 'Service ports merge by number alone'(t) {
    const ports = [
      { name: 'tcp', port: 53 },
      { name: 'udp', port: 53, protocol: 'UDP' },
      { name: 'web', port: 80 },
    ];
    const patch = await subject(t, services, service('one', { ports }));
    await patch('strategic', { spec: { ports: [{ port: 53, targetPort: 5353 }] } }, only('spec.ports'));
    await patch('strategic', { spec: { ports: [{ port: 53, protocol: 'UDP', $patch: 'delete' }] } }, only('spec.ports'));
  },

  async '$patch: delete removes a list item or empties a map'(t) {
    const patch = await podSubject(t, {
      containers: [container('main', { env: variables('A', 'B') })],
      nodeSelector: { a: '1' },
    });
    await patch(
      'strategic',
      inMain({
        env: [
          { name: 'A', $patch: 'delete' },
          { name: 'ABSENT', $patch: 'delete' },
        ],
      }),
      environment,
    );
    await patch('strategic', inMain({ env: [{ name: 'A', $patch: 'delete' }, { name: 'A' }] }), environment);
    await patch('strategic', inPod({ nodeSelector: { $patch: 'delete' } }), podPart('nodeSelector'));
  },

  async '$patch: replace replaces a list or a map'(t) {
    const patch = await podSubject(t, {
      containers: [container('main', { env: variables('A', 'B') })],
      nodeSelector: { a: '1' },
    });
    await patch('strategic', inMain({ env: [...variables('C'), { $patch: 'replace' }] }), environment);
    await patch('strategic', inMain({ env: [{ $patch: 'replace' }] }), environment);
    await patch('strategic', inPod({ nodeSelector: { $patch: 'replace', b: '2' } }), podPart('nodeSelector'));
  },

  async 'an unknown $patch directive is refused'(t) {
    const patch = await mainSubject(t, { env: variables('A') });
    await patch('strategic', { spec: { $patch: 'erase' } });
    await patch('strategic', inMain({ env: [{ name: 'A', $patch: 'erase' }] }));
  },

  async '$retainKeys clears the other members of a union'(t) {
    const patch = await podSubject(t, { volumes: [{ name: 'v', emptyDir: {} }] });
    await patch('strategic', { spec: { strategy: { type: 'Recreate' } } });
    await patch('strategic', { spec: { strategy: { $retainKeys: ['type'], type: 'Recreate' } } }, only('spec.strategy'));
    await patch(
      'strategic',
      inPod({ volumes: [{ $retainKeys: ['name', 'secret'], name: 'v', secret: { secretName: 's' } }] }),
      podPart('volumes'),
    );
    await patch('strategic', { spec: { strategy: { $retainKeys: ['rollingUpdate'], type: 'Recreate' } } });
    await patch('strategic', { spec: { strategy: { $retainKeys: 'type' } } });
  },

  async '$setElementOrder reorders a list while it is merged'(t) {
    const patch = await threeContainers(t);
    const ordered = (names, containers) =>
      patch('strategic', inPod({ '$setElementOrder/containers': keys(...names), containers }), images);
    await ordered('cab');
    await ordered('adbc', [container('d')]);
    await ordered('ca', [{ name: 'b', $patch: 'delete' }]);
    await ordered('ca');
    await ordered('cxba');
  },

  async '$setElementOrder must agree with the items of the patch'(t) {
    const patch = await threeContainers(t);
    await patch('strategic', inPod({ '$setElementOrder/containers': keys('a', 'b'), containers: keys('b', 'a') }));
    await patch('strategic', inPod({ '$setElementOrder/containers': keys('a', 'b'), containers: [container('d')] }));
    await patch('strategic', inPod({ '$setElementOrder/containers': 'a' }));
  },

  async 'finalizers merge as a set, and $deleteFromPrimitiveList removes from it'(t) {
    const patch = await mapSubject(t, {}, { finalizers: finalizers('abc') });
    const change = (metadata) => patch('strategic', { metadata }, only('metadata.finalizers'));
    await change({ finalizers: finalizers('db') });
    await change({ '$deleteFromPrimitiveList/finalizers': finalizers('bx') });
    await change({
      '$deleteFromPrimitiveList/finalizers': finalizers('a'),
      '$setElementOrder/finalizers': finalizers('cdb'),
      finalizers: finalizers('d'),
    });
    await change({ finalizers: [] });
    await change({ finalizers: null });
  },

  async 'strategic patch drops nulls and directives from a subtree that it adds'(t) {
    const patch = await podSubject(t);
    await patch('strategic', inPod({ nodeSelector: { a: '1', b: null } }), podPart('nodeSelector'));
    await patch('strategic', inMain({ env: [{ name: 'A', $patch: 'delete' }, ...variables('B')] }), environment);
    await patch('strategic', inPod({ nodeSelector: { $patch: 'delete' } }), podPart('nodeSelector'));
  },

  async 'status conditions merge by type'(t) {
    await seed(t, deployments(t), deployment('web'));
    const change = (...conditions) =>
      t.patch(deployments(t, 'web/status'), 'strategic', { status: { conditions } }, only('status'));
    await change({ type: 'A', status: 'True', reason: 'First' });
    await change({ type: 'B', status: 'True' });
    await change({ type: 'A', status: 'False', reason: null }, { type: 'B', $patch: 'delete' });
  },
};
