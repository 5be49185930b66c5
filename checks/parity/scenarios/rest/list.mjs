// Lists: order, selectors, pages and resource versions.
import {
  catchUp,
  configMap,
  configMaps,
  deployments,
  events,
  jobs,
  must,
  names,
  nodes,
  pod,
  pods,
  query,
  refused,
  replicaSets,
  roles,
  secrets,
  seed,
  service,
  services,
  template,
  version,
  workload,
} from './_objects.mjs';

export const concurrency = 4;

const FUTURE = '999999999';
const LABELS = {
  a: { tier: 'web', rank: '1' },
  b: { tier: 'web', rank: '10', 'example.com/in': 'notin' },
  c: { tier: 'db', rank: 'high' },
  d: { tier: '' },
  e: {},
};

const seedLetters = (t, letters) => seed(t, configMaps(t), ...[...letters].map((name) => configMap(name)));
const seedLabelled = (t) =>
  seed(t, configMaps(t), ...Object.entries(LABELS).map(([name, labels]) => configMap(name, {}, { labels })));
const list = (t, parameters, options = names) => t.get(configMaps(t) + query(parameters), options);
const page = { pick: (body) => ({ names: names.pick(body), ...body.metadata }) };
const contents = { pick: ({ items }) => items.map(({ metadata, data }) => `${metadata.name}=${data.a}`) };

async function byLabel(t, selectors) {
  await seedLabelled(t);
  for (const labelSelector of selectors) await list(t, { labelSelector });
}

async function byField(t, path, selectors) {
  for (const fieldSelector of selectors) await t.get(path + query({ fieldSelector }), names);
}

export default {
  async 'a list has a kind, its items have none, and an empty list has an empty array'(t) {
    await t.get(configMaps(t));
    await t.get(deployments(t));
    await seedLetters(t, 'a');
    await t.get(configMaps(t));
  },

  async 'items are ordered by the bytes of their names'(t) {
    const unsorted = ['b', 'a.b', 'a10', 'a', 'B', 'a-b', 'a2', '10', '9', 'a:b', 'é', '😀', '\uff5e'];
    await seed(t, roles(t), ...unsorted.map((name) => ({ metadata: { name } })));
    await t.get(roles(t), names);
    await t.get(`${roles(t)}?limit=12`, names);
  },

  async 'a list across namespaces is ordered by "namespace/name"'(t) {
    for (const namespace of [`${t.ns}x`, `${t.ns}-x`]) await seed(t, '/api/v1/namespaces', { metadata: { name: namespace } });
    for (const ns of [t.ns, `${t.ns}x`, `${t.ns}-x`]) {
      await seed(t, configMaps({ ns }), ...['b', 'a'].map((name) => configMap(name, {}, { labels: { from: t.ns } })));
    }
    const pick = ({ items }) => items.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
    await t.get(`/api/v1/configmaps?labelSelector=from%3D${t.ns}`, { pick });
    await t.get(`/api/v1/configmaps?fieldSelector=metadata.namespace%3D${t.ns}-x`, { pick });
    await t.get(configMaps(t), { pick });
  },

  async 'label equality, and inequality that also matches a missing label'(t) {
    await byLabel(t, ['tier=web', 'tier==web', 'tier!=web', 'tier=web,rank=1', 'tier=web,tier=db', 'tier=WEB', '']);
  },

  async 'label sets and existence'(t) {
    await byLabel(t, ['tier in (web,db)', 'tier notin (web)', 'tier', '!tier', 'tier,!rank', 'tier in (web),rank notin (1,2)']);
  },

  async 'an empty label value is a value'(t) {
    await byLabel(t, ['tier=', 'tier!=', 'tier in ()', 'tier in (db,)', 'tier notin ()', 'tier=,!rank']);
  },

  async 'labels compare as integers with < and >'(t) {
    await byLabel(t, ['rank>1', 'rank<2', 'rank>0,rank<100', 'rank>high', 'rank>1.5', 'rank>=1']);
  },

  async 'label selectors allow spaces, and keywords as values'(t) {
    await byLabel(t, [
      ' tier = web , rank ',
      'tier in( web , db )',
      '! tier',
      'example.com/in=notin',
      'example.com/in in (notin)',
      'in',
      ' ',
    ]);
  },

  async 'a malformed label selector is a bad request'(t) {
    const badValue = `tier=${'v'.repeat(64)}`;
    await byLabel(t, [
      '=web',
      'tier=web,',
      ',tier',
      'tier in (web',
      'tier IN (web)',
      '!tier=web',
      'tier=a b',
      'a/b/c',
      'tier=-x',
      badValue,
    ]);
  },

  async 'a selector does not find the members of a JavaScript object'(t) {
    await byLabel(t, ['constructor', '!toString', 'valueOf!=x']);
    await byField(t, configMaps(t), ['constructor=x', '__proto__=x']);
  },

  async 'every kind can be selected by name and namespace'(t) {
    await seedLetters(t, 'abc');
    const selectors = [
      'metadata.name=b',
      'metadata.name==b',
      'metadata.name!=b',
      'metadata.name!=a,metadata.name!=c',
      'metadata.name=x',
    ];
    await byField(t, configMaps(t), [...selectors, `metadata.namespace=${t.ns}`, 'metadata.namespace=default', 'metadata.name=']);
  },

  async 'field selectors have a narrower grammar than label selectors'(t) {
    await seed(t, roles(t), { metadata: { name: 'a,b=c' } }, { metadata: { name: 'a' } });
    await byField(t, roles(t), [
      'metadata.name',
      'metadata.name in (a)',
      'metadata.name = a',
      'metadata.name=a,',
      'metadata.name=a\\,b\\=c',
    ]);
    await byField(t, roles(t), ['metadata.name=a=b', 'metadata.name=a\\x']);
    await t.get(roles(t) + query({ fieldSelector: 'metadata.uid=x' }), { says: ['not a known field selector'] });
  },

  async 'Pods are selected by their own fields'(t) {
    await seed(
      t,
      pods(t),
      pod('bound', { nodeName: 'n1', hostNetwork: true }),
      pod('free', { restartPolicy: 'Never', schedulerName: 'mine' }),
    );
    await must(
      t.quietly.patch(pods(t, 'bound/status'), 'merge', {
        status: { phase: 'Running', podIP: '192.0.2.9', podIPs: [{ ip: '192.0.2.9' }] },
      }),
    );
    await byField(t, pods(t), [
      'spec.nodeName=n1',
      'spec.nodeName=',
      'spec.nodeName!=',
      'status.phase!=Running,status.phase!=Failed',
    ]);
    await byField(t, pods(t), [
      'spec.restartPolicy=Never',
      'spec.schedulerName=mine',
      'spec.hostNetwork=false',
      'status.podIP=192.0.2.9',
    ]);
    await byField(t, pods(t), ['spec.serviceAccountName=default', 'status.nominatedNodeName=', 'spec.host=n1']);
    await t.get(pods(t) + query({ fieldSelector: 'spec.priority=0' }), { says: ['field label not supported'] });
  },

  async 'Secrets and Services are selected by type'(t) {
    await seed(t, secrets(t), { metadata: { name: 'plain' } }, { metadata: { name: 'custom' }, type: 'example.com/x' });
    await byField(t, secrets(t), ['type=Opaque', 'type!=Opaque', 'immutable=true']);
    await seed(
      t,
      services(t),
      service('headless'),
      service('alias', { clusterIP: undefined, type: 'ExternalName', externalName: 'example.com' }),
    );
    await byField(t, services(t), [
      'spec.type=ExternalName',
      'spec.clusterIP=None',
      'spec.clusterIP!=None',
      'spec.externalName=example.com',
    ]);
  },

  async 'Events are selected by their subject, under different names in each API group'(t) {
    const about = (name, kind, rest) => ({
      metadata: { name },
      involvedObject: { kind, name: 'x', namespace: t.ns, uid: `uid-${name}` },
      ...rest,
    });
    await seed(
      t,
      events(t),
      about('a', 'Pod', { reason: 'Pulled', type: 'Normal', source: { component: 'kubelet' } }),
      about('b', 'Service', { type: 'Warning' }),
    );
    await byField(t, events(t), [
      'involvedObject.kind=Pod,involvedObject.name=x',
      'involvedObject.uid=uid-b',
      'reason=Pulled',
      'type=Warning',
    ]);
    await byField(t, events(t), ['source=kubelet', 'regarding.kind=Pod']);
    await byField(t, `/apis/events.k8s.io/v1/namespaces/${t.ns}/events`, [
      'regarding.kind=Pod',
      'type=Warning',
      'involvedObject.kind=Pod',
    ]);
  },

  async 'Nodes and Namespaces are selected by their own fields'(t) {
    await seed(t, nodes, { metadata: { name: 'open' } }, { metadata: { name: 'shut' }, spec: { unschedulable: true } });
    await byField(t, nodes, ['spec.unschedulable=true', 'spec.unschedulable=false', 'metadata.name!=open']);
    await byField(t, '/api/v1/namespaces', [`status.phase=Active,metadata.name=${t.ns}`, 'status.phase=Terminating']);
  },

  async 'Jobs are selected by status.successful, and apps kinds by no status field'(t) {
    await seed(t, jobs(t), { metadata: { name: 'one' }, spec: { template: template({ restartPolicy: 'Never' }) } });
    await byField(t, jobs(t), ['status.successful=0', 'status.successful=1', 'status.succeeded=0']);
    await seed(t, replicaSets(t), workload('ReplicaSet', 'one'));
    await byField(t, replicaSets(t), ['status.replicas=0']);
    await byField(t, deployments(t), ['status.replicas=0']);
  },

  async 'pages count the items that remain, and the last has no token'(t) {
    await seedLetters(t, 'abcde');
    const { body: first } = await list(t, { limit: 2 }, page);
    const { body: second } = await list(t, { limit: 1, continue: first.metadata.continue }, page);
    await list(t, { limit: 2, continue: second.metadata.continue }, page);
    await list(t, { continue: first.metadata.continue }, page);
  },

  async 'a limit that is not smaller than the list, or not positive, returns everything'(t) {
    await seedLetters(t, 'abc');
    for (const limit of [3, 4, 0, -1, 'few', '1.5']) await list(t, { limit }, page);
  },

  async 'later pages show the moment of the first'(t) {
    await seedLetters(t, 'aceg');
    const { body: first } = await list(t, { limit: 1 }, page);
    await seedLetters(t, 'bh');
    await must(t.quietly.delete(configMaps(t, 'c')));
    await must(t.quietly.put(configMaps(t, 'e'), configMap('e', { a: '2' })));
    const { body: second } = await list(t, { limit: 2, continue: first.metadata.continue }, contents);
    const { body: third } = await list(t, { limit: 2, continue: second.metadata.continue }, contents);
    t.record('remaining after the second page', second.metadata.remainingItemCount);
    t.record(
      'one version throughout',
      [second, third].map((body) => version(body) === version(first)),
    );
    await list(t, {}, contents);
  },

  async 'filtered pages are filled, and do not count what remains'(t) {
    await seedLabelled(t);
    const { body } = await list(t, { limit: 2, labelSelector: 'tier!=web' }, page);
    await list(t, { limit: 2, labelSelector: 'tier!=web', continue: body.metadata.continue }, page);
    await list(t, { limit: 2, fieldSelector: 'metadata.name!=a' }, page);
    await list(t, { limit: 1, fieldSelector: 'metadata.name=c' }, page);
  },

  async 'a continue token must be well formed and comes without a resourceVersion'(t) {
    await seedLetters(t, 'abc');
    const first = await must(t.quietly.get(`${configMaps(t)}?limit=1`));
    const token = first.metadata.continue;
    await list(t, { continue: 'not a token' });
    await list(t, { continue: token, resourceVersion: version(first) });
    await list(t, { continue: token, resourceVersion: '0', resourceVersionMatch: 'NotOlderThan' });
    await list(t, { continue: token, resourceVersion: '0' });
  },

  async 'an Exact list shows the past, and NotOlderThan the present'(t) {
    const resourceVersion = version(await seedLetters(t, 'ab'));
    await must(t.quietly.delete(configMaps(t, 'a')));
    await must(t.quietly.put(configMaps(t, 'b'), configMap('b', { a: '2' })));
    await catchUp(t, configMaps(t), await seedLetters(t, 'c'));
    const { body } = await list(t, { resourceVersion, resourceVersionMatch: 'Exact' }, contents);
    t.record('carries the version asked for', version(body) === resourceVersion);
    await list(t, { resourceVersion, resourceVersionMatch: 'NotOlderThan' }, contents);
    await list(t, { resourceVersion: '0' }, contents);
  },

  async 'a bare resourceVersion means Exact with a limit, and NotOlderThan without'(t) {
    const resourceVersion = version(await seedLetters(t, 'a'));
    await catchUp(t, configMaps(t), await seedLetters(t, 'b'));
    await list(t, { resourceVersion });
    await list(t, { resourceVersion, limit: 10 });
    await list(t, { resourceVersion, limit: 10, resourceVersionMatch: 'NotOlderThan' });
  },

  async 'combinations of list options that make no sense are invalid'(t) {
    await list(t, { resourceVersionMatch: 'Exact' });
    await list(t, { resourceVersionMatch: 'NotOlderThan' });
    await list(t, { resourceVersionMatch: 'Exact', resourceVersion: '0' });
    await list(t, { resourceVersionMatch: 'Newest', resourceVersion: '1' });
    await list(t, { sendInitialEvents: true });
    await list(t, { resourceVersionMatch: 'NotOlderThan', resourceVersion: '0' });
  },

  async 'a resourceVersion that is not a number is refused'(t) {
    await seedLetters(t, 'a');
    for (const resourceVersion of ['soon', '-1']) {
      await list(t, { resourceVersion });
      await refused(t, `a get at ${resourceVersion}`, t.quietly.get(configMaps(t, 'a') + query({ resourceVersion })));
    }
  },

  async 'a read from the future times out and asks for a retry'(t) {
    await seedLetters(t, 'a');
    const options = { says: ['Too large resource version'], headers: ['retry-after'] };
    await list(t, { resourceVersion: FUTURE, resourceVersionMatch: 'NotOlderThan' }, options);
    await t.get(`${configMaps(t, 'a')}?resourceVersion=${FUTURE}`, options);
  },

  async 'a get with an old resourceVersion returns the present object'(t) {
    const resourceVersion = version(await seedLetters(t, 'a'));
    await catchUp(t, configMaps(t), await must(t.quietly.put(configMaps(t, 'a'), configMap('a', { a: '2' }))));
    await t.get(configMaps(t, 'a') + query({ resourceVersion }));
    await t.get(`${configMaps(t, 'a')}?resourceVersion=0`);
    await t.get(`${configMaps(t, 'b')}?resourceVersion=0`);
  },

  async 'a list sees the write just before it, and versions only grow'(t) {
    const seen = [];
    let previous = 0n;
    for (const name of 'abcdefgh') {
      const written = BigInt(version(await seedLetters(t, name)));
      const listed = await must(t.quietly.get(configMaps(t)));
      seen.push([listed.items.length, written > previous, BigInt(version(listed)) >= written]);
      previous = BigInt(version(listed));
    }
    t.record('items, the write is newer than the last list, the list is not older than the write', seen);
  },
};
