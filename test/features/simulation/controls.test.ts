// What a test can make a simulated cluster do, and what the simulation keeps away from.
import { describe, expect, onTestFinished, test } from 'vitest';
import { startServer } from '../../../src/server/index.ts';
import { conditionOf, job, names, namespaceOf, phases, pod, simulated, template, workload } from './cluster.ts';

const [MINUTE, HOUR] = [60_000, 3_600_000];
const containerOf = ({ pods }) => pods[0].status.containerStatuses[0];

describe('pods', () => {
  test('pass through their init containers, and get an address', async () => {
    const cluster = await simulated();
    cluster.server.pods.exit({ container: 'setup', code: 0, afterMilliseconds: MINUTE });
    await cluster.create('pods', pod('web', { initContainers: [{ name: 'setup', image: 'setup' }] }));
    const [waiting] = (await cluster.step()).pods;
    expect([waiting.status.phase, conditionOf(waiting, 'Initialized').status]).toEqual(['Pending', 'False']);
    expect((await cluster.step(MINUTE)).pods[0].status).toMatchObject({ phase: 'Running', podIP: '10.244.1.2' });
    await cluster.delete('pods/web');
    expect((await cluster.step()).pods).toEqual([]);
  });

  test('crash, back off for longer each time, and recover when the rule goes', async () => {
    const cluster = await simulated();
    const crash = cluster.server.pods.crash({ selector: 'app=web' });
    await cluster.create('pods', pod('web'));
    expect(containerOf(await cluster.step())).toMatchObject({
      restartCount: 1,
      state: { waiting: { reason: 'CrashLoopBackOff' } },
    });
    expect(containerOf(await cluster.step(75_000)).restartCount).toBe(4);
    crash.remove();
    expect(containerOf(await cluster.step(5 * MINUTE))).toMatchObject({ restartCount: 5, ready: true });
    expect(crash.hits).toBe(5);
  });

  test.each([
    ['failPull', { image: 'app' }, { state: { waiting: { reason: 'ImagePullBackOff' } } }],
    ['neverReady', { selector: { app: 'web' } }, { ready: false, started: true }],
    ['startSlowly', { milliseconds: HOUR }, { state: { waiting: { reason: 'ContainerCreating' } } }],
    ['failPull', { image: 'app:2' }, { ready: true }],
    ['neverReady', { namespace: 'other' }, { ready: true }],
  ])('%s %j', async (rule, options, wanted) => {
    const cluster = await simulated();
    cluster.server.pods[rule](options);
    await cluster.create('pods', pod('web'));
    expect(containerOf(await cluster.step(MINUTE))).toMatchObject(wanted);
    cluster.server.pods.clear();
    expect(containerOf(await cluster.step()).ready).toBe(true);
  });

  test('a Job gets through once its pods stop failing', async () => {
    const cluster = await simulated();
    cluster.server.pods.exit({ code: 7, times: 2 });
    await cluster.create('jobs', job('task'));
    expect((await cluster.step(HOUR)).jobs[0].status).toMatchObject({ failed: 2, succeeded: 1 });
  });

  test('wait for a ConfigMap, a Secret or a claim, and say which', async () => {
    const cluster = await simulated();
    await cluster.create('pods', pod('a', {}, undefined, { envFrom: [{ configMapRef: { name: 'settings' } }] }));
    await cluster.create('pods', pod('b', { volumes: [{ name: 'keys', secret: { secretName: 'keys' } }] }));
    await cluster.create('pods', pod('c', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] }));
    const held = await cluster.step();
    expect(containerOf(held).state.waiting).toEqual({
      reason: 'CreateContainerConfigError',
      message: 'configmap "settings" not found',
    });
    expect(held.events.find(({ reason }) => reason === 'FailedMount').message).toContain('secret "keys" not found');
    expect(conditionOf(held.pods[2], 'PodScheduled').message).toContain('persistentvolumeclaim "data" not found');
    await cluster.create('configmaps', { metadata: { name: 'settings' } });
    await cluster.create('secrets', { metadata: { name: 'keys' } });
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    await cluster.create('persistentvolumeclaims', { metadata: { name: 'data' }, spec });
    expect(phases((await cluster.step()).pods)).toEqual(['Running', 'Running', 'Running']);
  });

  test('do not start with an annotation that cannot be read', async () => {
    const cluster = await simulated();
    await cluster.create('pods', pod('web', {}, { 'pinnace.test/exit-code': 'often' }));
    expect(containerOf(await cluster.step()).state.waiting.message).toContain('must be a number from 0 to 255');
  });

  test('print their lines, and refuse what needs a process', async () => {
    const cluster = await simulated();
    cluster.server.pods.log({ lines: ['one', 'two'] });
    await cluster.create('pods', pod('web'));
    await cluster.create('services', { metadata: { name: 'web' }, spec: { selector: { app: 'web' }, ports: [{ port: 80 }] } });
    await cluster.step();
    expect(String(await cluster.get('pods/web/log?tailLines=1'))).toBe('two\n');
    for (const id of [
      'pods/web/exec?command=sh&stdout=true',
      'pods/http:web:80/proxy/',
      'services/web:80/proxy/',
      'nodes/a/proxy/',
    ])
      expect((await cluster.client.get(cluster.pathOf(id))).body.message).toContain('it is simulated, and runs no process');
  });
});

describe('nodes', () => {
  test('are ready, and renew their leases', async () => {
    const cluster = await simulated({ nodes: 2 });
    await cluster.step(HOUR);
    expect(
      (await cluster.list('nodes')).map((node) => [node.metadata.name, conditionOf(node, 'Ready').status, node.spec.taints]),
    ).toEqual([
      ['node-1', 'True', undefined],
      ['node-2', 'True', undefined],
    ]);
    const lease = await cluster.client.get('/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/node-2');
    expect(cluster.server.clock.now() - Date.parse(lease.body.spec.renewTime)).toBeLessThan(40_000);
  });

  test('that are lost have their pods replaced after five minutes, and let them go when they are back', async () => {
    const cluster = await simulated({ nodes: 1 });
    await cluster.create('deployments', workload('web'));
    await cluster.step();
    expect(await cluster.server.nodes.add()).toBe('node-2');
    await cluster.server.nodes.lose('node-1');
    expect((await cluster.step(4 * MINUTE)).deployments[0].status).toMatchObject({ replicas: 1, unavailableReplicas: 1 });
    const { deployments, pods } = await cluster.step(2 * MINUTE);
    expect([deployments[0].status.availableReplicas, pods.length]).toEqual([1, 2]);
    await cluster.server.nodes.recover('node-1');
    expect((await cluster.step()).pods.map(({ spec }) => spec.nodeName)).toEqual(['node-2']);
  });

  test('that others register are left alone', async () => {
    const cluster = await simulated({ nodes: 0 });
    await cluster.create('nodes', { metadata: { name: 'real' } });
    await cluster.create('pods', pod('bound', { nodeName: 'real' }));
    await cluster.create('pods', pod('free'));
    expect((await cluster.step(HOUR)).pods.map(({ spec, status }) => [spec.nodeName, status.phase])).toEqual([
      ['real', 'Pending'],
      [undefined, 'Pending'],
    ]);
    await expect(cluster.server.nodes.lose('real')).rejects.toThrow('no simulated node named "real"');
  });

  test('are refused by a store that has real ones', async () => {
    const server = await startServer({ manifests: { apiVersion: 'v1', kind: 'Node', metadata: { name: 'real' } } });
    onTestFinished(server.stop);
    await expect(startServer({ snapshot: await server.snapshot(), nodes: 3 })).rejects.toThrow('the node "real"');
    expect(() => server.pods.crash()).toThrow('start it with the option nodes');
  });
});

test('a night of a CronJob takes an instant', async () => {
  const cluster = await simulated();
  const spec = { schedule: '@hourly', successfulJobsHistoryLimit: 20, jobTemplate: { spec: job('report').spec } };
  await cluster.create('cronjobs', { metadata: { name: 'report' }, spec });
  expect((await cluster.step(8 * HOUR)).jobs.map(({ status }) => status.succeeded)).toEqual(Array(8).fill(1));
  await cluster.patch('cronjobs/report', { spec: { successfulJobsHistoryLimit: 1, concurrencyPolicy: 'Forbid' } });
  cluster.server.pods.exit({ code: 0, afterMilliseconds: 24 * HOUR });
  const { jobs, cronjobs } = await cluster.step(3 * HOUR);
  expect([jobs.length, cronjobs[0].status.active.length]).toEqual([2, 1]);
});

test('a load balancer gets an address', async () => {
  const cluster = await simulated();
  await cluster.create('services', { metadata: { name: 'web' }, spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } });
  expect((await cluster.step()).services[0].status.loadBalancer.ingress).toMatchObject([{ ip: '198.18.0.1' }]);
});

test('the same steps give the same pods on the same nodes', async () => {
  async function placement() {
    const cluster = await simulated();
    for (const name of ['one', 'two']) {
      await cluster.create('deployments', workload(name, { replicas: 7 }));
      await cluster.step();
    }
    return (await cluster.list('pods')).map(({ metadata, spec, status }) => [metadata.name, spec.nodeName, status.podIP]);
  }
  expect(await placement()).toEqual(await placement());
});

test('a snapshot carries nodes, pods, rules and timers', async () => {
  const first = await simulated();
  first.server.pods.startSlowly({ selector: 'app=slow', milliseconds: HOUR });
  await first.create('deployments', workload('slow', {}, template('slow')));
  const { pods } = await first.step();
  const second = namespaceOf(await startServer({ snapshot: await first.server.snapshot() }));
  onTestFinished(second.server.stop);
  const later = await second.step(30 * MINUTE);
  expect([names(later.pods), phases(later.pods)]).toEqual([names(pods), ['Pending']]);
  expect(phases((await second.step(HOUR)).pods)).toEqual(['Running']);
  expect(await second.list('nodes')).toHaveLength(4);
});
