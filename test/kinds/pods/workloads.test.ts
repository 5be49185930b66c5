import { describe, expect, test } from 'vitest';
import { causes } from '../../support/server.ts';
import { claimSpec, container, selector, template, useKinds } from './fixtures.ts';

const { api, collection, change } = useKinds();
const apps = (resource) => collection('/apis/apps/v1', resource);
const spec = { selector, template: template() };
const read = async (path) => (await api.get(path)).body;

describe.each(['deployments', 'replicasets', 'statefulsets', 'daemonsets'])('%s', (resource) => {
  test('must select their own lasting pods', async () => {
    const reply = await apps(resource).attempt({
      spec: { selector: { matchLabels: { app: 'other' } }, template: template({ restartPolicy: 'Never' }) },
    });
    expect(causes(reply)).toEqual([
      'spec.template.metadata.labels: FieldValueInvalid',
      'spec.template.spec.restartPolicy: FieldValueNotSupported',
    ]);
  });

  test('keep their selector, and count changes to the spec', async () => {
    const path = await apps(resource).given({ spec });
    expect((await change(path, { spec: { selector: { matchExpressions: [{ key: 'app', operator: 'Exists' }] } } })).status).toBe(
      422,
    );
    expect((await change(path, { spec: { minReadySeconds: 5 } })).body.metadata.generation).toBe(2);
  });
});

test('a Deployment rolls by a quarter, scales, and has consistent counts', async () => {
  const path = await apps('deployments').given({ spec });
  expect((await read(path)).spec.strategy.rollingUpdate).toEqual({ maxSurge: '25%', maxUnavailable: '25%' });
  expect((await change(`${path}/scale`, { spec: { replicas: 3 } })).body).toMatchObject({
    spec: { replicas: 3 },
    status: { selector: 'app=web' },
  });
  expect(causes(await change(`${path}/status`, { status: { readyReplicas: 1 } }))).toEqual([
    'status.readyReplicas: FieldValueInvalid',
  ]);
});

test('the pods of a StatefulSet can mount its claim templates', async () => {
  const mounting = template({ containers: [{ ...container, volumeMounts: [{ name: 'data', mountPath: '/data' }] }] });
  const path = await apps('statefulsets').given({
    spec: { selector, template: mounting, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec }] },
  });
  expect((await read(path)).spec.volumeClaimTemplates[0]).toMatchObject({
    kind: 'PersistentVolumeClaim',
    status: { phase: 'Pending' },
  });
  expect((await change(path, { spec: { replicas: 2 } })).status).toBe(200);
});

test('a DaemonSet counts the changes to its template', async () => {
  const { body } = await change(await apps('daemonsets').given({ spec }), { spec: { template: { spec: { hostname: 'a' } } } });
  expect(body.metadata.annotations).toEqual({ 'deprecated.daemonset.template.generation': '2' });
});

test('a ReplicationController takes its selector from its template', async () => {
  const { body } = await collection('/api/v1', 'replicationcontrollers').attempt({ spec: { template: template() } });
  expect([body.spec.selector, body.metadata.labels]).toEqual([{ app: 'web' }, { app: 'web' }]);
});

describe('batch', () => {
  const jobs = collection('/apis/batch/v1', 'jobs');
  const once = template({ restartPolicy: 'Never' });

  test('a Job selects by its uid unless told otherwise', async () => {
    const { body } = await jobs.attempt({ spec: { template: once } });
    expect(body.spec.selector.matchLabels).toEqual({ 'batch.kubernetes.io/controller-uid': body.metadata.uid });
    expect(causes(await jobs.attempt({ spec: { template: once, selector } }))).toEqual(['spec.selector: FieldValueInvalid']);
    expect((await jobs.attempt({ spec: { template: once, selector, manualSelector: true } })).status).toBe(201);
  });

  test('a Job can be placed until it has started', async () => {
    const placing = { spec: { template: { spec: { nodeSelector: { zone: 'east' } } } } };
    expect((await change(await jobs.given({ spec: { template: once, suspend: true } }), placing)).status).toBe(200);
    expect(causes(await change(await jobs.given({ spec: { template: once } }), placing))).toEqual([
      'spec.template: FieldValueInvalid',
    ]);
  });

  test('the status of a Job only moves forward', async () => {
    const conditions = ['FailureTarget', 'Failed'].map((type) => ({ type, status: 'True' }));
    const path = await jobs.given({ spec: { template: once } }, { startTime: '2020-01-02T03:04:05Z', failed: 2, conditions });
    const reply = await change(`${path}/status`, { status: { failed: 1, active: 1, conditions: conditions.slice(1) } });
    expect(new Set(causes(reply))).toEqual(
      new Set(['active', 'conditions', 'failed'].map((name) => `status.${name}: FieldValueInvalid`)),
    );
  });

  test('a CronJob needs a schedule and a zone that can be read', async () => {
    const reply = await collection('/apis/batch/v1', 'cronjobs').attempt({
      spec: { schedule: '61 * * * *', timeZone: 'Local', jobTemplate: { spec: { template: once } } },
    });
    expect(causes(reply)).toEqual(['spec.schedule: FieldValueInvalid', 'spec.timeZone: FieldValueInvalid']);
  });
});

test('what only version 2 of an autoscaler has survives a write through version 1', async () => {
  const metrics = [
    { type: 'External', external: { metric: { name: 'queue', selector }, target: { type: 'AverageValue', averageValue: '30' } } },
    { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 60 } } },
  ];
  const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const path = await collection('/apis/autoscaling/v2', 'horizontalpodautoscalers').given(
    { spec: { scaleTargetRef, maxReplicas: 5, metrics, behavior: { scaleDown: { stabilizationWindowSeconds: 60 } } } },
    { conditions: [{ type: 'AbleToScale', status: 'True' }] },
  );
  const before = await read(path);
  const { body } = await change(path.replace('/v2/', '/v1/'), { spec: { maxReplicas: 6 } });
  expect(body.spec.targetCPUUtilizationPercentage).toBe(60);
  const after = await read(path);
  expect([after.spec, after.status, after.metadata.annotations]).toEqual([
    { ...before.spec, maxReplicas: 6 },
    before.status,
    undefined,
  ]);
});

describe('storage', () => {
  const claims = collection('/api/v1', 'persistentvolumeclaims');
  const asking = (storage) => ({ spec: { resources: { requests: { storage } } } });

  test('only a bound claim can grow', async () => {
    expect(causes(await change(await claims.given({ spec: claimSpec }), asking('2Gi')))).toEqual(['spec: FieldValueForbidden']);
    const bound = await claims.given({ spec: claimSpec }, { phase: 'Bound', capacity: { storage: '1Gi' } });
    expect((await change(bound, asking('2Gi'))).status).toBe(200);
    expect(causes(await change(bound, asking('1Gi')))).toEqual(['spec.resources.requests.storage: FieldValueForbidden']);
  });

  test('a data source appears under both of its names', async () => {
    const dataSource = { apiGroup: null, kind: 'PersistentVolumeClaim', name: 'other' };
    expect((await claims.attempt({ spec: { ...claimSpec, dataSource } })).body.spec.dataSourceRef).toEqual(dataSource);
  });

  test('a volume keeps its source', async () => {
    const volume = { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], hostPath: { path: '/a' } };
    const path = await collection('/api/v1', 'persistentvolumes', '').given({ spec: volume });
    expect(causes(await change(path, { spec: { hostPath: { path: '/b' } } }))).toEqual([
      'spec.persistentvolumesource: FieldValueForbidden',
    ]);
  });
});
