// Everything here also holds for kube-controller-manager. See cluster.ts.
import { describe, expect, test } from 'vitest';
import { claimNamed, podNamed, useCluster, widgets } from './cluster.ts';

const cluster = useCluster();
const { create, read, gone, until, release } = cluster;
const HOLD = ['example.com/hold'];
const ROLES = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

const ownerOf = ({ apiVersion, kind, metadata: { name, uid } }, more = {}) => ({ apiVersion, kind, name, uid, ...more });
const blocking = (owner) => ownerOf(owner, { blockOwnerDeletion: true });
const metadataOf = async (object) => (await read(object))?.metadata;
const customPath = ({ metadata }, plural = 'widgets') => `/apis/example.com/v1/namespaces/${metadata.name}/${plural}`;
const widget = (namespace, metadata) => create(customPath(namespace), { apiVersion: 'example.com/v1', kind: 'Widget', metadata });

/** Makes ConfigMaps in a new namespace. */
async function maker() {
  const namespace = await cluster.namespace();
  const make = (name, ownerReferences, finalizers) =>
    create(`${namespace.path}/configmaps`, { metadata: { name, ownerReferences, finalizers } });
  return Object.assign(make, { namespace });
}

describe.concurrent('garbage collection', () => {
  test('in the background it goes down a chain of built-in and custom kinds', async () => {
    const make = await maker();
    const owner = await make('owner');
    const child = await widget(make.namespace, { name: 'child', ownerReferences: [ownerOf(owner)] });
    const grandchild = await make('grandchild', [ownerOf(child)]);
    await cluster.settled();
    expect(await read(grandchild)).toBeDefined();
    await cluster.delete(owner.path);
    for (const object of [child, grandchild]) await gone(object);
  });

  test('an object with another owner stays, and loses the reference', async () => {
    const make = await maker();
    const [first, second] = [await make('first'), await make('second')];
    const shared = await make('shared', [blocking(first), ownerOf(second)]);
    await cluster.delete(first.path, { propagationPolicy: 'Foreground' });
    await gone(first);
    expect((await metadataOf(shared)).ownerReferences).toEqual([ownerOf(second)]);
  });

  test('in the foreground an owner waits for blocking dependents at every depth, and for no others', async () => {
    const make = await maker();
    const owner = await make('owner');
    const child = await make('child', [blocking(owner)]);
    const grandchild = await make('grandchild', [blocking(child)], HOLD);
    const loose = await make('loose', [ownerOf(owner)], HOLD);
    await cluster.settled();
    await cluster.delete(owner.path, { propagationPolicy: 'Foreground' });
    for (const held of [grandchild, loose]) await until(async () => (await metadataOf(held)).deletionTimestamp).toBeDefined();
    await cluster.settled();
    for (const waiting of [owner, child]) expect((await metadataOf(waiting)).finalizers).toEqual(['foregroundDeletion']);
    await release(grandchild);
    await gone(owner);
    expect([await read(child), (await metadataOf(loose)).finalizers]).toEqual([undefined, HOLD]);
  });

  test('an owner goes when its dependent stops blocking', async () => {
    const make = await maker();
    const owner = await make('owner');
    const child = await make('child', [blocking(owner)], HOLD);
    await cluster.delete(owner.path, { propagationPolicy: 'Foreground' });
    await until(async () => (await metadataOf(child)).deletionTimestamp).toBeDefined();
    await cluster.patch(child.path, 'merge', { metadata: { ownerReferences: [ownerOf(owner)] } });
    await gone(owner);
  });

  test.each([2, 3])('a ring of %i blocking owners is deleted in the foreground', async (length) => {
    const make = await maker();
    const ring = [await make('member-0')];
    while (ring.length < length) ring.push(await make(`member-${ring.length}`, [blocking(ring.at(-1))]));
    await cluster.patch(ring[0].path, 'merge', { metadata: { ownerReferences: [blocking(ring.at(-1))] } });
    await cluster.settled();
    await cluster.delete(ring[0].path, { propagationPolicy: 'Foreground' });
    for (const member of ring) await gone(member);
  });

  test('orphans stay, with no owner', async () => {
    const make = await maker();
    const owner = await make('owner');
    const child = await make('child', [blocking(owner)]);
    await cluster.settled();
    await cluster.delete(owner.path, { propagationPolicy: 'Orphan' });
    await gone(owner);
    await cluster.settled();
    expect(await metadataOf(child)).not.toHaveProperty('ownerReferences');
  });

  test("a dependent's own orphan finalizer keeps what it owns", async () => {
    const make = await maker();
    const owner = await make('owner');
    const child = await make('child', [ownerOf(owner)], ['orphan']);
    const grandchild = await make('grandchild', [ownerOf(child)]);
    await cluster.settled();
    await cluster.delete(owner.path);
    await gone(child);
    expect(await metadataOf(grandchild)).not.toHaveProperty('ownerReferences');
  });

  test('an owner that a finalizer holds keeps its dependents', async () => {
    const make = await maker();
    const owner = await make('owner', undefined, HOLD);
    const child = await make('child', [ownerOf(owner)]);
    await cluster.delete(owner.path);
    await cluster.settled();
    expect(await metadataOf(child)).not.toHaveProperty('deletionTimestamp');
    await release(owner);
    await gone(child);
  });

  test('an owner with another uid, or in another namespace, is no owner', async () => {
    const [make, makeElsewhere] = [await maker(), await maker()];
    const owner = await make('owner');
    await gone(await make('stale', [ownerOf(owner, { uid: '00000000-0000-0000-0000-000000000000' })]));
    await gone(await makeElsewhere('far', [ownerOf(owner)]));
  });

  test('a cluster-wide object can own a namespaced one, and not the other way round', async () => {
    const make = await maker();
    const owner = await make('owner');
    const role = await create(ROLES, { metadata: { name: 'owned-by-namespaced', ownerReferences: [ownerOf(owner)] } });
    const child = await make('child', [ownerOf(role)]);
    await cluster.delete(owner.path);
    await cluster.settled();
    expect([await read(role), await read(child)]).not.toContain(undefined);
    await cluster.delete(role.path);
    await gone(child);
  });

  test.each([
    ['kind', { apiVersion: 'nowhere.example/v1', kind: 'Ghost' }],
    ['version', { apiVersion: 'apps/v9', kind: 'Deployment' }],
  ])('an object stays while the %s of its owner is not served', async (_, type) => {
    const child = await (await maker())('child', [{ ...type, name: 'ghost', uid: crypto.randomUUID() }]);
    await cluster.settled();
    expect(await read(child)).toBeDefined();
  });

  test('what custom objects own goes with their definition', { timeout: 120_000 }, async () => {
    const make = await maker();
    const definition = await create(DEFINITIONS, widgets('gadgets', 'Gadget'));
    await until(async () => (await cluster.get(customPath(make.namespace, 'gadgets'))).status).toBe(200);
    const gadget = (name) =>
      create(customPath(make.namespace, 'gadgets'), { apiVersion: 'example.com/v1', kind: 'Gadget', metadata: { name } });
    const [probe, owner] = [await gadget('probe'), await gadget('owner')];
    const [sign, child] = [await make('sign', [ownerOf(probe)]), await make('child', [ownerOf(owner)])];
    await cluster.delete(probe.path);
    await gone(sign);
    await cluster.delete(definition.path);
    await gone(child);
  });
});

describe.concurrent('namespace deletion', () => {
  const conditionsOf = async (namespace) =>
    (await read(namespace)).status.conditions?.map(({ type, status, reason }) => `${type} ${status} ${reason}`);

  test('everything goes, and then the namespace', async () => {
    const make = await maker();
    const { path } = make.namespace;
    const contents = [
      await make('plain'),
      await widget(make.namespace, { name: 'custom' }),
      await create(`${path}/pods`, podNamed('unscheduled')),
      await create(`${path}/persistentvolumeclaims`, claimNamed('data')),
      await create(`${path}/services`, { metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } }),
      await create(`${path}/events`, { metadata: { name: 'news' }, involvedObject: { namespace: make.namespace.metadata.name } }),
    ];
    await cluster.delete(path);
    await gone(make.namespace);
    for (const object of contents) expect(await read(object)).toBeUndefined();
  });

  test('its conditions say what holds it up', async () => {
    const make = await maker();
    const held = await make('held', undefined, HOLD);
    await cluster.delete(make.namespace.path);
    await until(() => conditionsOf(make.namespace)).toEqual([
      'NamespaceDeletionDiscoveryFailure False ResourcesDiscovered',
      'NamespaceDeletionGroupVersionParsingFailure False ParsedGroupVersions',
      'NamespaceDeletionContentFailure False ContentDeleted',
      'NamespaceContentRemaining True SomeResourcesRemain',
      'NamespaceFinalizersRemaining True SomeFinalizersRemain',
    ]);
    const messages = (await read(make.namespace)).status.conditions.map(({ message }) => message).join();
    expect(messages).toMatch(/configmaps\. has 1 resource instances.*example.com\/hold in 1 resource instances/);
    await release(held);
    await gone(make.namespace);
  });

  test('nothing else is deleted while a pod remains', async () => {
    const make = await maker();
    const settings = await make('settings');
    const pod = await create(`${make.namespace.path}/pods`, {
      ...podNamed('held'),
      metadata: { name: 'held', finalizers: HOLD },
    });
    await cluster.delete(make.namespace.path);
    await until(async () => (await metadataOf(pod)).deletionTimestamp).toBeDefined();
    await cluster.settled();
    expect(await read(settings)).toBeDefined();
    await release(pod);
    await gone(make.namespace);
  });

  test("another's finalizer keeps the empty namespace", async () => {
    const namespace = await cluster.namespace({ finalizers: HOLD });
    await cluster.delete(namespace.path);
    await until(async () => (await read(namespace)).spec.finalizers).toEqual(HOLD);
    expect((await conditionsOf(namespace)).slice(3)).toEqual([
      'NamespaceContentRemaining False ContentRemoved',
      'NamespaceFinalizersRemaining False ContentHasNoFinalizers',
    ]);
    expect((await cluster.get(`${namespace.path}/serviceaccounts`)).body.items).toEqual([]);
  });
});

describe.concurrent('the defaults of a namespace', () => {
  test.each(['serviceaccounts/default', 'configmaps/kube-root-ca.crt'])('%s comes back', async (name) => {
    const object = { path: `${(await cluster.namespace()).path}/${name}` };
    const { uid } = await metadataOf(object);
    await cluster.delete(object.path);
    await until(async () => ((await metadataOf(object))?.uid ?? uid) !== uid).toBe(true);
  });

  test('the root CA is put right', async () => {
    const object = { path: `${(await cluster.namespace()).path}/configmaps/kube-root-ca.crt` };
    await cluster.patch(object.path, 'merge', { metadata: { annotations: null }, data: { 'ca.crt': 'wrong', more: 'x' } });
    await until(async () => (await read(object)).data).toEqual({ 'ca.crt': cluster.ca });
    expect(Object.keys((await metadataOf(object)).annotations)).toEqual(['kubernetes.io/description']);
  });
});

describe.concurrent('ClusterRole aggregation', () => {
  const rule = (resource) => ({ apiGroups: ['example.com'], resources: [resource], verbs: ['get'] });
  const rulesOf = async (role) => (await read(role)).rules ?? [];

  test('rules follow the selectors, by selector and name, each once', async () => {
    const part = (name, label, ...resources) =>
      create(ROLES, { metadata: { name, labels: { part: label } }, rules: resources.map(rule) });
    const parts = [
      await part('part-a', 'late', 'a'),
      await part('part-c', 'early', 'c', 'b'),
      await part('part-b', 'early', 'b'),
    ];
    const clusterRoleSelectors = ['early', 'late'].map((part) => ({ matchLabels: { part } }));
    const whole = await create(ROLES, {
      metadata: { name: 'whole', labels: { part: 'early' } },
      aggregationRule: { clusterRoleSelectors },
      rules: [rule('own')],
    });
    await until(() => rulesOf(whole)).toEqual(['b', 'c', 'a'].map(rule));
    expect((await metadataOf(whole)).managedFields).toContainEqual(
      expect.objectContaining({ manager: 'clusterrole-aggregation-controller', operation: 'Apply' }),
    );
    await cluster.patch(parts[0].path, 'merge', { metadata: { labels: null } });
    await until(() => rulesOf(whole)).toEqual(['b', 'c'].map(rule));
    for (const { path } of parts) await cluster.delete(path);
    await until(() => rulesOf(whole)).toEqual([]);
  });

  test('what is added to view reaches admin', async () => {
    const labels = { 'rbac.authorization.k8s.io/aggregate-to-view': 'true' };
    await create(ROLES, { metadata: { name: 'see-widgets', labels }, rules: [rule('widgets')] });
    await until(() => rulesOf({ path: `${ROLES}/admin` })).toContainEqual(rule('widgets'));
  });
});

describe.concurrent('quota usage', () => {
  const quotaIn = ({ path }, spec) => create(`${path}/resourcequotas`, { metadata: { name: 'quota' }, spec });
  const usedOf = async (quota) => (await read(quota)).status.used;
  const resources = { requests: { cpu: '250m', memory: '64Mi' }, limits: { cpu: '1', memory: '1Gi' } };

  test('it counts what is there already, and only what has a meaning', async () => {
    const namespace = await cluster.namespace();
    for (const name of ['one', 'two']) await create(`${namespace.path}/pods`, podNamed(name, {}, { resources }));
    await create(`${namespace.path}/persistentvolumeclaims`, claimNamed('data', '1500Mi'));
    await create(`${namespace.path}/services`, { metadata: { name: 'web' }, spec: { type: 'NodePort', ports: [{ port: 80 }] } });
    await widget(namespace, { name: 'one' });
    const used = {
      ...{ pods: '2', cpu: '500m', 'requests.memory': '128Mi', 'limits.memory': '2Gi', 'requests.example.com/gpu': '0' },
      ...{ 'requests.storage': '1500Mi', services: '1', 'services.nodeports': '1', 'services.loadbalancers': '0' },
      ...{ configmaps: '1', secrets: '0', resourcequotas: '1', 'count/deployments.apps': '0', 'count/widgets.example.com': '1' },
    };
    const hard = Object.fromEntries(
      [...Object.keys(used), 'count/ghosts.nowhere.example', 'count/nodes', 'count/events'].map((name) => [name, '1T']),
    );
    const quota = await quotaIn(namespace, { hard });
    await cluster.settled();
    await until(async () => (await read(quota)).status).toEqual({ hard, used });
  });

  test('it gives back what a deleted or finished pod held, and follows the spec', async () => {
    const namespace = await cluster.namespace();
    const quota = await quotaIn(namespace, { hard: { pods: '2', 'count/pods': '9' } });
    await until(() => usedOf(quota)).toEqual({ pods: '0', 'count/pods': '0' });
    await cluster.settled();
    const pods = [
      await create(`${namespace.path}/pods`, podNamed('one')),
      await create(`${namespace.path}/pods`, podNamed('two')),
    ];
    expect((await cluster.post(`${namespace.path}/pods`, podNamed('three'))).body.message).toMatch(/exceeded quota/);
    await cluster.patch(`${pods[0].path}/status`, 'merge', { status: { phase: 'Succeeded' } });
    await until(() => usedOf(quota)).toEqual({ pods: '1', 'count/pods': '2' });
    await cluster.delete(pods[1].path);
    await until(() => usedOf(quota)).toEqual({ pods: '0', 'count/pods': '1' });
    await cluster.patch(quota.path, 'merge', { spec: { hard: { pods: null, secrets: '1' } } });
    await until(() => usedOf(quota)).toEqual({ secrets: '0', 'count/pods': '1' });
  });

  test('it keeps to its scopes', async () => {
    const namespace = await cluster.namespace();
    await create(`${namespace.path}/pods`, podNamed('best-effort'));
    await create(`${namespace.path}/pods`, podNamed('burstable', {}, { resources }));
    const quota = await quotaIn(namespace, { hard: { pods: '5', 'count/configmaps': '5' }, scopes: ['BestEffort'] });
    await until(() => usedOf(quota)).toEqual({ pods: '1', 'count/configmaps': '0' });
  });
});

describe.concurrent('volume protection', () => {
  test('a claim stays for as long as a scheduled pod uses it', async () => {
    const { path } = await cluster.namespace();
    const claim = await create(`${path}/persistentvolumeclaims`, claimNamed('data'));
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    await create(`${path}/pods`, podNamed('unscheduled', { volumes }));
    const pod = await create(`${path}/pods`, podNamed('scheduled', { volumes, nodeName: 'node-1' }));
    await cluster.delete(claim.path);
    await cluster.settled();
    expect(await read(claim)).toBeDefined();
    await cluster.delete(pod.path, { gracePeriodSeconds: 0 });
    await gone(claim);
  });

  test('a volume stays for as long as it is bound', async () => {
    const spec = { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, hostPath: { path: '/data' } };
    const volume = await create('/api/v1/persistentvolumes', { metadata: { name: 'disk' }, spec });
    await cluster.patch(`${volume.path}/status`, 'merge', { status: { phase: 'Bound' } });
    await cluster.delete(volume.path);
    await cluster.settled();
    expect(await read(volume)).toBeDefined();
    await cluster.patch(`${volume.path}/status`, 'merge', { status: { phase: 'Released' } });
    await gone(volume);
  });
});
