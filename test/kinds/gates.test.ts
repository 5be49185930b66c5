// What gates add and take away in 1.34. The expectations are the answers of the real server with the same gates.
import { describe, expect, test } from 'vitest';
import { named, pod } from '../access/support.ts';
import { causes, ownServer, useServer } from '../support/server.ts';

const gates = (value, names) => Object.fromEntries(names.split(/\s+/).map((name) => [name, value]));
const NS = '/api/v1/namespaces/default';
const DEVICES = '/apis/resource.k8s.io/v1';
const withContainer = (more, spec = {}) => pod('one', { containers: [{ name: 'app', image: 'app:1', ...more }], ...spec });
const projecting = (...sources) => pod('one', { volumes: [{ name: 'a', projected: { sources } }] });
const service = (name, spec = {}) => named(name, { spec: { ports: [{ port: 80 }], ...spec } });
const slice = (device, spec = { nodeName: 'one' }) =>
  named('one', {
    spec: {
      driver: 'gpu.example.com',
      pool: { name: 'a', generation: 1, resourceSliceCount: 1 },
      ...spec,
      devices: [{ name: 'a', ...device }],
    },
  });
const sharedBy = (requestPolicy) =>
  slice({ allowMultipleAllocations: true, capacity: { lanes: { value: '16', requestPolicy } } });
const QUIET = { 'disable-admission-plugins': ['ServiceAccount'] };

describe('switched on', () => {
  const on = `ImageVolume ContainerRestartRules ContainerStopSignals EnvFiles HostnameOverride ClusterTrustBundleProjection PodCertificateRequest
    StrictIPCIDRValidation RelaxedServiceNameValidation PodTopologyLabelsAdmission ClearingNominatedNodeNameAfterBinding HPAScaleToZero
    MaxUnavailableStatefulSet DRAConsumableCapacity DRADeviceBindingConditions DRADeviceTaints DRAPartitionableDevices ComponentFlagz
    ComponentStatusz ResourceHealthStatus`;
  const api = useServer({ flags: { ...QUIET, 'feature-gates': gates('true', on), 'runtime-config': { 'api/beta': 'true' } } });
  const RULE = { action: 'Restart', exitCodes: { operator: 'In', values: [42] } };
  const fromFile = { env: [{ name: 'A', valueFrom: { fileKeyRef: { volumeName: 'a', path: 'env', key: 'A' } } }] };
  const POLICY = 'spec.devices[0].capacity[lanes].requestPolicy';

  test.each([
    ['pods', pod('one', { volumes: [{ name: 'a', image: {} }] }), 'spec.volumes[0].image.reference: Required'],
    ['pods', withContainer({ restartPolicy: 'Never', restartPolicyRules: [RULE] }), ''],
    ['pods', withContainer({ restartPolicyRules: [RULE] }), 'spec.containers[0].restartPolicy: Required'],
    ['pods', withContainer({ lifecycle: { stopSignal: 'SIGINT' } }), 'spec.containers[0].lifecycle.stopSignal: Forbidden'],
    ['pods', withContainer(fromFile, { volumes: [{ name: 'a', emptyDir: {} }] }), ''],
    ['pods', withContainer(fromFile), 'spec.containers[0].env[0].valueFrom.fileKeyRef.volumeName: NotFound'],
    ['pods', pod('one', { hostnameOverride: 'web', hostNetwork: true }), 'spec.hostnameOverride: Forbidden'],
    [
      'pods',
      projecting({ clusterTrustBundle: { path: 'a' } }),
      'spec.volumes[0].projected.sources[0].clusterTrustBundle: Required',
    ],
    [
      'pods',
      projecting({ podCertificate: { signerName: 'example.com/pods', keyType: 'RSA2048', keyPath: 'a' } }),
      'spec.volumes[0].projected.sources[0].podCertificate.keyType: NotSupported',
    ],
    ['services', service('1st'), ''],
    ['services', service('a', { externalIPs: ['192.0.002.9'] }), 'spec.externalIPs[0]: Invalid'],
    ['services', service('a', { externalIPs: ['::ffff:192.0.2.9'] }), 'spec.externalIPs[0]: Invalid'],
    ['services', service('a', { externalIPs: ['2001:DB8::9'] }), ''],
    ['/api/v1/nodes', named('a', { spec: { podCIDR: '192.0.2.9/24' } }), 'spec.podCIDRs[0]: Invalid'],
    [`${DEVICES}/resourceslices`, sharedBy({ default: '2', validValues: ['2', '4'] }), ''],
    [`${DEVICES}/resourceslices`, sharedBy({ default: '3', validValues: ['2', '4'] }), `${POLICY}.validValues: Invalid`],
    [
      `${DEVICES}/resourceslices`,
      sharedBy({ default: '3', validRange: { min: '2', step: '2' } }),
      `${POLICY}.validRange.step: Invalid`,
    ],
    [
      `${DEVICES}/resourceslices`,
      sharedBy({ default: '2', validRange: { min: '2', step: '0' } }),
      `${POLICY}.validRange.step: Invalid`,
    ],
    [`${DEVICES}/resourceslices`, slice({ bindingConditions: ['A'] }), 'spec.devices[0].bindingFailureConditions: Invalid'],
    [
      `${DEVICES}/resourceslices`,
      slice({ taints: [{ key: 'a', effect: 'None' }] }),
      'spec.devices[0].taints[0].effect: NotSupported',
    ],
    [`${DEVICES}/resourceslices`, slice({}, { perDeviceNodeSelection: true }), 'spec.devices[0]: Required'],
  ])('%s %j', async (collection, object, cause) => {
    const reply = await api.post(`${collection.startsWith('/') ? '' : `${NS}/`}${collection}?dryRun=All`, object);
    expect([reply.status, causes(reply).join().replace('FieldValue', '')]).toEqual([cause ? 422 : 201, cause]);
  });

  test('fields get their defaults', async () => {
    const { body } = await api.post(
      `${NS}/pods?dryRun=All`,
      pod('one', { volumes: [{ name: 'a', image: { reference: 'data' } }] }),
    );
    expect(body.spec.volumes[0].image.pullPolicy).toBe('Always');
    const template = { metadata: { labels: { a: 'b' } }, spec: pod('').spec };
    const set = named('one', { spec: { selector: { matchLabels: { a: 'b' } }, template } });
    const { spec } = (await api.post('/apis/apps/v1/namespaces/default/statefulsets', set)).body;
    expect(spec.updateStrategy.rollingUpdate).toEqual({ partition: 0, maxUnavailable: 1 });
  });

  test("a binding brings the node's zone, and ends a nomination", async () => {
    await api.post('/api/v1/nodes', named('east', {}, { labels: { 'topology.kubernetes.io/zone': 'east-1', rack: '7' } }));
    await api.post(`${NS}/pods`, pod('bound'));
    const nominate = (nominatedNodeName) => api.patch(`${NS}/pods/bound/status`, 'merge', { status: { nominatedNodeName } });
    await nominate('west');
    await api.post(`${NS}/pods/bound/binding`, named('bound', { target: { kind: 'Node', name: 'east' } }));
    const { metadata, status } = (await api.get(`${NS}/pods/bound`)).body;
    expect([metadata.labels, status.nominatedNodeName]).toEqual([{ 'topology.kubernetes.io/zone': 'east-1' }, undefined]);
    expect(causes(await nominate('west'))).toEqual(['status.nominatedNodeName: FieldValueForbidden']);
  });

  test("a container's own rules say whether it may start again, and its devices must be its own", async () => {
    await api.post(`${NS}/pods`, withContainer({ restartPolicy: 'Never', restartPolicyRules: [RULE] }));
    const report = async (more) => {
      const containerStatuses = [{ name: 'app', image: 'app', imageID: 'a', ready: false, restartCount: 0, ...more }];
      return (await api.patch(`${NS}/pods/one/status`, 'merge', { status: { containerStatuses } })).status;
    };
    expect(await report({ allocatedResourcesStatus: [{ name: 'example.com/gpu' }] })).toBe(422);
    for (const [exitCode, status] of [
      [42, 200],
      [1, 422],
    ]) {
      await report({ state: { terminated: { exitCode } } });
      expect(await report({ state: { running: {} } })).toBe(status);
    }
  });

  test('the status pages are for the monitoring group', async () => {
    const monitor = api.as({ user: 'watcher', groups: ['system:monitoring'] });
    expect(String((await monitor.get('/flagz', { accept: 'text/plain' })).body)).toMatch(/^event-ttl: 1h0m0s$/m);
    expect(String((await monitor.get('/statusz', { accept: '*/*' })).body)).toMatch(/^Emulation version: 1.34$/m);
    expect((await monitor.get('/flagz', { accept: 'application/xml' })).status).toBe(406);
    expect((await api.as({ user: 'ann' }).get('/flagz')).status).toBe(403);
  });

  test('a beta version is a view of the same objects, with a warning', async () => {
    const { body, headers } = await api.get('/apis/networking.k8s.io/v1beta1/servicecidrs/kubernetes');
    expect([body.spec.cidrs, String(headers.warning)]).toEqual([
      ['10.96.0.0/12'],
      expect.stringContaining('unavailable in v1.37+'),
    ]);
  });
});

test('switched off', async () => {
  const off = `WatchList InPlacePodVerticalScaling UserNamespacesSupport ProcMountType PreferSameTrafficDistribution APIResponseCompression
    APIServerIdentity OpenAPIEnums StorageVersionHash`;
  const api = await ownServer({ flags: { ...QUIET, 'feature-gates': gates('false', off) } });
  const { body } = await api.post(
    `${NS}/pods`,
    withContainer({ securityContext: { procMount: 'Unmasked' } }, { hostUsers: false }),
  );
  expect([body.spec.hostUsers, body.spec.containers[0].securityContext]).toEqual([undefined, { procMount: 'Default' }]);
  expect((await api.get(`${NS}/pods/one/resize`)).status).toBe(404);
  expect((await api.get(`${NS}/pods?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan`)).status).toBe(422);
  expect((await api.post(`${NS}/services`, service('a', { trafficDistribution: 'PreferSameNode' }))).status).toBe(422);
  expect((await api.get('/apis/coordination.k8s.io/v1/namespaces/kube-system/leases')).body.items).toEqual([]);
  expect(JSON.stringify((await api.get('/api/v1')).body)).not.toContain('storageVersionHash');
  expect(JSON.stringify((await api.get('/openapi/v3/apis/batch/v1')).body)).not.toContain('"enum"');
  await api.post(`${NS}/configmaps`, named('large', { data: { a: 'x'.repeat(200_000) } }));
  expect((await api.get(`${NS}/configmaps/large`, { 'accept-encoding': 'gzip' })).headers['content-encoding']).toBeUndefined();
  const metrics = String((await api.get('/metrics')).body);
  expect(metrics).toContain('kubernetes_feature_enabled{name="WatchList",stage="BETA"} 0');
  expect(metrics).toContain('kubernetes_feature_enabled{name="SidecarContainers",stage=""} 1');
});
