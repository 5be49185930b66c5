// Create and update: what the server fills in, what it refuses, generations, dry runs and subresources.
import {
  budgets,
  clusterRoles,
  configMap,
  configMaps,
  container,
  deployment,
  deployments,
  endpoints,
  lease,
  leases,
  must,
  OTHER_UID,
  object,
  only,
  owner,
  PAST,
  pod,
  pods,
  replicationControllers,
  roles,
  seed,
  service,
  services,
  statusOnly,
  template,
  version,
} from './_objects.mjs';

export const concurrency = 4;

const create = (t, metadata, options = statusOnly) => t.post(configMaps(t), configMap('one', undefined, metadata), options);
const scale = (name, replicas, metadata) => object('autoscaling/v1', 'Scale', name, { spec: { replicas } }, metadata);
const generation = only('metadata.generation');

export default {
  async 'create overwrites the metadata that belongs to the server'(t) {
    const claimed = {
      uid: OTHER_UID,
      creationTimestamp: PAST,
      deletionTimestamp: PAST,
      deletionGracePeriodSeconds: 5,
      selfLink: '/here',
    };
    const { body } = await create(t, claimed, {});
    t.record('kept the uid it was sent', body.metadata.uid === OTHER_UID);
    await t.get(configMaps(t, 'one'));
  },

  async 'create refuses a resourceVersion, unless it is zero'(t) {
    await create(t, { resourceVersion: '12' });
    await t.get(configMaps(t, 'one'));
    await create(t, { resourceVersion: '0' }, {});
  },

  async 'create needs a name or a generateName, and the name wins'(t) {
    await t.post(configMaps(t), {});
    await t.post(configMaps(t), { metadata: { name: '' } });
    await t.post(configMaps(t), { metadata: { name: 'given', generateName: 'unused-' } });
    await t.post(configMaps(t), { metadata: { generateName: 'Upper_' } }, { ignore: ['name'] });
  },

  async 'a long generateName is cut so that the name has 63 characters'(t) {
    const pick = ({ metadata }) => ({
      length: metadata.name.length,
      stem: metadata.name.slice(0, -5),
      prefix: metadata.generateName,
    });
    for (const length of [57, 58, 59, 200])
      await t.post(configMaps(t), { metadata: { generateName: 'x'.repeat(length) } }, { pick });
  },

  async 'each kind has its own rule for names'(t) {
    for (const name of ['a.b-c', '1st', 'Upper', 'a:b', '-a', 'a'.repeat(64), 'a'.repeat(253), 'a'.repeat(254)]) {
      await t.post(configMaps(t), configMap(name), statusOnly);
      await t.post(services(t), service(name), statusOnly);
      await t.post(roles(t), { metadata: { name } }, statusOnly);
    }
  },

  async 'a name must be usable as a path segment, and is escaped in URLs'(t) {
    for (const name of ['.', '..', 'a/b', 'a%b']) await t.post(roles(t), { metadata: { name } });
    await t.post(roles(t), { metadata: { name: 'a b?é' } });
    await t.get(roles(t, encodeURIComponent('a b?é')));
    await t.get(roles(t, 'a%25b'));
  },

  async 'label keys and values are validated'(t) {
    const accepted = [{ 'example.com/A_b.c': '' }, { ['k'.repeat(63)]: 'v'.repeat(63) }];
    const refused = [
      { ['k'.repeat(64)]: 'v' },
      { k: 'v'.repeat(64) },
      { 'a/b/c': 'v' },
      { '/k': 'v' },
      { 'Example.com/k': 'v' },
      { k: 'v-' },
    ];
    for (const labels of [...accepted, ...refused, { '': 'v' }, { k: 'v\n' }]) {
      await t.post(`${configMaps(t)}?dryRun=All`, configMap('one', {}, { labels }), only('metadata.labels'));
    }
  },

  async 'annotation keys are validated without regard to case, and values are free'(t) {
    await create(t, { annotations: { 'bad key': 'v' } });
    await create(t, { annotations: { 'a/b/c': 'v' } });
    await create(t, { annotations: { 'Example.COM/Key': ' any\n"text" ' } }, {});
  },

  async 'annotations may total 256 KiB, counted in bytes with their keys'(t) {
    await create(t, { annotations: { k: 'x'.repeat(262_144) } });
    await create(t, { annotations: { k: 'é'.repeat(131_072) } });
    await create(t, { annotations: { k: 'x'.repeat(262_143) } });
  },

  async 'owner references must be complete and name one controller at most'(t) {
    await create(t, { ownerReferences: [{}] });
    await create(t, { ownerReferences: [owner('a', { uid: '' })] });
    await create(t, { ownerReferences: [owner('a', { kind: 'Event' })] });
    await create(t, { ownerReferences: [owner('a', { controller: true }), owner('b', { controller: true })] });
    await create(
      t,
      { ownerReferences: [owner('a', { controller: true }), owner('b', { controller: false, blockOwnerDeletion: false })] },
      {},
    );
  },

  async 'identical owner references are merged, with a warning'(t) {
    await create(t, { ownerReferences: [owner('a'), owner('b'), owner('a')] }, {});
    await t.put(configMaps(t, 'one'), configMap('one', {}, { ownerReferences: [owner('a'), owner('a', { controller: true })] }));
  },

  async 'finalizer names are validated'(t) {
    await create(t, { finalizers: ['not a name'] });
    await create(t, { finalizers: ['unqualified'] });
    await create(t, { finalizers: ['orphan', 'foregroundDeletion'] });
    await create(t, { finalizers: ['example.com/a', 'example.com/a', 'orphan'] }, {});
  },

  async 'one reply lists every invalid field'(t) {
    await t.post(configMaps(t), configMap('Bad_Name', { 'bad key': '' }, { labels: { '!': '' }, annotations: { '?': '' } }), {
      says: ['is invalid'],
    });
  },

  async 'the namespace in the body must match the URL, and is dropped from cluster-wide kinds'(t) {
    await create(t, { namespace: 'default' });
    await create(t, { namespace: t.ns }, {});
    await t.put(configMaps(t, 'one'), configMap('one', {}, { namespace: 'default' }));
    await t.post(clusterRoles, { metadata: { name: t.ns, namespace: 'default' } });
  },

  async 'a namespace that does not exist lists as empty and refuses creates'(t) {
    const path = '/api/v1/namespaces/absent/configmaps';
    await t.get(path);
    await t.get(`${path}/one`);
    await t.post(path, configMap('one'), { says: ['namespaces "absent" not found'] });
  },

  async 'an update must carry the name in its URL'(t) {
    await seed(t, configMaps(t), configMap('one'), configMap('two'));
    await t.put(configMaps(t, 'one'), configMap('two', { a: '2' }));
    await t.put(configMaps(t, 'one'), { data: { a: '2' } });
    await t.get(configMaps(t));
  },

  async 'an update without a resourceVersion is unconditional for some kinds only'(t) {
    await seed(t, configMaps(t), configMap('one', { a: '1', b: '2' }, { labels: { old: 'x' } }));
    await t.put(configMaps(t, 'one'), configMap('one', { c: '3' }));
    await seed(t, leases(t), lease('one'));
    await t.put(leases(t, 'one'), lease('one', { holderIdentity: 'b' }));
    await seed(t, budgets(t), { metadata: { name: 'one' }, spec: { minAvailable: 1 } });
    await t.put(budgets(t, 'one'), { metadata: { name: 'one' }, spec: { minAvailable: 2 } });
  },

  async 'an update creates a missing object for some kinds only'(t) {
    await t.put(configMaps(t, 'new'), configMap('new'));
    await t.put(deployments(t, 'new'), deployment('new'));
    await t.put(leases(t, 'new'), lease('new'));
    await t.put(endpoints(t, 'new'), { metadata: { name: 'new' } }, statusOnly);
    await t.put(roles(t, 'new'), { metadata: { name: 'new' } });
    await t.put(services(t, 'new'), service('new'), statusOnly);
  },

  async 'an update that changes nothing keeps its resourceVersion'(t) {
    const stored = await seed(t, deployments(t), deployment('web'));
    const isSame = { pick: (body) => version(body) === version(stored) };
    await t.put(deployments(t, 'web'), stored, isSame);
    await t.put(deployments(t, 'web'), deployment('web'), isSame);
    await t.put(deployments(t, 'web'), { ...stored, status: { replicas: 4 } }, isSame);
    await t.put(deployments(t, 'web/status'), stored, isSame);
    await t.patch(deployments(t, 'web'), 'merge', { metadata: { labels: {} } }, isSame);
  },

  async 'the uid in an update is a precondition'(t) {
    const stored = await seed(t, configMaps(t), configMap('one'));
    await t.put(configMaps(t, 'one'), configMap('one', { a: '2' }, { uid: OTHER_UID }));
    await t.put(configMaps(t, 'one'), configMap('one', { a: '3' }, { uid: stored.metadata.uid }));
    await t.put(leases(t, 'absent'), lease('absent', {}, { uid: OTHER_UID }));
  },

  async 'an update cannot move the creation time or start a deletion'(t) {
    await seed(t, configMaps(t), configMap('one'));
    await t.put(configMaps(t, 'one'), configMap('one', {}, { creationTimestamp: PAST, generation: 7 }));
    await t.put(configMaps(t, 'one'), configMap('one', {}, { deletionTimestamp: PAST }));
    await t.put(configMaps(t, 'one'), configMap('one', {}, { deletionGracePeriodSeconds: 3 }));
  },

  async 'an update refuses a malformed or future resourceVersion, and takes zero as none'(t) {
    await seed(t, configMaps(t), configMap('one'));
    for (const resourceVersion of ['soon', '999999999', '0']) {
      await t.put(configMaps(t, 'one'), configMap('one', { a: '2' }, { resourceVersion }));
    }
  },

  async 'of many racing updates from one copy, exactly one wins'(t) {
    const stored = await seed(t, configMaps(t), configMap('one'));
    const replies = await Promise.all(
      [...'bcdefghi'].map((a) => t.quietly.put(configMaps(t, 'one'), { ...stored, data: { a } })),
    );
    t.record('statuses', replies.map(({ status }) => status).sort());
    const created = await Promise.all([...'bcdefghi'].map((a) => t.quietly.post(configMaps(t), configMap('two', { a }))));
    t.record('statuses of racing creates', created.map(({ status }) => status).sort());
  },

  async "a Deployment's generation follows its spec and annotations, not its labels or status"(t) {
    const web = deployments(t, 'web');
    await t.post(deployments(t), { ...deployment('web'), metadata: { name: 'web', generation: 9 } }, generation);
    await t.patch(web, 'merge', { metadata: { labels: { a: 'b' } } }, generation);
    await t.patch(web, 'merge', { spec: { replicas: 3 } }, generation);
    await t.patch(web, 'merge', { metadata: { annotations: { a: 'b' } } }, generation);
    await t.patch(`${web}/status`, 'merge', { status: { replicas: 1 } }, generation);
    await t.patch(web, 'merge', { metadata: { generation: 50 } }, generation);
  },

  async 'a kind without generations stores the one it was created with'(t) {
    await t.post(configMaps(t), configMap('none'), generation);
    await t.post(configMaps(t), configMap('seven', {}, { generation: 7 }), generation);
    await t.patch(configMaps(t, 'seven'), 'merge', { data: { a: '2' } }, generation);
    await t.post(configMaps(t), configMap('negative', {}, { generation: -1 }));
  },

  async 'a dry-run create answers in full and stores nothing'(t) {
    await t.post(`${configMaps(t)}?dryRun=All`, configMap('one'));
    await t.post(`${configMaps(t)}?dryRun=All`, { metadata: { generateName: 'made-' } });
    await t.put(`${leases(t, 'one')}?dryRun=All`, lease('one'));
    await t.get(configMaps(t));
    await t.get(leases(t));
  },

  async 'a dry run still meets every check'(t) {
    await seed(t, configMaps(t), configMap('one'));
    await t.post(`${configMaps(t)}?dryRun=All`, configMap('one'));
    await t.post(`${configMaps(t)}?dryRun=All`, configMap('Bad'));
    await t.put(`${configMaps(t, 'one')}?dryRun=All`, configMap('one', {}, { resourceVersion: '1' }));
    await t.put(`${configMaps(t, 'two')}?dryRun=All`, configMap('two'));
  },

  async 'a dry-run update or patch keeps the stored object and its resourceVersion'(t) {
    const stored = await seed(t, deployments(t), deployment('web'));
    const pick = (body) => [body.spec.replicas, body.metadata.generation, version(body) === version(stored)];
    await t.put(`${deployments(t, 'web')}?dryRun=All`, deployment('web', {}, { replicas: 4 }), { pick });
    await t.patch(`${deployments(t, 'web')}?dryRun=All`, 'merge', { spec: { replicas: 5 } }, { pick });
    await t.put(`${deployments(t, 'web/scale')}?dryRun=All`, scale('web', 6), { pick });
    await t.get(deployments(t, 'web'), { pick });
  },

  async 'write options are validated'(t) {
    await seed(t, configMaps(t), configMap('one'));
    for (const options of [
      'dryRun=true',
      'dryRun=',
      'fieldValidation=strict',
      `fieldManager=${'m'.repeat(129)}`,
      'fieldManager=a%07b',
    ]) {
      await t.post(`${configMaps(t)}?${options}`, configMap('two'));
      await t.put(`${configMaps(t, 'one')}?${options}`, configMap('one'));
      await t.patch(`${configMaps(t, 'one')}?${options}`, 'merge', {});
    }
    await t.post(`${configMaps(t)}?unheardOf=1`, configMap('two'));
  },

  async 'status is written through its subresource only, and spec never is'(t) {
    const shown = only('metadata.labels', 'metadata.annotations', 'spec.replicas', 'status');
    const changed = (replicas) => ({
      ...deployment('web', {}, { replicas }),
      metadata: { name: 'web', labels: { n: `${replicas}` }, annotations: { n: `${replicas}` } },
      status: { replicas },
    });
    await t.post(deployments(t), changed(2), shown);
    await t.put(deployments(t, 'web/status'), changed(3), shown);
    await t.put(deployments(t, 'web'), changed(4), shown);
    await t.get(deployments(t, 'web/status'), shown);
  },

  async 'the status subresource checks versions and never creates'(t) {
    const stale = await seed(t, deployments(t), deployment('web'));
    await must(t.quietly.patch(deployments(t, 'web'), 'merge', { metadata: { labels: { a: 'b' } } }));
    await t.put(deployments(t, 'web/status'), stale);
    await t.put(deployments(t, 'absent/status'), deployment('absent'));
    await t.post(deployments(t, 'web/status'), deployment('web'));
    await t.delete(deployments(t, 'web/status'));
  },

  async "a Pod's generation follows its spec, and its status subresource leaves the spec alone"(t) {
    const shown = only('metadata.generation', 'spec.containers.0.image', 'status.message');
    await t.post(pods(t), pod('one'), shown);
    await t.patch(pods(t, 'one'), 'strategic', { spec: { containers: [container('main', { image: 'main:2' })] } }, shown);
    const both = { spec: { containers: [container('main', { image: 'main:3' })] }, status: { message: 'seen' } };
    await t.patch(pods(t, 'one/status'), 'strategic', both, shown);
  },

  async 'scale reads and writes the replicas of its parent'(t) {
    const selector = { matchLabels: { app: 'web' }, matchExpressions: [{ key: 'zone', operator: 'NotIn', values: ['b', 'a'] }] };
    const parent = await seed(t, deployments(t), deployment('web', {}, { selector }));
    const { body } = await t.get(deployments(t, 'web/scale'));
    t.record('shares the identity of its parent', [body.metadata.uid === parent.metadata.uid, version(body) === version(parent)]);
    await t.put(deployments(t, 'web/scale'), { ...scale('web', 3, { labels: { lost: 'yes' } }), status: { replicas: 9 } });
    await t.patch(deployments(t, 'web/scale'), 'merge', { spec: { replicas: 0 } });
    await t.get(deployments(t, 'web'), only('metadata', 'spec.replicas', 'status'));
  },

  async 'scale refuses stale, negative and misaddressed writes'(t) {
    await seed(t, deployments(t), deployment('web'));
    await t.put(deployments(t, 'web/scale'), scale('web', 2, { resourceVersion: '1' }));
    await t.put(deployments(t, 'web/scale'), scale('web', 2, { uid: OTHER_UID }));
    await t.put(deployments(t, 'web/scale'), scale('web', -1));
    await t.put(deployments(t, 'web/scale'), scale('other', 2));
    await t.put(deployments(t, 'web/scale'), deployment('web'));
    await t.put(deployments(t, 'absent/scale'), scale('absent', 2));
  },

  async "a ReplicationController's scale takes every kind of patch"(t) {
    await seed(t, replicationControllers(t), { metadata: { name: 'web' }, spec: { template: template() } });
    const path = replicationControllers(t, 'web/scale');
    await t.patch(path, 'json', [{ op: 'replace', path: '/spec/replicas', value: 2 }]);
    await t.patch(path, 'strategic', { spec: { replicas: 3 } });
    await t.patch(path, 'merge', { spec: { replicas: null } });
    await t.get(replicationControllers(t, 'web'), only('spec.replicas', 'metadata.generation'));
  },
};
