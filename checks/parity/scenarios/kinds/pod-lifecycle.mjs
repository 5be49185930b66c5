// What happens to a Pod after it is made: binding, deletion, eviction, debugging, resizing, and how it is shown.
import {
  containerStatus,
  deletion,
  given,
  givenPod,
  givenStatus,
  outcome,
  pod,
  read,
  spec,
  status,
  update,
  within,
} from './_objects.mjs';
import { container, EARLY, LATE, selector, UID } from './_samples/_parts.mjs';
import { ABSENT } from './_tree.mjs';
import { recordTable } from './_views.mjs';

export { flags } from './_sweep.mjs';
export const concurrency = 4;

const placed = { nodeName: 'node-1' };
const ready = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
const binding = (metadata, target = { kind: 'Node', name: 'node-1' }) => ({
  apiVersion: 'v1',
  kind: 'Binding',
  metadata: { name: 'web', ...metadata },
  target,
});
const evict = (t, path, more, query = '') =>
  t.post(`${path}/eviction${query}`, {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name: path.split('/').pop() },
    ...more,
  });
const sized = (requests, limits) => ({ containers: [{ ...container, resources: { requests, limits } }] });
const withGeneration = { pick: (body) => ({ generation: body.metadata.generation, spec: body.spec }) };

async function givenMember(t, name, podStatus = ready) {
  const path = await givenPod(t, name, placed, { labels: selector.matchLabels });
  await givenStatus(t, path, podStatus);
  return path;
}

async function givenBudget(t, budgetStatus, budgetSpec, name = 'budget') {
  const path = await given(t, within(t, 'poddisruptionbudgets', 'policy/v1'), {
    metadata: { name },
    spec: { selector, minAvailable: 1, ...budgetSpec },
  });
  await givenStatus(t, path, {
    observedGeneration: 1,
    currentHealthy: 1,
    desiredHealthy: 1,
    expectedPods: 1,
    disruptionsAllowed: 0,
    ...budgetStatus,
  });
  return path;
}

const deleting = {
  async 'an unscheduled pod goes at once'(t) {
    const path = await givenPod(t, 'web');
    await t.delete(`${path}?gracePeriodSeconds=60`, deletion);
    await t.get(path);
  },

  async 'a scheduled pod stays for its grace period'(t) {
    const path = await givenPod(t, 'web', { ...placed, terminationGracePeriodSeconds: 7200 });
    await t.delete(path, deletion);
    await t.get(path, { pick: ({ metadata }) => Math.round((Date.parse(metadata.deletionTimestamp) - Date.now()) / 600_000) });
    await recordTable(t, path);
  },

  async 'a finished pod goes at once'(t) {
    for (const phase of ['Succeeded', 'Failed']) {
      const path = await givenPod(t, phase.toLowerCase(), placed);
      await givenStatus(t, path, { phase });
      await t.delete(path, deletion);
      await t.get(path);
    }
  },

  async 'the period can be shortened but not lengthened'(t) {
    const path = await givenPod(t, 'web', placed);
    const first = await t.delete(path, { body: { gracePeriodSeconds: 3000 }, ...deletion });
    await t.delete(path, { body: { gracePeriodSeconds: 4000 }, ...deletion });
    await t.delete(path, deletion);
    const last = await t.delete(path, { body: { gracePeriodSeconds: 1000 }, ...deletion });
    t.record(
      'seconds the deadline moved',
      (Date.parse(last.body.metadata.deletionTimestamp) - Date.parse(first.body.metadata.deletionTimestamp)) / 1000,
    );
    await t.delete(path, { body: { gracePeriodSeconds: 0 }, ...deletion });
    await t.get(path);
  },

  async 'a negative period counts as one second'(t) {
    await t.delete(await givenPod(t, 'web', placed), { body: { gracePeriodSeconds: -5 }, ...deletion });
  },

  async 'a pod whose own period is zero goes at once'(t) {
    const path = await givenPod(t, 'web', { ...placed, terminationGracePeriodSeconds: 0 });
    await t.delete(path, deletion);
    await t.get(path);
  },

  async 'removing the finalizer does not cut the period short'(t) {
    const path = await givenPod(t, 'web', placed, { finalizers: ['example.com/hold'] });
    await t.delete(path, deletion);
    await t.patch(path, 'merge', { metadata: { finalizers: null } }, deletion);
    await t.get(path, deletion);
  },

  async 'a forced deletion still waits for a finalizer'(t) {
    const path = await givenPod(t, 'web', placed, { finalizers: ['example.com/hold'] });
    await t.delete(`${path}?gracePeriodSeconds=0`, deletion);
    await t.get(path, deletion);
    await t.patch(path, 'merge', { metadata: { finalizers: null } }, deletion);
    await t.get(path);
  },

  async 'a watch sees the mark and then the removal'(t) {
    const path = await givenPod(t, 'web', placed);
    const watch = await t.watch(`${within(t, 'pods')}?watch=1&resourceVersion=${(await read(t, path)).metadata.resourceVersion}`);
    await t.quietly.delete(path);
    await t.quietly.delete(`${path}?gracePeriodSeconds=0`);
    for (let event = {}; event.type !== 'DELETED'; ) {
      event = await watch.next();
      t.record('event', [event.type, deletion.pick(event.object)]);
    }
  },
};

const bindings = {
  async 'sets the node and a condition, once'(t) {
    const path = await givenPod(t, 'web');
    await t.post(`${path}/binding`, binding({ annotations: { by: 'scheduler' }, labels: { zone: 'east' } }));
    await t.get(path);
    await t.post(`${path}/binding`, binding());
  },

  async 'through the bindings collection'(t) {
    const path = await givenPod(t, 'web');
    await t.post(within(t, 'bindings'), binding({}, { name: 'node-2' }));
    await t.get(path, { pick: (body) => body.spec.nodeName });
  },

  async 'that is malformed or misdirected'(t) {
    const path = await givenPod(t, 'web');
    await t.post(`${path}/binding`, binding({}, { kind: 'Pod', name: 'node-1' }));
    await t.post(`${path}/binding`, binding({}, { kind: 'Node' }));
    await t.post(`${path}/binding`, binding({ name: 'other' }));
    await t.post(`${path}/binding`, binding({ uid: UID }));
    await t.post(`${within(t, 'pods')}/absent/binding`, binding({ name: 'absent' }));
    await t.post(`${path}/binding?dryRun=All`, binding());
    await t.get(path, { pick: (body) => body.spec.nodeName ?? 'no node' });
  },

  async 'of a pod that is being deleted'(t) {
    const path = await givenPod(t, 'web', {}, { finalizers: ['example.com/hold'] });
    await t.quietly.delete(path);
    await t.post(`${path}/binding`, binding());
  },

  async 'waits for the scheduling gates, which can only be removed'(t) {
    const path = await givenPod(t, 'web', { schedulingGates: [{ name: 'one' }, { name: 'two' }] });
    await t.post(`${path}/binding`, binding());
    await update(t, path, { 'spec.schedulingGates[2]': { name: 'three' } }, spec);
    await update(t, path, { 'spec.schedulingGates[0]': ABSENT }, withGeneration);
    await update(t, path, { 'spec.schedulingGates': ABSENT }, status);
    await t.post(`${path}/binding`, binding());
    await t.get(path, status);
  },
};

const evictions = {
  async 'without a budget deletes gracefully and says why'(t) {
    const path = await givenMember(t, 'web');
    await evict(t, path, { deleteOptions: { gracePeriodSeconds: 500 } });
    await t.get(path, { ignore: ['message'] });
  },

  async 'spends the budget, and then is refused'(t) {
    const [one, two] = [await givenMember(t, 'one'), await givenMember(t, 'two')];
    const budget = await givenBudget(t, { disruptionsAllowed: 1, currentHealthy: 2, expectedPods: 2 });
    await evict(t, one);
    await t.get(budget, { ...status, ignore: ['message'] });
    await evict(t, two);
    await t.get(two, deletion);
  },

  async 'is refused while the budget is out of date'(t) {
    const path = await givenMember(t, 'web');
    await givenBudget(t, { observedGeneration: 0, disruptionsAllowed: 1 });
    await t.post(
      `${path}/eviction`,
      { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'web' } },
      { headers: ['retry-after'] },
    );
  },

  async 'is refused under two budgets'(t) {
    const path = await givenMember(t, 'web');
    for (const name of ['one', 'two']) await givenBudget(t, { disruptionsAllowed: 1 }, {}, name);
    await evict(t, path);
  },

  async 'of a pod that is not running ignores the budget'(t) {
    await givenBudget(t);
    for (const phase of ['Pending', 'Succeeded', 'Failed']) await evict(t, await givenMember(t, phase.toLowerCase(), { phase }));
  },

  async 'of an unready pod follows the policy for unhealthy pods'(t) {
    const path = await givenMember(t, 'web', { phase: 'Running' });
    const budget = await givenBudget(t, { currentHealthy: 0 });
    await evict(t, path);
    await t.quietly.patch(budget, 'merge', { spec: { unhealthyPodEvictionPolicy: 'AlwaysAllow' } });
    await evict(t, path);
  },

  async 'as a dry run changes nothing'(t) {
    const path = await givenMember(t, 'web');
    const budget = await givenBudget(t, { disruptionsAllowed: 1 });
    await evict(t, path, {}, '?dryRun=All');
    await evict(t, path, { deleteOptions: { dryRun: ['All'] } });
    await t.get(budget, status);
    await t.get(path, deletion);
  },

  async 'that is misdirected, or in the old version'(t) {
    const path = await givenMember(t, 'web');
    await evict(t, path, { metadata: { name: 'other' } });
    await evict(t, `${within(t, 'pods')}/absent`);
    await evict(t, path, { deleteOptions: { preconditions: { uid: UID } } });
    await evict(t, path, { apiVersion: 'policy/v1beta1' });
  },
};

const debug = { name: 'debug', image: 'tools' };
const debugging = (t, path, edits) => update(t, path, edits, { subresource: 'ephemeralcontainers', ...withGeneration });
const resize = (t, path, edits) => update(t, path, edits, { subresource: 'resize', ...withGeneration });
const RESOURCES = 'spec.containers[0].resources';

const updates = {
  async 'ephemeral containers can be added, and never changed'(t) {
    const path = await givenPod(t, 'web');
    await update(t, path, { 'spec.ephemeralContainers': [debug] });
    await debugging(t, path, {
      'spec.ephemeralContainers': [{ ...debug, targetContainerName: 'app' }],
      'spec.containers[0].image': 'ignored',
    });
    await debugging(t, path, { 'spec.ephemeralContainers[0].image': 'other' });
    await debugging(t, path, { 'spec.ephemeralContainers': [] });
    await t.patch(
      `${path}/ephemeralcontainers`,
      'strategic',
      { spec: { ephemeralContainers: [{ name: 'more', image: 'tools:2' }] } },
      withGeneration,
    );
  },

  async 'ephemeral containers lack some fields'(t) {
    const path = await givenPod(t, 'web', { volumes: [{ name: 'data', emptyDir: {} }] });
    const extras = [
      { name: 'app' },
      { targetContainerName: 'absent' },
      { ports: [{ containerPort: 80 }] },
      { resources: { limits: { cpu: '1' } } },
      { livenessProbe: { exec: { command: ['true'] } } },
      { volumeMounts: [{ name: 'data', mountPath: '/data', subPath: 'part' }] },
    ];
    for (const extra of extras) await debugging(t, path, { 'spec.ephemeralContainers': [{ ...debug, ...extra }] });
  },

  async 'resize changes cpu and memory, and nothing else'(t) {
    const path = await givenPod(t, 'web', sized({ cpu: '100m', memory: '64Mi' }, { memory: '128Mi' }));
    await update(t, path, { [`${RESOURCES}.requests.cpu`]: '200m' });
    await resize(t, path, { [`${RESOURCES}.requests.cpu`]: '200m', 'spec.containers[0].image': 'ignored' });
    await resize(t, path, { [`${RESOURCES}.limits.memory`]: '96Mi' });
    await resize(t, path, { [`${RESOURCES}.requests.ephemeral-storage`]: '1Gi' });
    await resize(t, path, { [`${RESOURCES}.limits`]: ABSENT });
    await resize(t, path, { [`${RESOURCES}.requests.memory`]: '1Gi' });
  },

  async 'resize cannot change the QoS class'(t) {
    await resize(t, await givenPod(t, 'guaranteed', sized(undefined, { cpu: '1', memory: '1Gi' })), {
      [`${RESOURCES}.requests.cpu`]: '500m',
    });
    await resize(t, await givenPod(t, 'best-effort'), { [`${RESOURCES}.requests.cpu`]: '500m' });
  },

  async 'resize of a running pod needs a node that reports resources'(t) {
    const path = await givenPod(t, 'web', { ...placed, ...sized({ cpu: '100m' }) });
    const running = (more) => ({ phase: 'Running', containerStatuses: [containerStatus('app', { running: {} }, more)] });
    await givenStatus(t, path, running());
    await resize(t, path, { [`${RESOURCES}.requests.cpu`]: '200m' });
    await givenStatus(t, path, running({ resources: { requests: { cpu: '100m' } } }));
    await resize(t, path, { [`${RESOURCES}.requests.cpu`]: '200m' });
  },

  async 'a gated pod can narrow where it runs'(t) {
    const path = await givenPod(t, 'web', { schedulingGates: [{ name: 'wait' }], nodeSelector: { disk: 'ssd' } });
    await update(t, path, { 'spec.nodeSelector.zone': 'east' }, withGeneration);
    await update(t, path, { 'spec.nodeSelector.disk': ABSENT });
    await update(t, path, { 'spec.schedulingGates': ABSENT }, outcome);
    await update(t, path, { 'spec.nodeSelector.rack': 'one' });
  },

  async 'tolerations can be added and the deadline brought forward'(t) {
    const path = await givenPod(t, 'web');
    await update(
      t,
      path,
      { 'spec.tolerations': [{ key: 'a', operator: 'Exists' }], 'spec.activeDeadlineSeconds': 100 },
      withGeneration,
    );
    await update(t, path, { 'spec.activeDeadlineSeconds': 50 }, withGeneration);
    await update(t, path, { 'spec.tolerations': [{ key: 'b', operator: 'Exists' }] });
  },

  async 'a finished container cannot start again'(t) {
    const path = await givenPod(t, 'web', { ...placed, restartPolicy: 'Never' });
    await givenStatus(t, path, { containerStatuses: [containerStatus('app', { terminated: { exitCode: 1 } })] });
    await t.patch(
      `${path}/status`,
      'merge',
      { status: { containerStatuses: [containerStatus('app', { running: {} })] } },
      status,
    );
  },

  async 'the QoS class follows from requests and limits'(t) {
    const full = { cpu: '1', memory: '1Gi' };
    const specs = [
      sized(),
      sized(full, full),
      sized(undefined, full),
      sized(full),
      sized(undefined, { cpu: '1' }),
      sized({ cpu: '0' }),
      sized({ 'ephemeral-storage': '1Gi' }),
      sized({ cpu: '1000m', memory: '1024Mi' }, full),
      { ...sized(full, full), initContainers: [{ name: 'init', image: 'a' }] },
      { resources: { limits: full } },
    ];
    for (const podSpec of specs)
      await t.post(`${within(t, 'pods')}?dryRun=All`, pod('web', podSpec), { pick: (body) => body.status.qosClass });
  },
};

const waiting = (reason) => ({ waiting: { reason } });
const ended = (exitCode, more) => ({ terminated: { exitCode, ...more } });
const up = (name) => containerStatus(name, { running: {} }, { ready: true, started: true });
const app = (state, more) => ({ containerStatuses: [containerStatus('app', state, more)] });
const init = (...states) => ({
  phase: 'Pending',
  initContainerStatuses: states.map((state, index) => containerStatus(`init-${index}`, state)),
});
const twoInits = { initContainers: [0, 1].map((index) => ({ name: `init-${index}`, image: 'setup' })) };
const twoContainers = { containers: [container, { name: 'second', image: 'second' }] };
const sidecar = { initContainers: [{ name: 'proxy', image: 'proxy', restartPolicy: 'Always' }] };

/** `[status, spec, whether the pod is then deleted]` */
const shownStates = {
  'creating containers': [app(waiting('ContainerCreating'))],
  'crash looping': [
    {
      phase: 'Running',
      ...app(waiting('CrashLoopBackOff'), { restartCount: 4, lastState: ended(1, { startedAt: EARLY, finishedAt: LATE }) }),
    },
  ],
  completed: [{ phase: 'Succeeded', ...app(ended(0, { reason: 'Completed' })) }],
  'ended with a code': [{ phase: 'Failed', ...app(ended(3)) }],
  'ended by a signal': [{ phase: 'Failed', ...app(ended(137, { signal: 9 })) }],
  evicted: [{ phase: 'Failed', reason: 'Evicted' }],
  'second init container running': [init(ended(0), { running: {} }), twoInits],
  'init container failed': [init(ended(2), waiting('PodInitializing')), twoInits],
  'init container backing off': [init(waiting('ImagePullBackOff'), waiting('PodInitializing')), twoInits],
  'running with a sidecar': [{ ...ready, initContainerStatuses: [up('proxy')], containerStatuses: [up('app')] }, sidecar],
  'one container done and one ready': [
    { ...ready, containerStatuses: [containerStatus('app', ended(0, { reason: 'Completed' })), up('second')] },
    twoContainers,
  ],
  'one container done and the pod unready': [
    { phase: 'Running', containerStatuses: [containerStatus('app', ended(0, { reason: 'Completed' })), up('second')] },
    twoContainers,
  ],
  'readiness gates': [
    { phase: 'Running', conditions: [{ type: 'one', status: 'True' }] },
    { readinessGates: [{ conditionType: 'one' }, { conditionType: 'two' }] },
  ],
  'deleted on a lost node': [{ phase: 'Running', reason: 'NodeLost' }, {}, true],
  'deleted after it finished': [{ phase: 'Succeeded', ...app(ended(0, { reason: 'Completed' })) }, {}, true],
};

const showing =
  ([podStatus, podSpec, isDeleted]) =>
  async (t) => {
    const path = await givenPod(t, 'web', { ...placed, ...podSpec }, { finalizers: ['example.com/hold'] });
    await givenStatus(t, path, podStatus);
    if (isDeleted) await t.quietly.delete(path);
    await recordTable(t, path);
  };

const titled = (title, cases, toCase = (run) => run) =>
  Object.entries(cases).map(([name, value]) => [`${title} ${name}`, toCase(value)]);

export default Object.fromEntries([
  ...titled('Pod deletion:', deleting),
  ...titled('Pod binding', bindings),
  ...titled('Pod eviction', evictions),
  ...titled('Pod:', updates),
  ...titled('Pod table:', shownStates, showing),
]);
