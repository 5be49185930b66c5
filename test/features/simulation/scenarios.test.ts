// What our controllers and scheduler do. `npm run test:reference` holds each scenario against the real ones.
import { describe, expect } from 'vitest';
import { conditionOf, job, names, phases, pod, scenario, template, useRealControllers, withImage, workload } from './cluster.ts';

useRealControllers();

const NEVER_READY = { 'pinnace.test/never-ready': 'true' };
const FAILING = { 'pinnace.test/exit-code': '3' };
const RUNNING_ON = { 'pinnace.test/run-time': '1h' };
const images = (pods) => pods.map(({ spec }) => spec.containers[0].image);
const nodesOf = (pods) => pods.map(({ spec }) => spec.nodeName).sort();
const revisionsOf = (sets) =>
  sets.map(({ metadata, spec }) => `${metadata.annotations['deployment.kubernetes.io/revision']}:${spec.replicas}`).sort();

describe('Deployments', () => {
  scenario('roll out, roll back, scale and go with their pods', async (cluster) => {
    await cluster.create('deployments', workload('web', { replicas: 3 }));
    expect((await cluster.step()).deployments[0].status).toMatchObject({ availableReplicas: 3, updatedReplicas: 3 });
    await cluster.patch('deployments/web', withImage('app:2'));
    expect(revisionsOf((await cluster.step()).replicasets)).toEqual(['1:0', '2:3']);
    await cluster.patch('deployments/web', withImage('app:1'));
    expect(revisionsOf((await cluster.step()).replicasets)).toEqual(['2:0', '3:3']);
    await cluster.patch('deployments/web', { spec: { replicas: 1 } });
    expect(images((await cluster.step()).pods)).toEqual(['app:1']);
    await cluster.delete('deployments/web');
    expect((await cluster.step()).pods).toEqual([]);
  });

  scenario('stop within surge and unavailability, and miss their deadline', async (cluster) => {
    await cluster.create('deployments', workload('web', { replicas: 4 }));
    await cluster.step();
    await cluster.patch('deployments/web', withImage('app:2', NEVER_READY));
    expect(revisionsOf((await cluster.step()).replicasets)).toEqual(['1:3', '2:2']);
    await cluster.patch('deployments/web', { spec: { replicas: 10 } });
    expect((await cluster.step()).pods).toHaveLength(13);
    await cluster.patch('deployments/web', { spec: { progressDeadlineSeconds: 2 } });
    expect(conditionOf((await cluster.step(4000)).deployments[0], 'Progressing').reason).toBe('ProgressDeadlineExceeded');
  });

  scenario('wait while paused, recreate, and forget old revisions', async (cluster) => {
    await cluster.create(
      'deployments',
      workload('web', { replicas: 2, strategy: { type: 'Recreate' }, revisionHistoryLimit: 0 }),
    );
    await cluster.step();
    await cluster.patch('deployments/web', { spec: { ...withImage('app:2').spec, paused: true } });
    expect(images((await cluster.step()).pods)).toEqual(['app:1', 'app:1']);
    await cluster.patch('deployments/web', { spec: { paused: false } });
    expect(revisionsOf((await cluster.step()).replicasets)).toEqual(['2:2']);
  });

  scenario('count a pod as available after minReadySeconds', async (cluster) => {
    await cluster.create('deployments', workload('web', { minReadySeconds: 2 }));
    expect((await cluster.step(3000)).deployments[0].status.availableReplicas).toBe(1);
  });

  scenario('say so when their pods are refused', async (cluster) => {
    await cluster.create('deployments', workload('web', {}, template('web', { serviceAccountName: 'absent' })));
    expect(conditionOf((await cluster.step()).deployments[0], 'ReplicaFailure').reason).toBe('FailedCreate');
  });
});

scenario('a ReplicaSet adopts a pod that fits, and replaces one that no longer does', async (cluster) => {
  await cluster.create('pods', pod('web'));
  await cluster.step();
  await cluster.create('replicasets', workload('web', { replicas: 2 }));
  expect((await cluster.step()).pods).toHaveLength(2);
  await cluster.patch('pods/web', { metadata: { labels: { app: 'other' } } });
  expect((await cluster.step()).pods).toHaveLength(3);
});

describe('StatefulSets', () => {
  const claim = {
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };

  scenario('bind their claims, update down to the partition, and keep claims when they shrink', async (cluster) => {
    await cluster.create('statefulsets', workload('db', { replicas: 3, serviceName: 'db', volumeClaimTemplates: [claim] }));
    expect(phases((await cluster.step()).persistentvolumeclaims)).toEqual(['Bound', 'Bound', 'Bound']);
    await cluster.patch('statefulsets/db', {
      spec: { ...withImage('app:2').spec, updateStrategy: { rollingUpdate: { partition: 1 } } },
    });
    expect(images((await cluster.step()).pods)).toEqual(['app:1', 'app:2', 'app:2']);
    await cluster.patch('statefulsets/db', { spec: { replicas: 1, updateStrategy: { rollingUpdate: { partition: 0 } } } });
    const { pods, persistentvolumeclaims } = await cluster.step();
    expect([images(pods), persistentvolumeclaims.length]).toEqual([['app:2'], 3]);
  });

  scenario('start in order, unless they are parallel', async (cluster) => {
    await cluster.create('statefulsets', workload('one', { replicas: 2 }, template('one', {}, NEVER_READY)));
    const parallel = { replicas: 2, podManagementPolicy: 'Parallel', ordinals: { start: 5 } };
    await cluster.create('statefulsets', workload('all', parallel, template('all', {}, NEVER_READY)));
    expect(names((await cluster.step()).pods)).toEqual(['all-5', 'all-6', 'one-0']);
  });

  scenario('delete claims if their policy says so', async (cluster) => {
    const persistentVolumeClaimRetentionPolicy = { whenScaled: 'Delete', whenDeleted: 'Delete' };
    await cluster.create(
      'statefulsets',
      workload('db', { replicas: 2, volumeClaimTemplates: [claim], persistentVolumeClaimRetentionPolicy }),
    );
    await cluster.step();
    await cluster.patch('statefulsets/db', { spec: { replicas: 1 } });
    expect(names((await cluster.step()).persistentvolumeclaims)).toEqual(['data-db-0']);
  });
});

scenario('a DaemonSet covers the nodes that it fits, and updates them', async (cluster) => {
  await cluster.create('daemonsets', workload('agent'));
  expect(nodesOf((await cluster.step()).pods)).toEqual(['a', 'b', 'c']);
  await cluster.patch('daemonsets/agent', withImage('app:2'));
  expect(images((await cluster.step()).pods)).toEqual(['app:2', 'app:2', 'app:2']);
  await cluster.patch('daemonsets/agent', { spec: { template: { spec: { nodeSelector: { disk: 'ssd' } } } } });
  expect(nodesOf((await cluster.step()).pods)).toEqual(['a']);
});

describe('Jobs', () => {
  scenario('complete, by count or by index', async (cluster) => {
    await cluster.create('jobs', job('counted', { completions: 3, parallelism: 2 }));
    await cluster.create('jobs', job('indexed', { completions: 3, parallelism: 2, completionMode: 'Indexed' }));
    const { jobs } = await cluster.step();
    expect(jobs.map(({ status }) => [status.succeeded, status.completedIndexes])).toEqual([
      [3, undefined],
      [3, '0-2'],
    ]);
  });

  scenario('fail after their retries, or at once by their policy', async (cluster) => {
    const podFailurePolicy = { rules: [{ action: 'FailJob', onExitCodes: { operator: 'In', values: [3] } }] };
    await cluster.create('jobs', job('by-policy', { podFailurePolicy }, FAILING));
    await cluster.create(
      'jobs',
      job('indexed', { completions: 2, parallelism: 2, completionMode: 'Indexed', backoffLimitPerIndex: 0 }, FAILING),
    );
    await cluster.create('jobs', job('retried', { backoffLimit: 1 }, FAILING));
    const { jobs } = await cluster.step(15_000);
    expect(jobs.map((one) => [conditionOf(one, 'Failed').reason, one.status.failed])).toEqual([
      ['PodFailurePolicy', 1],
      ['FailedIndexes', 2],
      ['BackoffLimitExceeded', 2],
    ]);
  });

  scenario('are suspended, resumed, and ended by their deadline', async (cluster) => {
    await cluster.create('jobs', job('task', { suspend: true }, RUNNING_ON));
    expect((await cluster.step()).pods).toEqual([]);
    await cluster.patch('jobs/task', { spec: { suspend: false } });
    expect((await cluster.step()).jobs[0].status).toMatchObject({ active: 1, ready: 1 });
    await cluster.patch('jobs/task', { spec: { activeDeadlineSeconds: 1 } });
    expect(conditionOf((await cluster.step(2000)).jobs[0], 'Failed').reason).toBe('DeadlineExceeded');
  });

  scenario('go after their time to live', async (cluster) => {
    await cluster.create('jobs', job('task', { ttlSecondsAfterFinished: 1 }));
    expect(await cluster.step(2000)).toMatchObject({ jobs: [], pods: [] });
  });
});

scenario('a CronJob makes a Job when it is due', async (cluster) => {
  await cluster.create('cronjobs', {
    metadata: { name: 'report' },
    spec: { schedule: '* * * * *', concurrencyPolicy: 'Forbid', jobTemplate: { spec: job('report', {}, RUNNING_ON).spec } },
  });
  const { cronjobs, jobs } = await cluster.step(60_000);
  expect(cronjobs[0].status.active).toMatchObject([{ name: jobs[0].metadata.name }]);
});

describe('placement', () => {
  const needing = (cpu) => ({ resources: { requests: { cpu } } });
  const term = (app, topologyKey) => ({
    requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: { matchLabels: { app } }, topologyKey }],
  });

  scenario('follows requests, selectors, taints and gates', async (cluster) => {
    await cluster.create('pods', pod('big', {}, undefined, needing('40')));
    await cluster.create('pods', pod('gated', { schedulingGates: [{ name: 'wait' }], nodeSelector: { disk: 'ssd' } }));
    await cluster.create('pods', pod('huge', {}, undefined, needing('100')));
    const tolerant = { tolerations: [{ key: 'gpu', operator: 'Exists' }], nodeSelector: { 'kubernetes.io/hostname': 'gpu' } };
    await cluster.create('pods', pod('tolerant', tolerant));
    const { pods } = await cluster.step();
    expect(pods.map(({ spec }) => spec.nodeName)).toEqual(['c', undefined, undefined, 'gpu']);
    expect(conditionOf(pods[2], 'PodScheduled').message).toMatch(/^0\/4 nodes are available: .*3 Insufficient cpu/);
    await cluster.patch('pods/gated', { spec: { schedulingGates: null } });
    expect((await cluster.step()).pods[1].spec.nodeName).toBe('a');
  });

  scenario('keeps pods apart, together and spread', async (cluster) => {
    const apart = { affinity: { podAntiAffinity: term('apart', 'kubernetes.io/hostname') } };
    await cluster.create('replicasets', workload('apart', { replicas: 4 }, template('apart', apart)));
    await cluster.create('pods', pod('follower', { affinity: { podAffinity: term('leader', 'kubernetes.io/hostname') } }));
    await cluster.create('pods', pod('leader', { nodeSelector: { 'kubernetes.io/hostname': 'b' } }));
    const constraint = { maxSkew: 1, topologyKey: 'topology.kubernetes.io/zone', whenUnsatisfiable: 'DoNotSchedule' };
    const spread = { topologySpreadConstraints: [{ ...constraint, labelSelector: { matchLabels: { app: 'spread' } } }] };
    await cluster.create('replicasets', workload('spread', { replicas: 3 }, template('spread', spread)));
    const { pods } = await cluster.step();
    const placed = (app) => nodesOf(pods.filter(({ metadata }) => metadata.labels.app === app));
    expect([placed('apart'), placed('follower')]).toEqual([['a', 'b', 'c', undefined], ['b']]);
    // The tainted zone counts, and stays empty.
    expect(placed('spread').slice(1)).toEqual(['c', undefined]);
  });
});

scenario('a Service has the endpoints of its pods, ready or not', async (cluster) => {
  const ports = { ports: [{ name: 'http', containerPort: 8080 }] };
  await cluster.create('services', {
    metadata: { name: 'web' },
    spec: { selector: { tier: 'front' }, ports: [{ port: 80, targetPort: 'http' }] },
  });
  await cluster.step();
  const member = (name, annotations) => ({
    ...pod(name, {}, undefined, ports),
    metadata: { name, labels: { tier: 'front' }, annotations },
  });
  for (const name of ['one', 'two']) await cluster.create('pods', member(name));
  expect((await cluster.step()).endpoints.find(({ metadata }) => metadata.name === 'web').subsets[0].addresses).toHaveLength(2);
  await cluster.create('pods', member('sick', NEVER_READY));
  const slice = (await cluster.step()).endpointslices.find(({ metadata }) => metadata.generateName === 'web-');
  expect(slice.endpoints.map(({ conditions }) => conditions.ready).sort()).toEqual([false, true, true]);
});

scenario('a disruption budget allows as many evictions as it has room for', async (cluster) => {
  await cluster.create('statefulsets', workload('db', { replicas: 3 }));
  await cluster.step();
  await cluster.create('poddisruptionbudgets', {
    metadata: { name: 'db' },
    spec: { maxUnavailable: '30%', selector: { matchLabels: { app: 'db' } } },
  });
  expect((await cluster.step()).poddisruptionbudgets[0].status).toMatchObject({ disruptionsAllowed: 1, desiredHealthy: 2 });
  await cluster.patch('pods/db-0', { metadata: { annotations: NEVER_READY } });
  await cluster.step();
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'db-1' } };
  expect((await cluster.client.post(cluster.pathOf('pods/db-1/eviction'), eviction)).status).toBe(429);
});
