// Rules that belong to one kind and show only over several requests: phases, generated fields, scale, conversions, approval.
import { given, givenStatus, job, outcome, read, spec, status, update, within, workload } from './_objects.mjs';
import { claimSpec, container, EARLY, LATE, richSelector, selector, template, UID } from './_samples/_parts.mjs';
import { CERTIFICATE, REQUEST } from './_samples/_pem.mjs';
import { ABSENT } from './_tree.mjs';
import { recordTable } from './_views.mjs';

export { flags } from './_sweep.mjs';
export const concurrency = 4;

const givenNamespace = (t, more) => given(t, '/api/v1/namespaces', { metadata: { name: `${t.ns}-own` }, ...more });
const finalize = (t, path, finalizers) => update(t, path, { 'spec.finalizers': finalizers }, { subresource: 'finalize' });

const namespaces = {
  async 'Namespace: deletion waits for finalize'(t) {
    const path = await givenNamespace(t, { spec: { finalizers: ['example.com/sweep'] } });
    await t.delete(path);
    await t.delete(path);
    await recordTable(t, path);
    await finalize(t, path, ['example.com/sweep']);
    await t.get(path, status);
    await finalize(t, path, []);
    await t.get(path);
  },

  async 'Namespace: only finalize changes spec.finalizers'(t) {
    const path = await givenNamespace(t);
    await update(t, path, { 'spec.finalizers': [] }, spec);
    await finalize(t, path, ['plain']);
    await finalize(t, path, []);
    await t.delete(path);
    await t.get(path, status);
  },

  async 'Namespace: a metadata finalizer outlasts finalize'(t) {
    const path = await givenNamespace(t, { metadata: { name: `${t.ns}-own`, finalizers: ['example.com/hold'] } });
    await t.quietly.delete(path);
    await finalize(t, path, []);
    await t.get(path, status);
    await t.patch(path, 'merge', { metadata: { finalizers: null } }, status);
    await t.get(path);
  },

  async 'Namespace: the phase must agree with the deletion mark'(t) {
    const path = await givenNamespace(t);
    await t.patch(`${path}/status`, 'merge', { status: { phase: 'Terminating' } }, status);
    await t.quietly.delete(path);
    await t.patch(`${path}/status`, 'merge', { status: { phase: 'Active' } }, status);
  },

  async 'Namespace: the name label follows a generated name'(t) {
    const pick = ({ metadata }) => metadata.labels['kubernetes.io/metadata.name'] === metadata.name;
    const { body } = await t.post('/api/v1/namespaces', { metadata: { generateName: 'made-' } }, { pick });
    await t.patch(`/api/v1/namespaces/${body.metadata.name}`, 'merge', { metadata: { labels: null } }, { pick });
  },
};

const secrets = {
  async 'Secret: stringData wins over data and is never stored'(t) {
    await t.post(within(t, 'secrets'), {
      metadata: { name: 'login' },
      data: { a: btoa('old'), b: btoa('kept') },
      stringData: { a: 'new', c: 'é' },
    });
    await t.patch(`${within(t, 'secrets')}/login`, 'merge', { stringData: { b: '' } });
  },

  async 'Secret: each type needs its own keys'(t) {
    const attempts = [
      ['kubernetes.io/dockercfg', { '.dockercfg': '{}' }],
      ['kubernetes.io/dockercfg', { '.dockercfg': '[' }],
      ['kubernetes.io/basic-auth', { password: '' }],
      ['kubernetes.io/tls', { 'tls.crt': '', 'tls.key': '' }],
      ['bootstrap.kubernetes.io/token', {}],
      ['example.com/own', {}],
    ];
    for (const [type, stringData] of attempts)
      await t.post(`${within(t, 'secrets')}?dryRun=All`, { metadata: { name: 'login' }, type, stringData });
  },

  async 'Secret and ConfigMap: immutable freezes the data but not the metadata'(t) {
    for (const resource of ['secrets', 'configmaps']) {
      const path = await given(t, within(t, resource), { metadata: { name: 'one' }, data: { a: 'AAAA' } });
      await t.patch(path, 'merge', { immutable: true, data: { a: 'BBBB' } });
      await t.patch(path, 'merge', { data: { b: 'CCCC' } });
      await t.patch(path, 'merge', { immutable: null });
      await t.patch(path, 'merge', { metadata: { labels: { still: 'editable' } } });
      await t.delete(path);
    }
  },

  async 'Secret and ConfigMap: the values may add up to one MiB'(t) {
    const half = 'a'.repeat(512 * 1024);
    for (const [resource, field] of [
      ['secrets', 'stringData'],
      ['configmaps', 'data'],
    ]) {
      for (const extra of ['', 'a']) {
        const reply = await t.quietly.post(`${within(t, resource)}?dryRun=All`, {
          metadata: { name: 'big' },
          [field]: { one: half, two: half + extra },
        });
        t.record(`${resource} with ${extra.length} bytes too many`, reply.status === 201 ? 201 : reply.body);
      }
    }
  },
};

const jobs = (t) => within(t, 'jobs', 'batch/v1');
const setStatus = (t, path, value) => t.patch(`${path}/status`, 'merge', { status: value }, status);
const holds = (...types) => types.map((type) => ({ type, status: 'True' }));

const workloads = {
  async 'Job: the selector and labels are made from its uid'(t) {
    const { body } = await t.post(jobs(t), job('report'));
    const labels = [body.spec.selector.matchLabels, body.spec.template.metadata.labels, body.metadata.labels];
    t.record(
      'they hold the uid',
      labels.map((set) => set['batch.kubernetes.io/controller-uid'] === body.metadata.uid),
    );
  },

  async 'Job: a selector of its own needs manualSelector'(t) {
    const own = { selector, template: template({ restartPolicy: 'Never' }) };
    await t.post(jobs(t), job('automatic', own));
    await t.post(jobs(t), job('manual', { ...own, manualSelector: true }));
    await t.post(jobs(t), job('forged', { template: { ...own.template, metadata: { labels: { 'controller-uid': UID } } } }));
  },

  async 'Job: scheduling can change until it has started'(t) {
    const path = await given(t, jobs(t), job('report', { suspend: true }));
    await update(
      t,
      path,
      { 'spec.template.spec.nodeSelector': { zone: 'east' }, 'spec.template.metadata.labels.queue': 'slow' },
      spec,
    );
    await update(t, path, { 'spec.template.spec.containers[0].image': 'other' });
    await givenStatus(t, path, { startTime: EARLY });
    await update(t, path, { 'spec.template.spec.nodeSelector': { zone: 'west' } });
  },

  async 'Job: indexed completions change only with parallelism'(t) {
    const path = await given(t, jobs(t), job('report', { completionMode: 'Indexed', completions: 3, parallelism: 3 }));
    await update(t, path, { 'spec.completions': 5 });
    await update(t, path, { 'spec.completions': 5, 'spec.parallelism': 5 }, spec);
  },

  async 'Job: the steps of failing'(t) {
    const path = await given(t, jobs(t), job('report'));
    await setStatus(t, path, { startTime: EARLY, failed: 2, conditions: holds('Failed') });
    await setStatus(t, path, { startTime: EARLY, failed: 2, active: 1, conditions: holds('FailureTarget') });
    await recordTable(t, path);
    await setStatus(t, path, { conditions: holds('FailureTarget', 'Failed') });
    await setStatus(t, path, { active: 0, conditions: holds('FailureTarget', 'Failed') });
    await recordTable(t, path);
    await setStatus(t, path, { failed: 1, completionTime: LATE, conditions: [] });
  },

  async 'PersistentVolumeClaim: only a bound claim can grow'(t) {
    const path = await given(t, within(t, 'persistentvolumeclaims'), { metadata: { name: 'data' }, spec: claimSpec });
    const ask = (storage) => update(t, path, { 'spec.resources.requests.storage': storage }, spec);
    await ask('2Gi');
    await update(t, path, { 'spec.volumeName': 'disk', 'spec.storageClassName': 'fast' }, spec);
    await givenStatus(t, path, { phase: 'Bound', capacity: { storage: '1Gi' } });
    for (const storage of ['4Gi', '2Gi', '1Gi']) await ask(storage);
    await update(t, path, { 'spec.volumeName': 'other' });
  },

  async 'Node: the pod range and provider can be set once'(t) {
    const path = await given(t, '/api/v1/nodes', { metadata: { name: t.ns } });
    await t.patch(path, 'merge', { spec: { podCIDR: '10.244.1.0/24', providerID: 'cloud://one' } }, spec);
    await t.patch(path, 'merge', { spec: { podCIDR: '10.244.2.0/24', providerID: 'cloud://two' } }, spec);
  },
};

const scalable = {
  Deployment: ['deployments', 'apps/v1', { selector: richSelector }],
  ReplicaSet: ['replicasets', 'apps/v1'],
  StatefulSet: ['statefulsets', 'apps/v1'],
  ReplicationController: ['replicationcontrollers', 'v1', { selector: selector.matchLabels }],
};

const scaling = Object.fromEntries(
  Object.entries(scalable).flatMap(([kind, [resource, apiVersion, more]]) => {
    const givenOne = (t) => given(t, within(t, resource, apiVersion), workload('web', { replicas: 2, ...more }));
    const scale = (replicas, metadata) => ({
      apiVersion: 'autoscaling/v1',
      kind: 'Scale',
      metadata: { name: 'web', ...metadata },
      spec: { replicas },
    });
    return Object.entries({
      async [`${kind} scale: read, put and patch`](t) {
        const path = await givenOne(t);
        await givenStatus(t, path, { replicas: 1 });
        await t.get(`${path}/scale`);
        await t.put(`${path}/scale`, { ...scale(5, { labels: { not: 'kept' } }), status: { replicas: 9 } });
        await t.patch(`${path}/scale`, 'merge', { spec: { replicas: 0 } });
        await t.get(path, { pick: (body) => [body.metadata, body.spec.replicas, body.status] });
        await recordTable(t, `${path}/scale`);
      },

      async [`${kind} scale: refusals`](t) {
        const path = await givenOne(t);
        const stale = await read(t, `${path}/scale`);
        await t.put(`${path}/scale`, scale(-1));
        await t.put(`${path}/scale`, scale(3, { name: 'other' }));
        await t.put(`${path}/scale`, scale(3, { uid: UID }));
        await t.put(`${path}/scale`, scale(3), spec);
        await t.put(`${path}/scale`, stale);
        await t.get(`${path}-absent/scale`);
      },
    });
  }),
);

const autoscalers = (t, version) => within(t, 'horizontalpodautoscalers', `autoscaling/${version}`);
const autoscaler = (more) => ({
  metadata: { name: 'web' },
  spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 5, ...more },
});
const cpu = { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 60 } } };
const queue = {
  type: 'External',
  external: { metric: { name: 'queue', selector }, target: { type: 'AverageValue', averageValue: '30' } },
};
const newEvents = (t) => within(t, 'events', 'events.k8s.io/v1');
const MICRO = '2020-01-02T03:04:05.123456Z';

/** Version 1 carries the newer fields as JSON in annotations: their content counts, not their spacing or key order. */
const annotationsParsed = {
  pick: (body) => {
    const parsed = Object.entries(body.metadata.annotations ?? {}).map(([key, text]) => [key, JSON.parse(text)]);
    return { ...body, metadata: { ...body.metadata, annotations: Object.fromEntries(parsed) } };
  },
};

const conversions = {
  async 'HorizontalPodAutoscaler: written as v1, read as v2'(t) {
    const path = await given(t, autoscalers(t, 'v1'), autoscaler({ targetCPUUtilizationPercentage: 60 }));
    await givenStatus(t, path, { currentReplicas: 2, desiredReplicas: 3, currentCPUUtilizationPercentage: 90 });
    await t.get(`${autoscalers(t, 'v2')}/web`);
    await t.patch(path, 'merge', { spec: { targetCPUUtilizationPercentage: null } }, spec);
    await t.get(`${autoscalers(t, 'v2')}/web`, spec);
  },

  async 'HorizontalPodAutoscaler: v2 fields survive a write through v1'(t) {
    const path = await given(
      t,
      autoscalers(t, 'v2'),
      autoscaler({ metrics: [cpu, queue], behavior: { scaleDown: { stabilizationWindowSeconds: 60 } } }),
    );
    await t.get(`${autoscalers(t, 'v1')}/web`, annotationsParsed);
    await t.quietly.put(`${autoscalers(t, 'v1')}/web`, await read(t, `${autoscalers(t, 'v1')}/web`));
    await t.get(path);
  },

  async 'HorizontalPodAutoscaler: the v2 status in a v1 list'(t) {
    const path = await given(t, autoscalers(t, 'v2'), autoscaler({ metrics: [queue] }));
    const currentMetrics = [{ type: 'External', external: { metric: { name: 'queue' }, current: { averageValue: '12' } } }];
    await givenStatus(t, path, {
      desiredReplicas: 1,
      currentMetrics,
      conditions: [{ type: 'AbleToScale', status: 'True', lastTransitionTime: EARLY }],
    });
    await t.get(autoscalers(t, 'v1'), { pick: (list) => [list.apiVersion, list.items.map(annotationsParsed.pick)] });
    await recordTable(t, path);
  },

  async 'Event: written in the core group, read in events.k8s.io'(t) {
    await given(t, within(t, 'events'), {
      metadata: { name: 'pulled' },
      involvedObject: { kind: 'Pod', namespace: t.ns, name: 'web' },
      reason: 'Pulled',
      message: 'done',
      type: 'Normal',
      count: 2,
      source: { component: 'kubelet', host: 'node-1' },
      firstTimestamp: EARLY,
      lastTimestamp: LATE,
    });
    await t.get(`${newEvents(t)}/pulled`);
    await t.patch(`${newEvents(t)}/pulled`, 'merge', { note: 'changed' });
    await t.patch(`${within(t, 'events')}/pulled`, 'merge', { message: 'changed', count: 3 });
  },

  async 'Event: written in events.k8s.io, read and deleted in the core group'(t) {
    const path = await given(t, newEvents(t), {
      metadata: { name: 'bound' },
      regarding: { kind: 'Pod', namespace: t.ns, name: 'web' },
      note: 'placed',
      reason: 'Bound',
      action: 'Binding',
      type: 'Normal',
      eventTime: MICRO,
      reportingController: 'example.com/scheduler',
      reportingInstance: 'one',
    });
    await t.patch(path, 'merge', { series: { count: 2, lastObservedTime: MICRO } }, outcome);
    await t.get(within(t, 'events'));
    await t.delete(`${within(t, 'events')}/bound`);
    await t.get(path);
  },
};

const givenRequest = (t) =>
  given(t, '/apis/certificates.k8s.io/v1/certificatesigningrequests', {
    metadata: { name: t.ns },
    spec: { request: REQUEST, signerName: 'example.com/signer', usages: ['client auth'] },
  });
const decide = (t, path, conditions, more) =>
  update(t, path, { 'status.conditions': conditions, ...more }, { subresource: 'approval', ...status });

const approvals = {
  async 'CertificateSigningRequest: approve, then issue once'(t) {
    const path = await givenRequest(t);
    await decide(t, path, holds('Approved'));
    await recordTable(t, path);
    await setStatus(t, path, { certificate: CERTIFICATE });
    await recordTable(t, path);
    await setStatus(t, path, { certificate: btoa(atob(CERTIFICATE).repeat(2)) });
  },

  async 'CertificateSigningRequest: a decision is final'(t) {
    const path = await givenRequest(t);
    await decide(t, path, holds('Denied'));
    for (const conditions of [[], holds('Approved'), holds('Denied', 'Approved')]) await decide(t, path, conditions);
    await recordTable(t, path);
  },

  async 'CertificateSigningRequest: malformed decisions'(t) {
    const path = await givenRequest(t);
    for (const conditions of [
      [{ type: 'Approved', status: 'False' }],
      [{ type: 'Approved' }],
      holds('Approved', 'Approved'),
      holds(''),
    ])
      await decide(t, path, conditions);
  },

  async 'CertificateSigningRequest: each subresource writes its own part'(t) {
    const path = await givenRequest(t);
    await setStatus(t, path, { conditions: holds('Approved') });
    await update(t, path, { 'status.conditions': holds('Approved') }, status);
    await decide(t, path, holds('Approved'), { 'status.certificate': CERTIFICATE });
    await setStatus(t, path, { conditions: holds('Failed') });
    await update(t, path, { 'status.conditions': ABSENT }, { subresource: 'status', ...status });
  },
};

const warnings = {
  async 'Warnings: a deprecated resource warns on every verb'(t) {
    await t.post(within(t, 'endpoints'), { metadata: { name: 'web' } }, outcome);
    await t.get(within(t, 'endpoints'), outcome);
    await t.delete(`${within(t, 'endpoints')}/web`);
    await t.get(`${within(t, 'endpoints')}/web`);
    await t.get('/api/v1/componentstatuses/absent');
  },

  async 'Warnings: a doubtful template warns when it is written or changed'(t) {
    const doubtful = { containers: [{ ...container, env: [{ name: 'A' }, { name: 'A' }] }], imagePullSecrets: [{ name: '' }] };
    await t.post(within(t, 'deployments', 'apps/v1'), workload('web', { template: template(doubtful) }), outcome);
    const path = `${within(t, 'deployments', 'apps/v1')}/web`;
    await t.patch(path, 'merge', { metadata: { labels: { quiet: 'change' } } }, outcome);
    await t.patch(path, 'merge', { spec: { replicas: 2 } }, outcome);
    await t.get(path, outcome);
  },

  async 'Warnings: deprecated node labels in other kinds'(t) {
    const key = 'failure-domain.beta.kubernetes.io/zone';
    const allowedTopologies = [{ matchLabelExpressions: [{ key, values: ['east'] }] }];
    await t.post(
      '/apis/storage.k8s.io/v1/storageclasses',
      { metadata: { name: t.ns }, provisioner: 'example.com/disk', allowedTopologies },
      outcome,
    );
    await t.post(
      '/apis/node.k8s.io/v1/runtimeclasses',
      { metadata: { name: t.ns }, handler: 'runc', scheduling: { nodeSelector: { [key]: 'east' } } },
      outcome,
    );
  },
};

export default { ...namespaces, ...secrets, ...workloads, ...scaling, ...conversions, ...approvals, ...warnings };
