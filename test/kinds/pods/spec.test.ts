import { describe, expect, test } from 'vitest';
import { causes } from '../../support/server.ts';
import { claimSpec, container, selector, useKinds, warningsOf } from './fixtures.ts';

const { collection } = useKinds({ 'allow-privileged': false });
const pods = collection('/api/v1', 'pods');
const attempt = (spec = {}, inContainer = {}, metadata = {}) =>
  pods.attempt({ metadata, spec: { containers: [{ ...container, ...inContainer }], ...spec } });
const FIRST = 'spec.containers[0]';

describe('defaults', () => {
  test('a bare pod', async () => {
    const { body } = await attempt();
    expect(body.spec).toEqual({
      containers: [
        {
          ...container,
          resources: {},
          terminationMessagePath: '/dev/termination-log',
          terminationMessagePolicy: 'File',
          imagePullPolicy: 'IfNotPresent',
        },
      ],
      restartPolicy: 'Always',
      terminationGracePeriodSeconds: 30,
      dnsPolicy: 'ClusterFirst',
      securityContext: {},
      schedulerName: 'default-scheduler',
      enableServiceLinks: true,
    });
    expect(body.status).toEqual({ phase: 'Pending', qosClass: 'BestEffort' });
  });

  test.each([
    ['app', 'Always'],
    ['host:5000/app:latest', 'Always'],
    [`app@sha256:${'0'.repeat(64)}`, 'IfNotPresent'],
    ['Not Valid', 'IfNotPresent'],
  ])('the image %s is pulled %s', async (image, policy) => {
    expect((await attempt({}, { image })).body.spec.containers[0].imagePullPolicy).toBe(policy);
  });

  test('limits are rounded, and stand in for requests', async () => {
    const { body } = await attempt({}, { resources: { limits: { cpu: '0.0001', memory: '1Gi' } } });
    expect(body.spec.containers[0].resources.requests).toEqual({ cpu: '1m', memory: '1Gi' });
    expect(body.status.qosClass).toBe('Guaranteed');
  });

  test("a pod's own request is the most that its containers need at one time", async () => {
    const asking = (name, cpu, more) => ({ name, image: 'a', resources: { requests: { cpu } }, ...more });
    const initContainers = [asking('sidecar', '1', { restartPolicy: 'Always' }), asking('setup', '5')];
    const { body } = await attempt({ initContainers, containers: [asking('app', '2')], resources: { limits: { cpu: '9' } } });
    expect(body.spec.resources.requests).toEqual({ cpu: '6' });
  });

  test('label keys are merged into selectors', async () => {
    const term = { topologyKey: 'zone', labelSelector: selector, mismatchLabelKeys: ['tenant'] };
    const { body } = await attempt(
      { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } },
      {},
      { labels: { tenant: 'blue' } },
    );
    const [merged] = body.spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution;
    expect(merged.labelSelector.matchExpressions).toEqual([{ key: 'tenant', operator: 'NotIn', values: ['blue'] }]);
  });

  test('an AppArmor annotation becomes a field, and fields of closed gates are dropped', async () => {
    const annotations = { 'container.apparmor.security.beta.kubernetes.io/app': 'localhost/mine' };
    const { body } = await attempt({ hostnameOverride: 'other' }, { lifecycle: { stopSignal: 'SIGINT' } }, { annotations });
    expect(body.spec.containers[0].securityContext).toEqual({ appArmorProfile: { type: 'Localhost', localhostProfile: 'mine' } });
    expect([body.spec.hostnameOverride, body.spec.containers[0].lifecycle]).toEqual([undefined, undefined]);
  });
});

describe('refusals', () => {
  test.each([
    [{ name: 'Bad', image: '' }, ['image: Required', 'name: Invalid']],
    [
      {
        ports: [
          { name: 'a', containerPort: 0 },
          { name: 'a', containerPort: 70000 },
        ],
      },
      ['ports[0].containerPort: Required', 'ports[1].containerPort: Invalid', 'ports[1].name: Duplicate'],
    ],
    [
      { env: [{ name: 'a=b', valueFrom: { fieldRef: { fieldPath: 'status.phase' } } }] },
      ['env[0].name: Invalid', 'env[0].valueFrom.fieldRef.fieldPath: NotSupported'],
    ],
    [{ envFrom: [{}] }, ['envFrom: Invalid']],
    [
      { resources: { requests: { cpu: '2', 'example.com/gpu': '1' }, limits: { cpu: '1' } } },
      ['resources.limits: Required', 'resources.requests: Invalid'],
    ],
    [{ resources: { limits: { 'hugepages-2Mi': '2Mi' } } }, ['resources: Forbidden']],
    [{ resources: { claims: [{ name: 'gpu' }] } }, ['resources.claims[0]: NotFound']],
    [
      { livenessProbe: { exec: { command: ['a'] }, grpc: { port: 1 }, successThreshold: 2 } },
      ['livenessProbe.grpc: Forbidden', 'livenessProbe.successThreshold: Invalid'],
    ],
    [{ lifecycle: { preStop: { sleep: { seconds: 31 } } } }, ['lifecycle.preStop.sleep: Invalid']],
    [
      { volumeMounts: [{ name: 'none', mountPath: '/a', subPath: '../b' }] },
      ['volumeMounts.subPath: Invalid', 'volumeMounts[0].name: NotFound'],
    ],
    [
      { securityContext: { privileged: true, procMount: 'Unmasked' } },
      ['securityContext.privileged: Forbidden', 'securityContext.procMount: Invalid'],
    ],
  ])('a container with %j', async (inContainer, expected) => {
    expect(causes(await attempt({}, inContainer))).toEqual(
      expected.map((cause) => `${FIRST}.${cause.replace(': ', ': FieldValue')}`),
    );
  });

  test.each([
    [{ containers: [] }, 'containers: Required'],
    [{ initContainers: [container] }, 'initContainers[0].name: Duplicate'],
    [{ ephemeralContainers: [{ name: 'debug', image: 'a' }] }, 'ephemeralContainers: Forbidden'],
    [{ volumes: [{ name: 'a', emptyDir: {}, hostPath: { path: '/a' } }] }, 'volumes[0].hostPath: Forbidden'],
    [
      { volumes: [{ name: 'a', configMap: { name: 'a', items: [{ key: 'a', path: '..a' }] } }] },
      'volumes[0].configMap.items[0].path: Invalid',
    ],
    [{ volumes: [{ name: 'a', gcePersistentDisk: {} }] }, 'volumes[0].persistentDisk.pdName: Required'],
    [
      { volumes: [{ name: 'a', projected: { sources: [{ serviceAccountToken: { path: 'a' } }] } }] },
      'volumes[0].projected.sources[0].serviceAccountToken: Forbidden',
    ],
    [
      { volumes: [{ name: 'a', ephemeral: { volumeClaimTemplate: { spec: { ...claimSpec, accessModes: [] } } } }] },
      'volumes[0].ephemeral.volumeClaimTemplate.spec.accessModes: Required',
    ],
    [{ tolerations: [{ value: 'a' }] }, 'tolerations[0].operator: Invalid'],
    [{ dnsPolicy: 'None' }, 'dnsConfig: Required'],
    [
      { hostNetwork: true, securityContext: { sysctls: [{ name: 'net.core.somaxconn' }] } },
      'securityContext.sysctls[0].name: Invalid',
    ],
    [{ os: { name: 'windows' }, securityContext: { runAsUser: 0 } }, 'securityContext.runAsUser: Forbidden'],
    [{ nodeName: 'a', schedulingGates: [{ name: 'wait' }] }, 'nodeName: Forbidden'],
    [
      { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: {} } } },
      'affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: Required',
    ],
  ])('a spec with %j', async (spec, expected) => {
    expect(causes(await attempt(spec))).toEqual([`spec.${expected.replace(': ', ': FieldValue')}`]);
  });

  test('a resource named like a member of every object is only an unknown name', async () => {
    const resources = JSON.parse('{"limits":{"__proto__":"1","constructor":"1"}}');
    expect(causes(await attempt({}, { resources }))).toContain(`${FIRST}.resources.requests[constructor]: FieldValueInvalid`);
  });
});

test('what is valid but doubtful gets a warning', async () => {
  const spec = { nodeSelector: { 'beta.kubernetes.io/os': 'linux' }, volumes: [{ name: 'a', gitRepo: { repository: 'a' } }] };
  const reply = await attempt(
    spec,
    { env: [{ name: 'A' }, { name: 'A' }], resources: { requests: { memory: '100m' } } },
    { name: 'a.b' },
  );
  expect(warningsOf(reply)).toEqual([
    'metadata.name',
    'spec.nodeSelector[beta.kubernetes.io/os]',
    'spec.volumes[0].gitRepo',
    `${FIRST}.resources.requests[memory]`,
    `${FIRST}.env[1]`,
  ]);
});
