// What may change after creation, through each endpoint. Each expectation is the real server's answer.
import { describe, expect, test } from 'vitest';
import { causes } from '../../support/server.ts';
import { claimSpec, container, expand, selector, template, useKinds, warningsOf } from './fixtures.ts';

const { api, collection, change } = useKinds();
const pods = collection('/api/v1', 'pods');
const givenPod = (spec = {}) => pods.given({ spec: { containers: [container], ...spec } });
const nameOf = (path) => path.split('/').pop();

/** The causes of a refusal, each once. None means that the change was accepted. */
async function outcome(path, patch) {
  const reply = await change(path, patch);
  expect(reply.status, reply.body.message).toBe(causes(reply).length > 0 ? 422 : 200);
  return [...new Set(causes(reply))];
}

describe('pods', () => {
  const sized = (resources, more = {}) => ({ containers: [{ ...container, resources, ...more }] });
  const small = { requests: { cpu: '1' }, limits: { memory: '1Gi' } };

  test('a patch of the status keeps the spec, and is still refused for a spec of the wrong type', async () => {
    const path = await givenPod(sized(small));
    const { spec } = (await api.get(path)).body;
    for (const [message, more] of [['alone'], ['with a spec', { spec: { hostname: 'other' } }]]) {
      const { body } = await api.patch(`${path}/status`, 'merge', { status: { message }, ...more });
      expect([body.spec, body.status.message, body.metadata.generation]).toEqual([spec, message, 1]);
    }
    expect((await api.patch(`${path}/status`, 'merge', { spec: { hostname: 1 } })).status).toBe(422);
  });

  test.each([
    [sized({ ...small, limits: { memory: '2Gi' } }), []],
    [sized({ requests: { cpu: '1', memory: '1Gi' } }), ['spec.containers[0].resources.limits: Forbidden']],
    [sized({ ...small, requests: { cpu: '1', 'ephemeral-storage': '1Gi' } }), ['spec: Forbidden']],
    [sized(small, { resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'NotRequired' }] }), ['spec: Forbidden']],
    [sized(small, { name: 'other' }), ['spec.containers[0].name: Forbidden']],
    [{ ...sized(small), initContainers: [{ name: 'setup', image: 'a' }] }, ['spec.initContainers: Forbidden']],
  ])('a resize to %j', async (spec, expected) => {
    expect(await outcome(`${await givenPod(sized(small))}/resize`, { spec })).toEqual(expand(expected));
  });

  test('a policy for SELinux may be any once there is one', async () => {
    const withPolicy = (seLinuxChangePolicy) => ({ template: template({ securityContext: { seLinuxChangePolicy } }) });
    const path = await collection('/api/v1', 'podtemplates').given(withPolicy('Recursive'));
    expect(await outcome(path, withPolicy('MountOption'))).toEqual([]);
  });

  test('a second address that is none has no family', async () => {
    const status = { podIP: '192.0.2.1', podIPs: [{ ip: '192.0.2.1' }, { ip: 'a' }] };
    expect(await outcome(`${await givenPod()}/status`, { status })).toContain('status.podIPs: InternalError');
  });

  test.each([
    [
      'status',
      { metadata: { annotations: { 'controller.kubernetes.io/pod-deletion-cost': 'high' } } },
      'metadata.annotations[controller.kubernetes.io/pod-deletion-cost]',
    ],
    [
      'ephemeralcontainers',
      { spec: { ephemeralContainers: [{ name: 'debug', image: ' a' }] } },
      'spec.ephemeralContainers[0].image',
    ],
  ])('%s is no way around the rules of a pod', async (endpoint, patch, path) => {
    expect(await outcome(`${await givenPod()}/${endpoint}`, patch)).toEqual(expand([`${path}: Invalid`]));
  });

  test('a binding with a uid is for that pod alone', async () => {
    const path = await givenPod();
    expect(
      (await api.post(`${path}/binding`, { metadata: { name: nameOf(path), uid: 'other' }, target: { name: 'node-1' } })).status,
    ).toBe(409);
  });

  test.each([
    [{ apiVersion: 'policy/v1beta1' }, 201, 404],
    [{ deleteOptions: { propagationPolicy: 'Sideways' } }, 422, 200],
    [{ deleteOptions: { dryRun: ['Some'] } }, 422, 200],
    [{ deleteOptions: { ignoreStoreReadErrorWithClusterBreakingPotential: true } }, 422, 200],
    [{ deleteOptions: { preconditions: { uid: 'other' } } }, 409, 200],
  ])('an eviction with %j', async (more, code, codeOfPod) => {
    const path = await givenPod();
    const reply = await api.post(`${path}/eviction`, { kind: 'Eviction', metadata: { name: nameOf(path) }, ...more });
    expect([reply.status, (await api.get(path)).status]).toEqual([code, codeOfPod]);
  });
});

describe('workloads', () => {
  const apps = (resource) => collection('/apis/apps/v1', resource);

  test.each([
    [{ serviceName: 'Not A Name' }, ['spec: Forbidden']],
    [{ volumeClaimTemplates: [{ metadata: { name: 'data' } }] }, ['spec: Forbidden']],
    [{ template: { spec: { subdomain: 'Not Used' } } }, []],
    [{ template: { spec: { nodeName: 'Not A Name' } } }, ['spec.template.spec.nodeName: Invalid']],
  ])('a StatefulSet with %j', async (spec, expected) => {
    expect(await outcome(await apps('statefulsets').given({ spec: { selector, template: template() } }), { spec })).toEqual(
      expand(expected),
    );
  });

  test('a DaemonSet is warned about only when its template changes', async () => {
    const path = await apps('daemonsets').given({
      spec: { selector, template: template({ nodeSelector: { 'beta.kubernetes.io/os': 'linux' } }) },
    });
    expect(warningsOf(await change(path, { spec: { minReadySeconds: 1 } }))).toHaveLength(0);
    expect(warningsOf(await change(path, { spec: { template: { spec: { hostname: 'a' } } } }))).toHaveLength(1);
  });

  test.each([
    [3, []],
    [2, ['status.succeeded: Invalid']],
  ])('an Indexed job of 3 with parallelism %d loses a success', async (parallelism, expected) => {
    const spec = { template: template({ restartPolicy: 'Never' }), completionMode: 'Indexed', completions: 3, parallelism };
    const path = await collection('/apis/batch/v1', 'jobs').given({ spec }, { succeeded: 2 });
    expect(await outcome(`${path}/status`, { status: { succeeded: 1 } })).toEqual(expand(expected));
  });
});

describe('autoscalers', () => {
  const spec = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 5 };
  const version = (name) => collection(`/apis/autoscaling/${name}`, 'horizontalpodautoscalers');

  test('an empty list of policies gets no default', async () => {
    const reply = await version('v2').attempt({ spec: { ...spec, behavior: { scaleUp: { policies: [] } } } });
    expect(causes(reply)).toEqual(expand(['spec.behavior.scaleUp.policies: Required']));
  });

  test('a percentage in version 1 is no amount in version 2', async () => {
    const path = await version('v1').given({ spec }, { currentCPUUtilizationPercentage: 90 });
    const { status } = (await api.get(path.replace('/v1/', '/v2/'))).body;
    expect(status.currentMetrics[0].resource.current).toEqual({ averageUtilization: 90 });
  });
});

describe('claims', () => {
  const claims = collection('/api/v1', 'persistentvolumeclaims');

  test.each([
    [{ allocatedResources: { memory: '1' } }, ['status.allocatedResources: NotSupported']],
    [{ allocatedResources: { storage: '-1' } }, ['status.allocatedResources[storage]: Invalid']],
    [{ allocatedResourceStatuses: { storage: 'Done' } }, ['status.allocatedResourceStatuses: NotSupported']],
    [{ allocatedResourceStatuses: { 'example.com/iops': 'NodeResizePending' } }, []],
  ])('a status of %j', async (status, expected) => {
    expect(await outcome(`${await claims.given({ spec: claimSpec })}/status`, { status })).toEqual(expand(expected));
  });

  test.each([
    ['fast', []],
    ['slow', ['spec: Forbidden']],
  ])('the class "fast" moves from its annotation to the field as %s', async (storageClassName, expected) => {
    const path = await claims.given({
      metadata: { annotations: { 'volume.beta.kubernetes.io/storage-class': 'fast' } },
      spec: claimSpec,
    });
    expect(await outcome(path, { spec: { storageClassName } })).toEqual(expand(expected));
  });
});
