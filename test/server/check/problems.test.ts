import { expect, test } from 'vitest';
import { checkFiles, findingsOf, object, placesOf, pod, sentencesIn, version, widget, widgets } from './support.ts';

test('every problem of an object is reported at its field, whichever step finds it', async () => {
  const text = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    app.kubernetes.io/version: 1.5
    bad key: x
spec:
  replicas: "3"
  minReadySeconds: -1
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web, tier: no way}
    spec:
      containers:
        - name: web
          image: web
          imagePulPolicy: Always
          env: [{name: A, value: a}, {name: A, value: b}]
        - name: web
          resources:
            limits: {cpu: lots, memory: 1Gi}
            requests: {cpu: 1, memory: 2Gi}
`;
  const containers = 'spec.template.spec.containers';
  expect(await placesOf(text)).toEqual([
    '6:5 metadata.labels.app.kubernetes.io/version',
    '7:5 metadata.labels',
    '9:3 spec.replicas',
    '10:3 spec.minReadySeconds',
    '14:26 spec.template.labels',
    `19:11 ${containers}[0].imagePulPolicy`,
    `20:38 ${containers}[0].env[1]`,
    `21:11 ${containers}[1].image`,
    `21:11 ${containers}[1].name`,
    `23:22 ${containers}[1].resources.limits.cpu`,
    `24:32 ${containers}[1].resources.requests`,
  ]);
});

test('a wrong type says what to do, and causes no further errors', async () => {
  const container = {
    name: 'app',
    image: 7,
    ports: [{ containerPort: '80' }, { containerPort: 'http' }],
    volumeMounts: [{ name: 'v', mountPath: '/v' }],
  };
  const findings = await findingsOf([
    pod('a', { containers: [container], volumes: { name: 'v', emptyDir: {} }, hostNetwrk: true }),
  ]);
  expect(sentencesIn(findings)).toEqual([
    'error a spec.containers[0].image: must be a string, not a number: put it in quotes',
    'error a spec.containers[0].ports[0].containerPort: must be a whole number of 32 bits, not a string: remove the quotes',
    'error a spec.containers[0].ports[1].containerPort: must be a whole number of 32 bits, not a string',
    'error a spec.volumes: must be a list, not a mapping: start each item with "- "',
    'error a spec.hostNetwrk: unknown field; did you mean "hostNetwork"?',
  ]);
});

test('a missing field is reported at the nearest one around it', async () => {
  expect(await placesOf('# none\napiVersion: v1\nkind: Pod\nspec:\n  hostname: a\n')).toEqual([
    '2:1 metadata.name',
    '4:1 spec.containers',
  ]);
});

test('what kubectl get prints is taken, and namespaces, accounts and system classes are assumed', async () => {
  const metadata = { namespace: 'shop', uid: 'x', resourceVersion: '12', creationTimestamp: null, managedFields: [{}] };
  const spec = { serviceAccountName: 'web', priorityClassName: 'system-node-critical' };
  const generated = pod('', {}, { generateName: 'job-' });
  expect(await findingsOf([{ ...pod('a', spec, metadata), status: { phase: 'Running' } }, generated, generated])).toEqual([]);
});

test('a namespace that cannot exist is an error, and hides no other', async () => {
  const findings = await findingsOf([pod('A', {}, { namespace: 'My Shop' })]);
  expect(findings.map(({ field }) => field)).toEqual(['metadata.name', 'metadata.namespace']);
});

test('of two manifests of one object both are checked, and the second gets a warning', async () => {
  const service = (port: number) =>
    object('Service', 'a', { spec: { type: 'NodePort', ports: [{ port, targetPort: 1, nodePort: 30001 }] } });
  const findings = await findingsOf([
    service(0),
    service(80),
    object('ConfigMap', 'a'),
    object('ConfigMap', 'a', {}, { namespace: 'b' }),
  ]);
  expect(findings).toMatchObject([
    { severity: 'error', line: 1, field: 'spec.ports[0].port' },
    { severity: 'warning', line: 3, message: 'duplicate object: this replaces the one at a.yaml:1' },
  ]);
});

test("node ports and cluster IPs must be in the cluster's ranges, and each Service's own", async () => {
  const service = (name: string, nodePort: number, clusterIP?: string) =>
    object('Service', name, { spec: { type: 'NodePort', clusterIP, ports: [{ port: 80, nodePort }] } });
  const services = [service('a', 30001), service('b', 30001), service('c', 8080), service('D', 30002, '10.0.0.9')];
  const fields = async (flags = {}) =>
    (await findingsOf(services, { flags })).map(({ object, field }) => `${object?.name} ${field}`);
  expect(await fields()).toEqual([
    'b spec.ports[0].nodePort',
    'c spec.ports[0].nodePort',
    'D metadata.name',
    'D spec.clusterIPs',
  ]);
  expect(await fields({ 'service-node-port-range': '8000-31000', 'service-cluster-ip-range': '10.0.0.0/24' })).toEqual([
    'b spec.ports[0].nodePort',
    'D metadata.name',
  ]);
});

test('a CRD applies wherever it is in the input, with its defaults and rules', async () => {
  const objects = [
    widget('fine', { size: 1 }),
    widget('small', { size: 0 }),
    widget('all', { size: 11, color: 'red', colour: 3 }),
  ];
  expect(sentencesIn(await findingsOf([...objects, widgets()]))).toEqual([
    expect.stringMatching(/^error small spec.size: .*too small$/),
    "skipped all -: its CRD's CEL rules are checked only once the schema is met",
    expect.stringMatching(/^error all spec.size: .* less than or equal to 10$/),
    'error all spec.color: unknown field; did you mean "colour"?',
    expect.stringMatching(/^error all spec.colour: .* must be of type string/),
  ]);
});

test('an unknown kind says how to supply its CRD, which --crds does', async () => {
  const files = { 'a.yaml': [widget('a', { size: 1 })], 'crds/all.yaml': [widgets(), pod('Not-looked-at')] };
  expect((await checkFiles(files)).findings).toMatchObject([
    { severity: 'error', field: 'kind', message: expect.stringContaining('--crds') },
  ]);
  expect((await checkFiles(files, { crds: ['crds'] })).findings).toEqual([]);
  expect((await checkFiles(files, { skipsUnknownKinds: true })).findings).toMatchObject([{ severity: 'skipped' }]);
  await expect(checkFiles({ 'a.yaml': [pod('a')], 'b.yaml': [pod('b')] }, { crds: ['b.yaml'] })).rejects.toThrow(
    'found no Custom',
  );
});

test("a refused CRD has its problem in its version's schema, and its objects say so", async () => {
  const text = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {plural: widgets, kind: Widget}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            a.b: {type: array, items: {type: text, maxLength: "3"}}
---
${JSON.stringify(widget('a', {}))}`;
  expect(await findingsOf(text)).toMatchObject([
    { line: 16, column: 40 },
    { line: 16, column: 52 },
    { line: 18, message: expect.stringContaining('its CRD at a.yaml:1 is refused') },
  ]);
});

test('each release says what it deprecates, has removed or lacks, and what to use', async () => {
  const typed = (apiVersion: string, kind: string, rest = {}) => object(kind, kind.toLowerCase(), { apiVersion, ...rest });
  const objects = [
    typed('flowcontrol.apiserver.k8s.io/v1beta3', 'FlowSchema', { spec: { priorityLevelConfiguration: { name: 'a' } } }),
    typed('extensions/v1beta1', 'Ingress'),
    typed('policy/v1beta1', 'PodSecurityPolicy'),
    typed('resource.k8s.io/v1', 'DeviceClass'),
    typed('resource.k8s.io/v1beta2', 'ResourceClaim'),
    typed('v1', 'Deployment'),
    typed('apps/v1', 'Deploymnet'),
    object('Service', 'a', { spec: { ports: [{ port: 80 }], trafficDistribution: 'PreferClose' } }),
  ];
  const findings = await findingsOf(objects, { releases: [29, 34], skipsUnknownKinds: true });
  expect(findings.map(({ severity, releases, message }) => `${severity} ${releases}: ${message}`)).toEqual([
    expect.stringMatching(
      /^warning 1.29: .* is deprecated in v1.29\+, unavailable in v1.32\+; use flowcontrol.apiserver.k8s.io\/v1 /,
    ),
    'error 1.34: flowcontrol.apiserver.k8s.io/v1beta3 FlowSchema was removed in 1.32; use flowcontrol.apiserver.k8s.io/v1',
    'error 1.29,1.34: extensions/v1beta1 Ingress was removed in 1.22; use networking.k8s.io/v1',
    "error 1.29,1.34: policy/v1beta1 PodSecurityPolicy was removed in 1.25; use Pod Security's labels on namespaces",
    'error 1.29: resource.k8s.io/v1 DeviceClass is not served before 1.34',
    'error 1.29: resource.k8s.io/v1beta2 ResourceClaim is not served before 1.33',
    expect.stringMatching(/^error 1.34: .* --runtime-config resource.k8s.io\/v1beta2=true; use resource.k8s.io\/v1$/),
    'error 1.29,1.34: v1 Deployment is not served; use apps/v1',
    expect.stringMatching(/^error 1.29,1.34: unknown kind Deploymnet in apps\/v1; did you mean "Deployment"\?/),
    'error 1.29: unknown field',
  ]);
});

test("a CRD's deprecated version warns, and one that it does not serve is an error", async () => {
  const versions = [version('v1'), version('v1beta1', { deprecated: true }), version('v1alpha1', { served: false })];
  const objects = ['v1beta1', 'v1alpha1'].map((name) => widget(name, { size: 1 }, `example.com/${name}`));
  expect(sentencesIn(await findingsOf([widgets({ versions }), ...objects]))).toEqual([
    'warning v1beta1 apiVersion: example.com/v1beta1 Widget is deprecated; use example.com/v1 Widget',
    'error v1alpha1 apiVersion: example.com/v1alpha1 Widget is not served; use example.com/v1',
  ]);
});

test('a version that --runtime-config turns on is checked', async () => {
  const beta = object('DeviceClass', 'a', { apiVersion: 'resource.k8s.io/v1beta2' });
  expect(await findingsOf([beta], { flags: { 'runtime-config': { 'resource.k8s.io/v1beta2': 'true' } } })).toEqual([]);
});

test('an object that is too large to store, or nests too deeply, is an error like any other', async () => {
  const large = object('ConfigMap', 'large', { data: { a: 'x'.repeat(2 ** 20 + 1) } });
  const deep = JSON.stringify(widget('deep', { size: 1 })).replace(
    '"size"',
    `"x":${'['.repeat(20_000)}${']'.repeat(20_000)},"size"`,
  );
  const findings = await findingsOf(`${JSON.stringify(large)}\n---\n${deep}`);
  expect(findings.map(({ severity, line }) => `${severity} ${line}`)).toEqual(['error 1', 'error 3']);
});
