// Damaged input through a real server: it is refused or accepted, but never trips the server's own code.
import fc from 'fast-check';
import { beforeAll, expect, test, vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { useServer } from '../support/server.ts';
import { damagedBytes, damagedJson, damagedText, sample } from './mutations.ts';

const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const TABLE = 'application/json;as=Table;g=meta.k8s.io;v=v1';
const PODS = '/api/v1/namespaces/default/pods';
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const THINGS = '/apis/fuzz.example/v1/things';
const DRY = '?dryRun=All&fieldManager=fuzz';
/** The engine's words for a mistake of ours, which a `catch` may have dressed up as the client's. */
const ENGINE_ERROR =
  /Cannot (read|set|convert|destructure|use 'in'|mix|create prop)|is not (a function|iterable)|Invalid (array|string|typed array|time) |outside buffer bounds|is out of range\. It must|BigInt/;

const logged = [];
const api = useServer({ log: { ...silentLogger, error: (_message, fields) => logged.push(fields) } });

const container = {
  name: 'main',
  image: 'nginx',
  ports: [{ containerPort: 80 }],
  env: [{ name: 'A', valueFrom: { resourceFieldRef: { resource: 'limits.cpu', divisor: '1m' } } }],
  resources: { limits: { cpu: '1500m', memory: '1Gi' } },
  livenessProbe: { httpGet: { port: 'http' } },
};
const pod = (name, more = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, labels: { app: 'web', size: '3' }, finalizers: ['a.example/b'] },
  spec: { containers: [{ ...container, ...more }], volumes: [{ name: 'v', emptyDir: {} }] },
});
const thing = (name) => ({
  apiVersion: 'fuzz.example/v1',
  kind: 'Thing',
  metadata: { name },
  spec: { text: 'a-b', count: 3, map: { a: '1' }, list: [{ name: 'a', size: 1 }, { name: 'b' }], free: { x: [1, { y: 2 }] } },
});

function definition(group, { rule = 'true', jsonPath = '.spec.text' } = {}) {
  const item = {
    type: 'object',
    required: ['name'],
    properties: { name: { type: 'string', maxLength: 9 }, size: { type: 'integer' } },
  };
  const properties = {
    text: { type: 'string', maxLength: 20, pattern: '^[a-z-]+$', default: 'a' },
    count: { type: 'integer', minimum: 0, multipleOf: 3, allOf: [{ enum: [0, 3] }] },
    map: { type: 'object', maxProperties: 9, additionalProperties: { type: 'string', maxLength: 9 } },
    list: { type: 'array', maxItems: 9, items: item, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] },
    free: { 'x-kubernetes-preserve-unknown-fields': true },
  };
  const spec = { type: 'object', properties, 'x-kubernetes-validations': [{ rule, fieldPath: '.text' }] };
  const version = {
    name: 'v1',
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: 'object', properties: { spec } } },
    additionalPrinterColumns: [{ name: 'A', type: 'string', jsonPath }],
  };
  return {
    metadata: { name: `things.${group}` },
    spec: { group, scope: 'Cluster', names: { plural: 'things', kind: 'Thing' }, versions: [version] },
  };
}

beforeAll(async () => {
  await api.post('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  expect((await api.post(PODS, pod('web'))).status).toBe(201);
  expect((await api.post(CRDS, definition('fuzz.example'))).status).toBe(201);
  await vi.waitFor(async () => expect((await api.post(THINGS, thing('one'))).status).toBe(201));
});

/** `worst` is 500 where kube-apiserver answers some of a client's mistakes with that. */
async function fuzz(inputs, count, send, worst = 499) {
  const faults = [];
  const statuses = new Set();
  for (const input of sample(inputs, count)) {
    const { status, bytes } = await send(input);
    const text = status >= 400 ? bytes.toString() : '';
    statuses.add(status < 400 ? 'accepted' : 'refused');
    if (status > worst || ENGINE_ERROR.test(text) || logged.length > 0) {
      faults.push({ input: Buffer.isBuffer(input) ? input.toString('hex') : input, text, logged: logged.splice(0) });
    }
  }
  expect(faults.slice(0, 3)).toEqual([]);
  expect([...statuses].sort()).toEqual(['accepted', 'refused']);
}

test.each([
  ['labelSelector', ['app=web,size>2,!gone', 'app in (a, web),a.example/b notin (c),size<9', 'app!=x,app==web']],
  ['fieldSelector', ['metadata.name=web,spec.nodeName!=a\\,b', 'status.phase==Pending,spec.hostNetwork=false']],
  ['resourceVersion', ['0', '1']],
  ['limit', ['1', '500']],
  ['timeoutSeconds', ['30']],
])('%s', (name, seeds) =>
  // A revision of the future is waited for, so none is asked for.
  fuzz(
    damagedText(seeds).filter((text) => !/^\d{3,20}$/.test(text)),
    100,
    (text) => api.get(`${PODS}?${name}=${encodeURIComponent(text)}`),
    name === 'resourceVersion' ? 500 : 499,
  ),
);

test('continue tokens', () =>
  fuzz(
    damagedJson([{ v: 'meta.k8s.io/v1', rv: -1, start: 'a\0', more: 1 }]),
    100,
    (token) => api.get(`${PODS}?limit=1&timeout=50ms&continue=${Buffer.from(token).toString('base64url')}`),
    504,
  ));

test('Accept headers', () =>
  fuzz(damagedText([`${TABLE},application/json`, 'application/yaml;q=0.5, */*;q=0.1', `${PROTOBUF};stream=watch`]), 100, (text) =>
    api.get(PODS, { accept: text.replace(/[^ -~]/g, '').trim() }),
  ));

test('quantities', () =>
  fuzz(damagedText(['1.5 Gi', '100 m', '+1 e-3', '0.000001 n', '12 E 3', '.5 Ei']), 200, (text) =>
    api.post(PODS + DRY, pod('new', { resources: { limits: { cpu: text.replaceAll(' ', '') } } })),
  ));

test.each([
  ['a Pod', PODS, pod('new')],
  ['a custom object', THINGS, thing('new')],
  ['a definition', CRDS, definition('other.example')],
])('%s as JSON', (_name, path, seed) =>
  fuzz(fc.oneof(damagedJson([seed]), damagedText([JSON.stringify(seed)])), 200, (body) => api.post(path + DRY, body), 500),
);

test.each([
  ['a Pod', `${PODS}/web`],
  ['a definition', `${CRDS}/things.fuzz.example`],
])('%s as protobuf', async (_name, path) => {
  const { bytes } = await api.get(path, { accept: PROTOBUF });
  await fuzz(damagedBytes(bytes), 200, (body) => api.put(path + DRY, body, { 'content-type': PROTOBUF }), 500);
});

test('YAML', () => {
  const head = 'apiVersion: fuzz.example/v1\nkind: Thing\nmetadata: {name: new}\nspec:\n  free:\n';
  const seeds = [
    '    a: &x {b: [1, 0x1f, 1e3, .inf, ~, yes]}\n    c: *x\n    d:\n      <<: *x\n',
    '    ? k\n    : !!binary aGk=\n    t: |-\n      text\n    u: >\n      "\\u00e9"\n    v: !!str 2001-01-01\n---\n# end\n',
    '    - - 0o17\n      - "\\x41\\n"\n    - {1: 2, true: !!float 3}\n    - !!int 12_000\n',
  ];
  return fuzz(damagedText(seeds), 300, (text) => api.post(THINGS + DRY, head + text, { 'content-type': 'application/yaml' }));
});

const OPERATIONS = [
  { op: 'add', path: '/metadata/labels/a~1b', value: 'c' },
  { op: 'test', path: '/metadata/finalizers/0', value: 'a.example/b' },
  { op: 'copy', from: '/metadata/labels', path: '/metadata/annotations' },
  { op: 'move', from: '/metadata/labels/app', path: '/metadata/labels/b' },
  { op: 'remove', path: '/metadata/finalizers/-1' },
];
const DIRECTIVES = {
  metadata: { '$deleteFromPrimitiveList/finalizers': ['a.example/b'], labels: { $patch: 'replace', a: 'b' } },
  spec: {
    '$setElementOrder/containers': [{ name: 'main' }],
    containers: [{ name: 'main', image: 'other', ports: [{ containerPort: 81, $patch: 'delete' }] }],
    volumes: [{ name: 'v', $retainKeys: ['emptyDir', 'name'], emptyDir: {} }],
  },
};
const OWNERS = [
  {
    manager: 'a',
    operation: 'Apply',
    apiVersion: 'v1',
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:spec': { 'f:containers': { 'k:{"name":"main"}': { '.': {} }, 'i:0': {}, 'v:"a"': {} } } },
  },
];

test.each([
  ['json', `${PODS}/web`, OPERATIONS],
  ['merge', `${PODS}/web`, { metadata: { labels: { a: null }, managedFields: OWNERS } }],
  ['merge', `${THINGS}/one`, thing('one')],
  ['strategic', `${PODS}/web`, DIRECTIVES],
  ['apply', `${PODS}/web`, pod('web')],
  ['apply', `${THINGS}/one`, thing('one')],
])('a %s patch of %s', (type, path, seed) =>
  fuzz(fc.oneof(damagedJson([seed]), damagedText([JSON.stringify(seed)])), 200, (body) => api.patch(path + DRY, type, body), 500),
);

/** Installs a definition, and if it is accepted, uses it. */
async function tryDefinition(parts, use) {
  const reply = await api.patch(`${CRDS}/things.fuzz.example`, 'merge', definition('fuzz.example', parts));
  return reply.status === 200 ? use() : reply;
}

test('CEL', () => {
  const seeds = [
    "self.list.all(i, i.?size.orValue(0) < 5 && i.name.matches('^[a-z]+$'))",
    "self.count * 2 / 3 % 4 - -1 >= int('3') ? 'a' in self.map : !has(self.text)",
    "self.text.split('-', 2)[1].substring(0, 1).charAt(0) + 'x%d'.format([1]) != r'\\n'",
    "duration('1h') + timestamp('2020-01-01T00:00:00Z') > timestamp(0) || quantity('1Gi').add(1).isInteger()",
    "{'a': [1u, 0x2u]}.a.map(x, double(x) * 1.5e3).sum() > 0.0 && b'\\xff'.size() == 1",
    "cidr('10.0.0.0/8').containsIP(ip('10.0.0.1')) && url('https://a.example/b').getHost().indexOf('a', 0) == 0",
  ];
  return fuzz(damagedText(seeds), 300, (rule) => tryDefinition({ rule }, () => api.post(THINGS + DRY, thing('new'))));
});

test('JSONPath', () => {
  const seeds = [
    '.spec.list[?(@.name=="a")].size',
    ".spec['map'].*",
    '.spec.list[-1:2:1].name',
    '..y',
    '.spec.free.x[0,1]',
    '.spec.list[?(@.size>=1.5)]',
  ];
  return fuzz(damagedText(seeds), 150, (jsonPath) => tryDefinition({ jsonPath }, () => api.get(THINGS, { accept: TABLE })), 500);
});
