// LimitRanger and ResourceQuota. No controller runs here, so each case publishes the status of its quota itself.
import { change, claim, core, inGroup, make, named, outcome, pod, read, remove, until } from '../access/_common.mjs';
import { enforceQuota, publishQuota, quotasSettled, showUsage, tryPod, using } from './_admission.mjs';

const exceeded = { says: ['exceeded quota'], ...outcome };
const resources = {
  pick: ({ metadata, spec, status }) => ({
    annotations: Object.keys(metadata.annotations ?? {}),
    resources: [...(spec.initContainers ?? []), ...spec.containers].map((entry) => entry.resources),
    qosClass: status.qosClass,
  }),
};
const limitTo = (t, ...limits) => make(t, core(t, 'limitranges'), named('range', { spec: { limits } }));
const asking = (requests, limits) => ({ containers: [using(requests, limits)] });
const createPod = (t, name, spec) => t.post(core(t, 'pods'), pod(name, spec), exceeded);
const service = (name, type, ports, spec) =>
  named(name, { spec: { type, ports: ports.map((port) => ({ name: `p${port}`, port })), ...spec } });

export default {
  async 'a limit range fills in requests and limits, and says so in an annotation'(t) {
    await limitTo(t, { type: 'Container', default: { cpu: '500m', memory: '256Mi' }, defaultRequest: { cpu: '100m' } });
    await tryPod(t, { initContainers: [using(undefined, undefined, 'init')] }, resources);
    await tryPod(t, asking({ cpu: '200m' }), resources);
    await tryPod(t, asking({ cpu: '1', memory: '1Gi' }, { cpu: '1', memory: '1Gi' }), resources);
  },

  async 'a limit without a request becomes the request before the default request is considered'(t) {
    await limitTo(t, { type: 'Container', defaultRequest: { cpu: '100m' } });
    await tryPod(t, asking(undefined, { cpu: '2' }), resources);
  },

  async 'a request above the default limit makes the pod invalid'(t) {
    await limitTo(t, { type: 'Container', default: { cpu: '500m' } });
    await tryPod(t, asking({ cpu: '700m' }), resources);
  },

  async 'a maximum alone serves as the default limit and request'(t) {
    await limitTo(t, { type: 'Container', max: { memory: '1Gi' } });
    await tryPod(t, {}, resources);
  },

  async 'each container stays between the minimum and the maximum, in any unit'(t) {
    await limitTo(t, { type: 'Container', min: { cpu: '100m' }, max: { cpu: '1', memory: '1G' } });
    const specs = [
      asking({ cpu: '0.1' }, { cpu: '1000m', memory: '953Mi' }),
      asking({ cpu: '99m' }),
      asking({}, { cpu: '1001m' }),
      asking({}, { memory: '1Gi' }),
    ];
    for (const spec of [...specs, { initContainers: [using({}, { cpu: '2' }, 'init')] }]) await tryPod(t, spec);
  },

  async 'the ratio of limit to request is bounded, and needs both'(t) {
    await limitTo(t, { type: 'Container', maxLimitRequestRatio: { cpu: '2' } });
    for (const spec of [asking({ cpu: '1' }, { cpu: '2' }), asking({ cpu: '1' }, { cpu: '2001m' }), asking({ cpu: '1' }), {}])
      await tryPod(t, spec);
  },

  async 'a pod maximum sums containers and sidecars, and takes the largest init container'(t) {
    await limitTo(t, { type: 'Pod', max: { cpu: '2' } });
    const limited = (name, cpu) => using({}, { cpu }, name);
    await tryPod(t, {
      containers: [limited('a', '1'), limited('b', '1')],
      initContainers: [limited('i', '2'), limited('j', '2')],
    });
    await tryPod(t, { containers: [limited('a', '1'), limited('b', '1100m')] });
    await tryPod(t, {
      containers: [limited('a', '1')],
      initContainers: [{ ...limited('side', '1100m'), restartPolicy: 'Always' }],
    });
    await tryPod(t, {});
  },

  async 'a claim stays between the storage minimum and maximum'(t) {
    await limitTo(t, { type: 'PersistentVolumeClaim', min: { storage: '1Gi' }, max: { storage: '10Gi' } });
    for (const size of ['1G', '1Gi', '10Gi', '11G'])
      await t.post(core(t, 'persistentvolumeclaims?dryRun=All'), claim('data', size), outcome);
  },

  async 'a later limit range spares the updates of a pod but not its resizing'(t) {
    await make(t, core(t, 'pods'), pod('old', asking({ cpu: '2' }, { cpu: '2' })));
    await limitTo(t, { type: 'Container', max: { cpu: '1' } });
    await until(t, 403, () => t.quietly.post(core(t, 'pods?dryRun=All'), pod('trial', asking({}, { cpu: '2' }))));
    await t.patch(core(t, 'pods/old'), 'merge', { metadata: { labels: { a: 'b' } } }, resources);
    for (const cpu of ['3', '1'])
      await t.patch(core(t, 'pods/old/resize'), 'strategic', { spec: asking({ cpu }, { cpu }) }, outcome);
  },

  async 'admission charges the quota and refuses what would exceed it'(t) {
    await enforceQuota(t, { hard: { pods: '2' } });
    for (const name of ['a', 'b', 'c']) {
      await createPod(t, name);
      await showUsage(t);
    }
  },

  async 'a quota binds by its status, not by its spec'(t) {
    await make(t, core(t, 'resourcequotas'), named('quota', { spec: { hard: { pods: '0' } } }));
    await quotasSettled(t);
    await createPod(t, 'no-status');
    await change(t, core(t, 'resourcequotas/quota/status'), { status: { hard: { pods: '5' } } });
    await quotasSettled(t);
    await t.post(core(t, 'pods'), pod('no-usage'), { says: ['status unknown for quota'] });
    await change(t, core(t, 'resourcequotas/quota/status'), { status: { used: { pods: '1' } } });
    await quotasSettled(t);
    await createPod(t, 'known');
    await showUsage(t);
  },

  async 'a deletion gives nothing back until the usage is recounted'(t) {
    await enforceQuota(t, { hard: { configmaps: '1' } });
    await make(t, core(t, 'configmaps'), named('a'));
    await remove(t, core(t, 'configmaps/a'));
    await t.post(core(t, 'configmaps'), named('b'), exceeded);
    await change(t, core(t, 'resourcequotas/quota/status'), { status: { used: { configmaps: '0' } } });
    await quotasSettled(t);
    await t.post(core(t, 'configmaps'), named('b'), exceeded);
  },

  async 'dry runs and invalid objects are not charged, but a name conflict is'(t) {
    await enforceQuota(t, { hard: { secrets: '5' } });
    for (const [query, name] of [
      ['?dryRun=All', 'a'],
      ['', 'Not Valid'],
      ['', 'a'],
      ['', 'a'],
    ]) {
      await t.post(core(t, `secrets${query}`), named(name), outcome);
      await showUsage(t);
    }
  },

  async 'a quota on cpu or memory makes every container state it'(t) {
    await enforceQuota(t, { hard: { cpu: '2', 'limits.memory': '1Gi', 'requests.ephemeral-storage': '1Gi' } });
    const stated = asking({ cpu: '500m' }, { memory: '256Mi' });
    const mustSpecify = { says: ['must specify'], ...outcome };
    await tryPod(t, asking({ cpu: '500m' }), mustSpecify);
    await tryPod(t, { ...stated, initContainers: [using({}, {}, 'init')] }, mustSpecify);
    await createPod(t, 'stated', stated);
    await showUsage(t);
  },

  async 'a pod is charged its effective request, init containers and sidecars included'(t) {
    await enforceQuota(t, { hard: { 'requests.cpu': '10', 'requests.memory': '10Gi' } });
    const sidecar = { ...using({ cpu: '250m', memory: '100Mi' }, {}, 'side'), restartPolicy: 'Always' };
    await createPod(t, 'web', {
      initContainers: [sidecar, using({ cpu: '2', memory: '1Mi' }, {}, 'init')],
      ...asking({ cpu: '1', memory: '1Gi' }),
    });
    await showUsage(t);
  },

  async 'defaults from a limit range are what the quota is charged'(t) {
    await limitTo(t, { type: 'Container', default: { cpu: '600m' } });
    await enforceQuota(t, { hard: { 'limits.cpu': '1' } });
    for (const name of ['a', 'b']) await createPod(t, name);
    await showUsage(t);
  },

  async 'extended resources and huge pages are charged by their requests'(t) {
    await enforceQuota(t, { hard: { 'requests.example.com/gpu': '2', 'hugepages-2Mi': '8Mi' } });
    await createPod(t, 'plain');
    for (const name of ['a', 'b'])
      await createPod(t, name, asking({}, { 'example.com/gpu': '2', 'hugepages-2Mi': '4Mi', memory: '1Gi' }));
    await showUsage(t);
  },

  async 'count/ quotas name a resource with its group'(t) {
    await enforceQuota(
      t,
      { hard: { 'count/leases.coordination.k8s.io': '1', 'count/serviceaccounts': '1', 'count/roles': '0' } },
      { 'count/serviceaccounts': '1' },
    );
    for (const name of ['a', 'b']) await t.post(inGroup(t, 'coordination.k8s.io/v1', 'leases'), named(name), exceeded);
    await t.post(core(t, 'serviceaccounts'), named('a'), exceeded);
    await t.post(inGroup(t, 'rbac.authorization.k8s.io/v1', 'roles'), named('a'), exceeded);
    await t.post(core(t, 'serviceaccounts/default/token'), { spec: {} }, exceeded);
    await showUsage(t);
  },

  async 'services are charged for node ports and load balancers, on update too'(t) {
    await enforceQuota(t, { hard: { services: '9', 'services.nodeports': '3', 'services.loadbalancers': '1' } });
    await t.post(core(t, 'services'), service('ports', 'NodePort', [1, 2]), exceeded);
    await t.post(
      core(t, 'services'),
      service('balanced', 'LoadBalancer', [1, 2], { allocateLoadBalancerNodePorts: false }),
      exceeded,
    );
    await t.post(core(t, 'services'), service('plain', 'ClusterIP', [1]), exceeded);
    await showUsage(t);
    for (const type of ['LoadBalancer', 'NodePort'])
      await t.patch(core(t, 'services/plain'), 'merge', { spec: { type } }, exceeded);
    await showUsage(t);
  },

  async 'claims are charged in total and by storage class'(t) {
    const gold = 'gold.storageclass.storage.k8s.io';
    await enforceQuota(t, {
      hard: {
        persistentvolumeclaims: '5',
        'requests.storage': '10Gi',
        [`${gold}/requests.storage`]: '3Gi',
        [`${gold}/persistentvolumeclaims`]: '5',
      },
    });
    for (const [name, size, storageClassName] of [
      ['a', '2Gi', 'gold'],
      ['b', '2Gi', 'gold'],
      ['c', '8Gi', 'tin'],
      ['d', '1Mi', 'tin'],
    ]) {
      await t.post(core(t, 'persistentvolumeclaims'), claim(name, size, { storageClassName }), exceeded);
    }
    await showUsage(t);
  },

  async 'the BestEffort and Terminating scopes and their opposites each count their own pods'(t) {
    const scopes = ['BestEffort', 'NotBestEffort', 'Terminating', 'NotTerminating'];
    for (const scope of scopes) await publishQuota(t, scope.toLowerCase(), { hard: { pods: '9' }, scopes: [scope] });
    await quotasSettled(t);
    for (const [index, spec] of [
      {},
      {},
      { activeDeadlineSeconds: 60 },
      asking({ cpu: '1' }),
      {},
      asking({ memory: '1Mi' }),
    ].entries())
      await createPod(t, `p${index}`, spec);
    for (const scope of scopes) await showUsage(t, scope.toLowerCase());
  },

  async 'a PriorityClass scope selects pods by class name'(t) {
    const matchExpressions = [{ scopeName: 'PriorityClass', operator: 'In', values: ['system-node-critical'] }];
    await enforceQuota(t, { hard: { pods: '1' }, scopeSelector: { matchExpressions } });
    for (const [index, priorityClassName] of [
      'system-node-critical',
      'system-node-critical',
      'system-cluster-critical',
      undefined,
    ].entries()) {
      await createPod(t, `p${index}`, { priorityClassName });
    }
    await showUsage(t);
  },

  async 'when one of two quotas refuses, neither is charged'(t) {
    await publishQuota(t, 'a-roomy', { hard: { pods: '5' } });
    await enforceQuota(t, { hard: { 'count/pods': '1' } });
    for (const name of ['a', 'b']) await createPod(t, name);
    await showUsage(t, 'a-roomy');
    await showUsage(t);
  },

  async 'a namespace over its quota may still do what adds nothing to the excess'(t) {
    await make(t, core(t, 'configmaps'), named('old'));
    await enforceQuota(t, { hard: { configmaps: '1', secrets: '1' } }, { configmaps: '4' });
    await t.patch(core(t, 'configmaps/old'), 'merge', { data: { a: '1' } }, exceeded);
    await t.post(core(t, 'secrets'), named('new'), exceeded);
    await t.patch(
      core(t, 'configmaps/new?fieldManager=harness'),
      'apply',
      named('new', { apiVersion: 'v1', kind: 'ConfigMap' }),
      exceeded,
    );
  },

  async 'resizing a pod is charged the difference'(t) {
    await enforceQuota(t, { hard: { 'requests.cpu': '2' } });
    await make(t, core(t, 'pods'), pod('web', asking({ cpu: '1' })));
    for (const cpu of ['1500m', '2500m', '500m']) {
      await t.patch(core(t, 'pods/web/resize'), 'strategic', { spec: asking({ cpu }) }, exceeded);
      await showUsage(t);
    }
  },

  async 'concurrent creates never exceed the quota'(t) {
    await enforceQuota(t, { hard: { pods: '7' } });
    const create = (name) => t.quietly.post(core(t, 'pods'), pod(name));
    const replies = await Promise.all(Array.from({ length: 40 }, (_, index) => create(`racer-${index}`)));
    t.record(
      'unexpected statuses',
      replies.map(({ status }) => status).filter((status) => ![201, 403, 409].includes(status)),
    );
    for (let index = 0; index < 7; index += 1) await create(`straggler-${index}`);
    t.record('pods', (await read(t, core(t, 'pods'))).items.length);
    await showUsage(t);
  },
};
