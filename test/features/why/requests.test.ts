import { expect, onTestFinished, test } from 'vitest';
import { admissionChain } from '../../../src/features/admission/chain.ts';
import { ADMISSION, RBAC } from '../../support/paths.ts';
import { ownServer, useServer } from '../../support/server.ts';
import { addWebhook, pod, useWebhooks } from './support.ts';

const REQUESTS = '/debug/pinnace/why/requests';
const api = useServer();
const outside = useWebhooks();

const reportOf = async (reply) => (await api.get(`${REQUESTS}?auditID=${(await reply).headers['audit-id']}`)).body.requests?.[0];
const pathsBy = ({ steps }) =>
  Object.fromEntries(steps.map(({ by, name = by, changes = [] }) => [name, changes.map(({ path }) => path).sort()]));

test('each default and plugin is given its own changes', async () => {
  const ns = await api.namespace();
  const limits = [{ type: 'Container', defaultRequest: { cpu: '1' } }];
  await api.post(`/api/v1/namespaces/${ns}/limitranges`, { metadata: { name: 'cpu' }, spec: { limits } });
  const { body, headers } = await api.post(`/api/v1/namespaces/${ns}/pods`, pod(undefined, { generateName: 'web-' }));
  const report = await reportOf({ headers });
  expect(report.target).toEqual({ verb: 'create', apiGroup: '', resource: 'pods', namespace: ns, name: body.metadata.name });
  expect(pathsBy(report)).toEqual({
    defaults: expect.arrayContaining(['/spec/containers/0/imagePullPolicy', '/spec/restartPolicy']),
    LimitRanger: ['/metadata/annotations', '/spec/containers/0/resources/requests'],
    ServiceAccount: ['/spec/containers/0/volumeMounts', '/spec/serviceAccount', '/spec/serviceAccountName', '/spec/volumes'],
    Priority: ['/spec/preemptionPolicy', '/spec/priority'],
    DefaultTolerationSeconds: ['/spec/tolerations'],
    server: ['/metadata/name', '/status/phase', '/status/qosClass'],
  });
});

const ports = [{ port: 81 }];
const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec: { ports } };
test.each([
  ['merge', { spec: { ports } }],
  ['json', [{ op: 'replace', path: '/spec/ports', value: ports }]],
  ['strategic', { spec: { ports: [{ $patch: 'replace' }, ...ports] } }],
  ['apply', service],
])('the defaults of a %s patch are only those of what it brings', async (type, patch) => {
  const path = `/api/v1/namespaces/${await api.namespace()}/services/web?fieldManager=test`;
  await api.patch(path, 'apply', { ...service, spec: { ports: [{ port: 80 }] } });
  expect(pathsBy(await reportOf(api.patch(path, type, patch)))).toEqual({
    defaults: ['/spec/ports/0/protocol', '/spec/ports/0/targetPort'],
  });
});

test('a body in protobuf or YAML is read again too', async () => {
  const path = `/api/v1/namespaces/${await api.namespace()}/pods`;
  const yaml = 'metadata: {name: web}\nspec: {containers: [{name: app, image: app}]}';
  expect(pathsBy(await reportOf(api.post(path, yaml, { 'content-type': 'application/yaml' }))).defaults).toContain(
    '/spec/dnsPolicy',
  );
  const type = 'application/vnd.kubernetes.protobuf';
  const { bytes } = await api.get(`${path}/web`, { accept: type });
  expect(await reportOf(api.put(`${path}/web`, bytes, { 'content-type': type }))).toMatchObject({
    response: { code: 200 },
    steps: [],
  });
});

test("a custom resource shows its schema's defaults and what was pruned", async () => {
  const openAPIV3Schema = { type: 'object', properties: { size: { type: 'integer', default: 3 } } };
  await api.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'boats.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Cluster',
      names: { plural: 'boats', kind: 'Boat' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }],
    },
  });
  await expect.poll(async () => (await api.get('/apis/example.com/v1/boats')).status).toBe(200);
  const boat = { apiVersion: 'example.com/v1', kind: 'Boat', metadata: { name: 'one' }, colour: 'red' };
  expect((await reportOf(api.post('/apis/example.com/v1/boats', boat))).steps).toEqual([
    {
      by: 'defaults',
      outcome: 'changed',
      changes: [
        { op: 'remove', path: '/colour', oldValue: 'red' },
        { op: 'add', path: '/size', value: 3 },
      ],
    },
  ]);
});

test('a plugin that was added is compared, and cannot blur what an earlier one did', async () => {
  const ns = await api.namespace();
  const mutate = ({ namespace, object }) => void (namespace === ns && object.spec.tolerations.push({ operator: 'Exists' }));
  api.core.use(admissionChain).append('Mine', { resources: ['pods'], mutate });
  const { steps } = await reportOf(api.post(`/api/v1/namespaces/${ns}/pods`, pod('web')));
  expect(steps.find(({ name }) => name === 'DefaultTolerationSeconds').changes[0].value).toHaveLength(2);
  expect(steps.find(({ name }) => name === 'Mine').changes).toEqual([
    { op: 'add', path: '/spec/tolerations/2', value: { operator: 'Exists' } },
  ]);
});

test('a refusal names its plugin, webhook or policy, once', async () => {
  const configMap = (ns) => api.post(`/api/v1/namespaces/${ns}/configmaps`, { metadata: { name: 'one' } });
  const refusers = async (ns) => (await reportOf(configMap(ns))).steps.map(({ by, name, outcome }) => `${by} ${name} ${outcome}`);
  expect(await refusers('nowhere')).toEqual(['plugin NamespaceLifecycle refused']);

  const hooked = await api.namespace();
  await addWebhook(api, outside, hooked, 'mutating', 'patch', { matchConditions: [{ name: 'never', expression: 'false' }] });
  await addWebhook(api, outside, hooked, 'validating', 'deny');
  expect(await refusers(hooked)).toEqual([
    'mutating webhook patch.example.com skipped',
    'validating webhook deny.example.com refused',
  ]);

  const ns = await api.namespace();
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ns } },
    resourceRules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }],
  };
  for (const [name, expression, action, failurePolicy] of [
    ['a', 'true', 'Deny'],
    ['b', 'false', 'Warn'],
    ['c', 'object.data.x == ""', 'Deny', 'Ignore'],
    ['d', 'false', 'Deny'],
  ]) {
    await api.post(`${ADMISSION}/validatingadmissionpolicies`, {
      metadata: { name },
      spec: { matchConstraints, failurePolicy, validations: [{ expression }] },
    });
    await api.post(`${ADMISSION}/validatingadmissionpolicybindings`, {
      metadata: { name },
      spec: { policyName: name, validationActions: [action] },
    });
  }
  expect(await refusers(ns)).toEqual(['policy a passed', 'policy b warned', 'policy c failed open', 'policy d refused']);
});

test('nothing of a Secret or a token is recorded, even when a webhook quotes it', async () => {
  const [ns, strict] = [await api.namespace(), await api.namespace()];
  await addWebhook(api, outside, ns, 'mutating', 'patch');
  await addWebhook(api, outside, strict, 'validating', 'deny');
  const hidden = 'aHVudGVyMg==';
  const patch = JSON.stringify([{ op: 'copy', from: '/data/password', path: '/metadata/annotations/copy' }]);
  const secret = { metadata: { name: 'login', annotations: { patch } }, data: { password: hidden } };
  const changed = await reportOf(api.post(`/api/v1/namespaces/${ns}/secrets`, secret));
  expect(changed.steps).toMatchObject([
    { name: 'patch.example.com', changes: [{ op: 'add', path: '/metadata/annotations/copy' }] },
  ]);
  const denied = await reportOf(api.post(`/api/v1/namespaces/${strict}/secrets`, secret));
  expect(denied.steps).toMatchObject([{ name: 'deny.example.com', outcome: 'refused' }]);

  const others = [
    api.patch(`/api/v1/namespaces/${ns}/secrets/login`, 'json', [{ op: 'test', path: `/${hidden}`, value: hidden }]),
    api.patch(`/api/v1/namespaces/${ns}/secrets/absent?fieldManager=a`, 'apply', `data: ${hidden}: [`),
    api.post(`/api/v1/namespaces/${ns}/secrets`, { ...secret, data: hidden }),
    api.post(`/api/v1/namespaces/${ns}/configmaps`, { ...secret, kind: 'Secret' }),
    api.post('/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token: hidden } }),
    api.as({ token: hidden }).get(`/api?access_token=${hidden}`),
  ];
  const reports = [changed, denied, ...(await Promise.all(others.map(reportOf)))];
  expect(reports.at(-1).authenticationError).toBe('invalid bearer token');
  expect(JSON.stringify(reports)).not.toContain(hidden);
});

test('it says who impersonated, and which further right was missing', async () => {
  const headers = { 'impersonate-user': 'mia' };
  expect(await reportOf(api.get('/api', headers))).toMatchObject({ user: { name: 'mia' }, impersonator: { name: 'admin' } });
  const { access } = await reportOf(api.as({ user: 'bob' }).get('/api', headers));
  expect(access.target).toMatchObject({ verb: 'impersonate', resource: 'users', name: 'mia' });
});

test('a watch is recorded as soon as it is answered', async () => {
  const watch = await api.watch('/api/v1/pods?watch=true', { 'audit-id': 'watching' });
  onTestFinished(watch.close);
  expect((await reportOf({ headers: { 'audit-id': 'watching' } })).target.verb).toBe('watch');
});

test('the record is bounded, and reads push out no write or refusal', async () => {
  const path = `/api/v1/namespaces/${await api.namespace()}/configmaps`;
  const write = await api.post(path, { metadata: { name: 'small' } });
  const refusal = await api.post(path, { metadata: { name: '-' } });
  const read = await api.get(path);
  await Promise.all(Array.from({ length: 256 }, () => api.get(`${path}/absent`)));
  expect([await reportOf(read), (await reportOf(write)).response.code]).toEqual([undefined, 201]);
  expect((await api.get(`${REQUESTS}?refused`)).body.requests[0].auditID).toBe(refusal.headers['audit-id']);

  const large = (size) => api.post(`${path}?dryRun=All`, { metadata: { name: 'large' }, data: { text: 'x'.repeat(size) } });
  expect((await reportOf(large(140_000))).notes).toEqual([expect.stringContaining('too large')]);
  for (let count = 0; count < 20; count++) await large(120_000);
  expect((await reportOf(large(120_000))).notes).toEqual([expect.stringContaining('dry run')]);
  expect(await reportOf(write)).toBeUndefined();
});

test('the right to the path is not enough', async () => {
  await api.post(`${RBAC}/clusterroles`, { metadata: { name: 'paths' }, rules: [{ verbs: ['get'], nonResourceURLs: ['*'] }] });
  for (const name of ['paths', 'cluster-admin']) {
    await api.post(`${RBAC}/clusterrolebindings`, {
      metadata: { name: `${name}-user` },
      roleRef: { kind: 'ClusterRole', name },
      subjects: [{ kind: 'User', name }],
    });
  }
  for (const path of [REQUESTS, '/debug/pinnace/why/access?user=a&verb=get&resource=pods']) {
    const callers = [{}, { user: 'paths' }, { user: 'cluster-admin' }];
    expect(await Promise.all(callers.map(async (caller) => (await api.as(caller).get(path)).status))).toEqual([403, 403, 200]);
  }
});

test('--record-requests=false keeps nothing', async () => {
  const silent = await ownServer({ flags: { 'record-requests': false } });
  expect((await silent.get(REQUESTS)).body.message).toContain('--record-requests=false');
});

test('it says in which queue a request waited, and why one was turned away', async () => {
  const FLOW = '/apis/flowcontrol.apiserver.k8s.io/v1';
  const metadata = { name: 'narrow' };
  const limitResponse = { type: 'Queue', queuing: { queues: 1, handSize: 1, queueLengthLimit: 1 } };
  const limited = { nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse };
  const rules = [
    { subjects: [{ kind: 'User', user: { name: 'slow' } }], nonResourceRules: [{ verbs: ['*'], nonResourceURLs: ['*'] }] },
  ];
  await api.post(`${FLOW}/prioritylevelconfigurations`, { metadata, spec: { type: 'Limited', limited } });
  await api.post(`${FLOW}/flowschemas`, { metadata, spec: { priorityLevelConfiguration: metadata, rules } });
  let release = () => {};
  const released = new Promise((resolve) => {
    release = resolve;
  });
  api.core.routes.add('/api/held', (exchange) => released.then(() => exchange.send(200, 'text/plain', 'done')));

  const client = api.as({ user: 'slow' });
  const replies = [1, 2, 3].map(() => client.get('/api/held'));
  await Promise.race(replies);
  release();
  const reports = await Promise.all(replies.map(reportOf));
  const flow = { schema: 'narrow', level: 'narrow', distinguisher: '', seats: 1 };
  expect(reports.map((report) => report.flow)).toEqual([flow, { ...flow, queue: 0 }, { ...flow, refusal: 'queue-full' }]);
});
