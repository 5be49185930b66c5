import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { checkFiles, findingsOf, object, pod, policy, rulesFor, sentencesIn, version, widget, widgets } from './support.ts';

const namespace = (name: string, labels: object) => object('Namespace', name, {}, { labels });
const baseline = namespace('shop', { 'pod-security.kubernetes.io/enforce': 'baseline' });
const hasTeam = { expression: "has(object.metadata.labels) && 'team' in object.metadata.labels", message: 'give it a team' };

test("a namespace's Pod Security labels refuse pods and warn of workloads, each at its field", async () => {
  const text = `apiVersion: v1
kind: Pod
metadata: {name: Bad, namespace: shop}
spec: &spec
  hostPID: true
  volumes: [{name: v, hostPath: {path: /}}]
  containers:
    - {name: a, image: a, ports: [{containerPort: 1}, {containerPort: 2, hostPort: 2}]}
    - name: b
      image: b
      securityContext: {privileged: true}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: job, namespace: shop}
spec:
  schedule: "@daily"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}],
    hostIPC: true}}}}
---
${JSON.stringify(baseline)}`;
  const findings = await findingsOf(text);
  expect(findings.map(({ severity, line, column }) => `${severity} ${line}:${column}`)).toEqual([
    ...['3:12', '5:3', '6:23', '8:74', '11:25'].map((place) => `error ${place}`),
    'warning 19:5',
  ]);
  expect(findings[4]?.message).toBe(
    'violates PodSecurity "baseline:latest": privileged (container "b" must not set securityContext.privileged=true)',
  );
});

test('--namespace places the objects that name none, and --with gives what the cluster has', async () => {
  const files = { 'a.yaml': [pod('a', { hostPID: true })], 'cluster.yaml': [baseline, pod('Not-looked-at')] };
  expect((await checkFiles(files, { with: ['cluster.yaml'] })).findings).toEqual([]);
  const { findings, objects } = await checkFiles(files, { with: ['cluster.yaml'], namespace: 'shop' });
  expect({ objects, findings }).toMatchObject({ objects: 1, findings: [{ severity: 'error', field: 'spec.hostPID' }] });
});

test('policies give the same findings in any order, to namespaces and CRDs too', async () => {
  const objects = [
    ...policy('team', ['namespaces', 'widgets', 'customresourcedefinitions'], { validations: [hasTeam] }),
    namespace('shop', {}),
    widgets(),
    widget('a', { size: 1 }),
  ];
  const expected = ['a', 'shop', 'widgets.example.com'].map(
    (name) =>
      `error ${name} metadata.labels: ValidatingAdmissionPolicy 'team' with binding 'team' denied request: give it a team`,
  );
  expect(sentencesIn(await findingsOf(objects)).sort()).toEqual(expected);
  expect(sentencesIn(await findingsOf(objects.toReversed())).sort()).toEqual(expected);
});

test('every validation of every policy has its say, also on an object that is invalid', async () => {
  const limit = {
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    validations: [
      { expression: 'size(object.spec.containers) <= int(params.data.most)', messageExpression: "'at most ' + params.data.most" },
      { expression: "object.spec.restartPolicy == 'Never' || request.dryRun", message: 'never restart' },
    ],
  };
  const findings = await findingsOf([
    pod('A'),
    ...policy('limit', ['pods'], limit, { paramRef: { name: 'limits', namespace: 'ops', parameterNotFoundAction: 'Deny' } }),
    ...policy('team', ['pods'], { validations: [hasTeam] }, { validationActions: ['Warn'] }),
    object('ConfigMap', 'limits', { data: { most: '0' } }, { namespace: 'ops' }),
  ]);
  expect(findings.map(({ severity, field, message }) => `${severity} ${field}: ${message.split(': ').at(-1)}`)).toEqual([
    'warning metadata.labels: give it a team',
    expect.stringMatching(/^error metadata.name/),
    'error spec.restartPolicy: never restart',
    'error spec.containers: at most 0',
  ]);
});

test('a mutating policy runs before the validating ones', async () => {
  const expression = "Object{metadata: Object.metadata{labels: {'team': 'a'}}}";
  const [mutating, binding] = policy(
    'label',
    ['configmaps', 'namespaces'],
    {
      reinvocationPolicy: 'Never',
      mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }],
    },
    { validationActions: undefined },
  );
  const objects = [
    object('ConfigMap', 'a'),
    namespace('b', {}),
    ...policy('team', ['configmaps', 'namespaces'], { validations: [hasTeam] }),
  ];
  const labelling = [
    { ...mutating, kind: 'MutatingAdmissionPolicy' },
    { ...binding, kind: 'MutatingAdmissionPolicyBinding' },
  ];
  expect(await findingsOf(objects, { releases: [36] })).toHaveLength(2);
  expect(await findingsOf([...objects, ...labelling], { releases: [36] })).toEqual([]);
});

test('a policy that does not apply says so: unbound, broken, or not served', async () => {
  const [unbound = {}] = policy('unbound', ['pods'], { validations: [hasTeam] });
  const files = {
    'a.yaml': [pod('a')],
    'b.yaml': [unbound, ...policy('broken', ['pods'], { validations: [{ expression: '1 +' }] })],
  };
  const severities = async (release: number) =>
    (await checkFiles(files, { with: ['b.yaml'], releases: [release] })).findings.map(
      ({ severity, field }) => `${severity} ${field}`,
    );
  expect(await severities(34)).toEqual([
    'skipped metadata.name',
    'error spec.validations[0].expression',
    'skipped spec.policyName',
  ]);
  expect(await severities(29)).toEqual(Array(3).fill('error apiVersion'));
});

test('classes, limit ranges and quotas apply wherever they are, and a quota counts the pods', async () => {
  const limits = [{ type: 'Container', default: { cpu: '1' }, max: { cpu: '2' } }];
  const findings = await findingsOf([
    pod('a', { priorityClassName: 'high' }),
    pod('b', { priorityClassName: 'low', runtimeClassName: 'safe' }),
    pod('c', { containers: [{ name: 'a', image: 'a', resources: { limits: { cpu: 3 } } }] }),
    pod('d'),
    pod('e'),
    object('ResourceQuota', 'q', { spec: { hard: { 'limits.cpu': '2' } } }),
    object('LimitRange', 'r', { spec: { limits } }),
    object('PriorityClass', 'high', { apiVersion: 'scheduling.k8s.io/v1', value: 9 }),
  ]);
  expect(sentencesIn(findings)).toEqual([
    expect.stringMatching(/^error b spec.priorityClassName: no PriorityClass .* --with$/),
    expect.stringMatching(/^error b spec.runtimeClassName: /),
    expect.stringMatching(/^error c spec.containers\[0\].resources: maximum cpu usage/),
    expect.stringMatching(/^error c spec.containers\[0\].resources: exceeded quota/),
    expect.stringMatching(/^error e spec.containers\[0\].resources: exceeded quota/),
  ]);
});

test('webhooks, conversion webhooks and extension servers are not called, and are named', async () => {
  let connections = 0;
  const listener = createServer((socket) => {
    connections++;
    socket.destroy();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void listener.close());
  await once(listener, 'listening');
  const clientConfig = { url: `https://127.0.0.1:${(listener.address() as AddressInfo).port}/` };
  const hooks = (kind: string, more = {}) =>
    object(kind, 'hooks', {
      apiVersion: 'admissionregistration.k8s.io/v1',
      webhooks: [
        {
          name: 'a.example.com',
          clientConfig,
          rules: rulesFor('widgets'),
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
          ...more,
        },
      ],
    });
  const conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
  const extension = {
    group: 'metrics.example.com',
    version: 'v1',
    groupPriorityMinimum: 1,
    versionPriority: 1,
    service: { namespace: 'a', name: 'b' },
  };
  const findings = await findingsOf([
    hooks('MutatingWebhookConfiguration'),
    hooks('ValidatingWebhookConfiguration', { matchConditions: [{ name: 'large', expression: 'object.spec.size > 1' }] }),
    widgets({ conversion, versions: [version('v1'), version('v2')] }),
    widget('a', { size: 1 }, 'example.com/v2'),
    widget('b', { size: 2 }),
    object('APIService', 'v1.metrics.example.com', { apiVersion: 'apiregistration.k8s.io/v1', spec: extension }),
    object('Gauge', 'c', { apiVersion: 'metrics.example.com/v1' }),
  ]);
  expect(sentencesIn(findings)).toEqual([
    'skipped hooks webhooks[0]: the webhook a.example.com was not called; it matches 2 objects here',
    'skipped hooks webhooks[0]: the webhook a.example.com was not called; it matches 1 object here',
    'skipped widgets.example.com spec.conversion: the conversion webhook was not called',
    'skipped v1.metrics.example.com spec.service: the server of this API was not called',
    'skipped c apiVersion: the APIService v1.metrics.example.com would judge it, and was not called',
  ]);
  expect(connections).toBe(0);
});
