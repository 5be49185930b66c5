import { beforeAll, expect, test } from 'vitest';
import { controlledServer, holderOf, named, pod, rule, statusOf } from '../../access/support.ts';
import { launch, useServer } from '../../support/server.ts';

const api = useServer({ flags: { 'enable-admission-plugins': ['AlwaysPullImages', 'OwnerReferencesPermissionEnforcement'] } });
const NS = '/api/v1/namespaces/default';
const _CSRS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const claim = (name, spec) =>
  named(name, { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } }, ...spec } });
const tryPod = (spec) => api.post(`${NS}/pods?dryRun=All`, pod('trial', spec));

beforeAll(async () => {
  const isDefault = (kind) => ({ annotations: { [`${kind}.kubernetes.io/is-default-class`]: 'true' } });
  for (const [path, object] of [
    [`${NS}/serviceaccounts`, named('default')],
    [`${NS}/serviceaccounts`, named('quiet', { automountServiceAccountToken: false, imagePullSecrets: [{ name: 'pull' }] })],
    ['/apis/scheduling.k8s.io/v1/priorityclasses', named('high', { value: 7 })],
    [
      '/apis/node.k8s.io/v1/runtimeclasses',
      named('vm', { handler: 'vm', overhead: { podFixed: { cpu: '1' } }, scheduling: { nodeSelector: { vm: 'yes' } } }),
    ],
    ['/apis/storage.k8s.io/v1/storageclasses', named('fixed', { provisioner: 'a' }, isDefault('storageclass'))],
    ['/apis/storage.k8s.io/v1/storageclasses', named('elastic', { provisioner: 'a', allowVolumeExpansion: true })],
    [
      '/apis/networking.k8s.io/v1/ingressclasses',
      named('edge', { spec: { controller: 'a.example/b' } }, isDefault('ingressclass')),
    ],
  ]) {
    await api.post(path, object);
  }
});

test('the order is logged at start', async () => {
  const { lines } = await controlledServer({ 'disable-admission-plugins': ['Priority'] });
  expect(lines.flatMap((line) => /following order: (.*)\./.exec(line)?.[1] ?? [])).toEqual([
    'NamespaceLifecycle,LimitRanger,ServiceAccount,NodeRestriction,TaintNodesByCondition,DefaultTolerationSeconds,DefaultStorageClass,StorageObjectInUseProtection,RuntimeClass,DefaultIngressClass,PodTopologyLabels,MutatingAdmissionPolicy,MutatingAdmissionWebhook',
    'LimitRanger,ServiceAccount,PodSecurity,PersistentVolumeClaimResize,RuntimeClass,CertificateApproval,CertificateSigning,ClusterTrustBundleAttest,CertificateSubjectRestriction,ValidatingAdmissionPolicy,ValidatingAdmissionWebhook,ResourceQuota',
  ]);
});

test.each([
  ['Nonsense', 'unknown admission plugin'],
  ['ImagePolicyWebhook', 'imagePolicy.kubeConfigFile'],
  ['EventRateLimit', 'at least one entry in limits'],
])('%s stops the start', async (name, message) => {
  await expect(launch({ flags: { 'enable-admission-plugins': [name] } })).rejects.toThrow(message);
});

test.each([
  [
    {},
    {
      serviceAccountName: 'default',
      priority: 0,
      containers: [{ imagePullPolicy: 'Always', volumeMounts: [{ readOnly: true }] }],
      volumes: [{ projected: {} }],
    },
  ],
  [
    {},
    { tolerations: [{ key: 'node.kubernetes.io/not-ready', tolerationSeconds: 300 }, { key: 'node.kubernetes.io/unreachable' }] },
  ],
  [{ tolerations: [{ operator: 'Exists' }] }, { tolerations: [{ operator: 'Exists' }] }],
  [
    { serviceAccountName: 'quiet' },
    { imagePullSecrets: [{ name: 'pull' }], containers: [expect.not.objectContaining({ volumeMounts: expect.anything() })] },
  ],
  [{ priorityClassName: 'high' }, { priority: 7, preemptionPolicy: 'PreemptLowerPriority' }],
  [{ runtimeClassName: 'vm' }, { overhead: { cpu: '1' }, nodeSelector: { vm: 'yes' } }],
])('a pod with %j is completed', async (spec, completed) => {
  expect((await tryPod(spec)).body.spec).toMatchObject(completed);
});

test.each([
  { serviceAccountName: 'absent' },
  { priorityClassName: 'absent' },
  { priority: 5 },
  { runtimeClassName: 'absent' },
  { runtimeClassName: 'vm', nodeSelector: { vm: 'no' } },
  { overhead: { cpu: '1' } },
])('a pod with %j is refused', async (spec) => {
  expect(await statusOf(tryPod(spec))).toBe(403);
});

test.each([
  ['/api/v1/nodes', named('one'), { spec: { taints: [{ key: 'node.kubernetes.io/not-ready' }] } }],
  [
    `${NS}/persistentvolumeclaims`,
    claim('one'),
    { metadata: { finalizers: ['kubernetes.io/pvc-protection'] }, spec: { storageClassName: 'fixed' } },
  ],
  [`${NS}/persistentvolumeclaims`, claim('two', { storageClassName: '' }), { spec: { storageClassName: '' } }],
  [
    '/apis/networking.k8s.io/v1/namespaces/default/ingresses',
    named('one', { spec: { rules: [{ host: 'a.example' }] } }),
    { spec: { ingressClassName: 'edge' } },
  ],
])('what is posted to %s is completed', async (path, object, completed) => {
  expect((await api.post(path, object)).body).toMatchObject(completed);
});

test.each([
  ['fixed', 403],
  ['elastic', 200],
])('growing a claim of the class %s gets %i', async (name, status) => {
  const path = `${NS}/persistentvolumeclaims`;
  await api.post(path, claim(name, { storageClassName: name }));
  await api.patch(`${path}/${name}/status`, 'merge', { status: { phase: 'Bound' } });
  expect(await statusOf(api.patch(`${path}/${name}`, 'merge', { spec: { resources: { requests: { storage: '2Gi' } } } }))).toBe(
    status,
  );
});

test('nothing is created in a namespace that is missing or going', async () => {
  const ns = await api.namespace();
  await api.delete(`/api/v1/namespaces/${ns}`);
  expect((await api.post(`/api/v1/namespaces/${ns}/configmaps`, named('a'))).body.details.causes[0].reason).toBe(
    'NamespaceTerminating',
  );
  expect(await statusOf(api.post('/api/v1/namespaces/absent/configmaps', named('a')))).toBe(404);
  expect(await statusOf(api.delete('/api/v1/namespaces/kube-system'))).toBe(403);
});

test('owner references need the rights that they confer', async () => {
  const client = await holderOf(api, 'default', [
    rule('create patch', 'configmaps'),
    rule('update', 'secrets/finalizers', { resourceNames: ['mine'] }),
  ]);
  const owned = (name) =>
    named(name, {}, { ownerReferences: [{ apiVersion: 'v1', kind: 'Secret', name, uid: 'u', blockOwnerDeletion: true }] });
  expect(await statusOf(client.post(`${NS}/configmaps`, owned('theirs')))).toBe(403);
  expect(await statusOf(client.post(`${NS}/configmaps`, owned('mine')))).toBe(201);
  expect(await statusOf(client.patch(`${NS}/configmaps/mine`, 'merge', { metadata: { ownerReferences: null } }))).toBe(403);
});
