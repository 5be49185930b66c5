// The less travelled rules of a pod spec. Each expectation is the real server's answer.
import { describe, expect, test } from 'vitest';
import { causes } from '../../support/server.ts';
import { container, expand, useKinds, warningsOf } from './fixtures.ts';

const { collection } = useKinds();
const pods = collection('/api/v1', 'pods');
const attempt = (spec = {}, inContainer = {}, metadata = {}) =>
  pods.attempt({ metadata, spec: { containers: [{ ...container, ...inContainer }], ...spec } });
const withVolume = (source) => attempt({ serviceAccountName: 'runner', volumes: [{ name: 'data', ...source }] });
const iqn = 'iqn.2020-01.com.example:disk';

test.each([
  [
    { iscsi: { targetPortal: 'a', iqn: 'eui.1', lun: 256, chapAuthSession: true } },
    ['iscsi.iqn: Invalid', 'iscsi.lun: Invalid', 'iscsi.secretRef: Required'],
  ],
  [{ iscsi: { targetPortal: 'a', iqn, initiatorName: 'me' } }, ['iscsi.initiatorname: Invalid']],
  [{ fc: { targetWWNs: ['a'], wwids: ['b'] } }, ['fc.lun: Required', 'fc.targetWWNs: Invalid']],
  [{ rbd: {} }, ['rbd.image: Required', 'rbd.monitors: Required']],
  [{ azureDisk: { diskName: 'a', diskURI: 'https://a', kind: 'Managed' } }, ['azureDisk.diskURI: NotSupported']],
  [{ flexVolume: { driver: 'a', options: { 'k8s.io/a': 'b' } } }, ['flexVolume.options[k8s.io/a]: Invalid']],
  [{ flocker: {} }, ['flocker: Required']],
  [{ quobyte: { registry: 'a', volume: 'a' } }, ['quobyte.registry: Invalid']],
  [{ storageos: { volumeName: 'A', secretRef: {} } }, ['storageos.secretRef.name: Required', 'storageos.volumeName: Invalid']],
  [{ nfs: { server: 'a', path: 'a' } }, ['nfs.path: Invalid']],
  [{ gitRepo: { repository: 'a', directory: '../a' } }, ['gitRepo.directory: Invalid']],
  [{ cephfs: { monitors: ['a'] }, emptyDir: {} }, ['cephFS: Forbidden']],
  [{ csi: { driver: 'a', nodePublishSecretRef: { name: 'A' } } }, ['csi.name: Invalid']],
  [{ projected: { sources: [{ downwardAPI: { items: [{ path: 'a' }] } }] } }, ['projected.sources[0].downwardAPI: Required']],
])('a volume with %j is refused', async (source, expected) => {
  expect(causes(await withVolume(source))).toEqual(expand(expected, 'spec.volumes[0].'));
});

test.each([
  [{ resources: { claims: [{ name: 'gpu' }] } }, ['resources.claims: Forbidden', 'resources.claims[0]: NotFound']],
  [
    { resources: { requests: { widget: '1', pods: '1' } } },
    ['resources.requests[pods]: NotSupported', 'resources.requests[widget]: Invalid'],
  ],
  [{ dnsPolicy: 'None', dnsConfig: { options: [{}] } }, ['dnsConfig.nameservers: Required']],
  [{ securityContext: { seLinuxChangePolicy: 'MountOption' } }, ['securityContext.seLinuxChangePolicy: NotSupported']],
])('a spec with %j is refused', async (spec, expected) => {
  expect(causes(await attempt(spec))).toEqual(expand(expected, 'spec.'));
});

test('a static pod has no resource claims', async () => {
  const spec = { nodeName: 'node-1', resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }] };
  expect(causes(await attempt(spec, {}, { annotations: { 'kubernetes.io/config.mirror': 'a' } }))).toEqual(
    expand(['[]: Forbidden']),
  );
});

describe('closed feature gates', () => {
  test('only a sidecar keeps a restart policy', async () => {
    const initContainers = ['Always', 'Never'].map((restartPolicy, index) => ({
      name: `init-${index}`,
      image: 'a',
      restartPolicy,
    }));
    const { spec } = (await attempt({ initContainers }, { restartPolicy: 'Always' })).body;
    expect([...spec.initContainers, ...spec.containers].map(({ restartPolicy }) => restartPolicy)).toEqual([
      'Always',
      undefined,
      undefined,
    ]);
  });

  test('an image volume goes with its mounts', async () => {
    const volumes = [{ name: 'model', image: { reference: 'a' } }, { name: 'data' }];
    const { spec } = (await attempt({ volumes }, { volumeMounts: volumes.map(({ name }) => ({ name, mountPath: `/${name}` })) }))
      .body;
    expect([spec.volumes, spec.containers[0].volumeMounts]).toEqual([
      [{ name: 'data', emptyDir: {} }],
      [{ name: 'data', mountPath: '/data' }],
    ]);
  });
});

describe('warnings', () => {
  const files = (...paths) => ({
    volumes: [{ name: 'data', configMap: { name: 'a', items: paths.map((path) => ({ key: 'a', path })) } }],
  });
  const ports = (...list) => ({ ports: list.map((port) => ({ containerPort: 80, ...port })) });

  test.each([
    [files('a', 'a/b'), {}, ['volumes[0]']],
    [files('a', 'ab'), {}, []],
    [{ overhead: { memory: '1m' } }, {}, ['overhead[memory]']],
    [{}, ports({}, {}), ['containers[0].ports[1]']],
    [{}, ports({}, { protocol: 'UDP' }), []],
    [{}, ports({ hostIP: '192.0.2.1' }), ['containers[0].ports[0]']],
    [{}, { env: [{ name: 'A' }, { name: 'A', value: '$(A):more' }] }, []],
    [{ imagePullSecrets: [{ name: 'a' }, { name: 'a' }] }, {}, ['imagePullSecrets[1].name']],
    [{ hostAliases: [{ ip: '192.0.2.01' }] }, {}, ['hostAliases[0].ip']],
  ])('for %j and %j', async (spec, inContainer, paths) => {
    expect(warningsOf(await attempt(spec, inContainer))).toEqual(paths.map((path) => `spec.${path}`));
  });

  test("an AppArmor annotation is deprecated, unless it repeats the pod's profile", async () => {
    const key = 'container.apparmor.security.beta.kubernetes.io/app';
    const metadata = { annotations: { [key]: 'runtime/default' } };
    expect(warningsOf(await attempt({}, {}, metadata))).toEqual([`metadata.annotations[${key}]`]);
    expect(warningsOf(await attempt({ securityContext: { appArmorProfile: { type: 'RuntimeDefault' } } }, {}, metadata))).toEqual(
      [],
    );
  });

  test('a mistake that is repeated without end gets few', async () => {
    const reply = await attempt(files(...Array.from({ length: 5000 }, (_, index) => (index ? `a/${index}` : 'a'))));
    expect([reply.status, warningsOf(reply).length]).toEqual([201, 16]);
  });
});

test('amounts whose sum is too long to write down are a bad request', async () => {
  const containers = ['1e1500', '1'].map((cpu, index) => ({
    name: `app-${index}`,
    image: 'a',
    resources: { requests: { cpu } },
  }));
  expect((await attempt({ containers, resources: { limits: { memory: '1Gi' } } })).status).toBe(400);
});
