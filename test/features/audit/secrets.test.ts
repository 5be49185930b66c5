// A marked value goes into a Secret in every verb and every malformed way, and must come out in nothing that is recorded.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { admissionChain } from '../../../src/features/admission/chain.ts';
import { REQUESTS_PATH } from '../../../src/features/why/protocol.ts';
import { useFolder } from '../../support/files.ts';
import { serveOutside } from '../../support/outside.ts';
import { ADMISSION } from '../../support/paths.ts';
import { useServer } from '../../support/server.ts';

const MARK = 'hunter2x9';
const ENCODED = btoa(MARK);
const SECRETS = '/api/v1/namespaces/default/secrets';

const files = useFolder();
const lines = [];
const keep = (message, fields) => lines.push(`${message} ${JSON.stringify(fields)}`);
const api = useServer({
  log: { info: keep, warn: keep, error: keep, isVerbose: () => true },
  flags: {
    'audit-policy-file': files.write('policy', { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'Metadata' }] }),
    'audit-log-path': files.path('audit.log'),
  },
});

const patchOf = (operations) => ({ allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(operations)) });
/** By the name of the Secret. */
const ANSWERS = {
  patched: patchOf([{ op: 'add', path: '/data/vault', value: ENCODED }]),
  mispatched: patchOf([{ op: 'add', path: '/data/vault', value: [MARK] }]),
  garbled: { allowed: true, patchType: 'JSONPatch', patch: btoa(`[${MARK}`) },
  mistyped: { allowed: MARK },
  denied: { allowed: false, status: { message: `${MARK} is too short`, reason: 'Conflict', details: { name: MARK } } },
};
const webhook = await serveOutside(({ request: { uid, name }, ...type }, _request, response) => {
  if (name === 'echoed') return void response.writeHead(500).end(`cannot handle ${MARK}`);
  return { ...type, response: { uid, ...(ANSWERS[name] ?? { allowed: true }) } };
});
afterAll(webhook.close);

beforeAll(async () => {
  const rules = [{ operations: ['*'], apiGroups: [''], apiVersions: ['v1'], resources: ['secrets'] }];
  // Each has its own name, as the log sums up a webhook's later failures.
  const webhooks = [...Object.keys(ANSWERS), 'echoed'].map((name) => ({
    name: `${name}.example.com`,
    matchConditions: [{ name: 'own', expression: `request.name == '${name}'` }],
    clientConfig: { url: webhook.url, caBundle: webhook.caBundle },
    ...{ rules, sideEffects: 'None', admissionReviewVersions: ['v1'] },
  }));
  const validations = [{ expression: "request.name != 'judged' || duration(string(object.data.a)) > duration('1s')" }];
  const metadata = { name: 'vault' };
  for (const [resource, object] of Object.entries({
    mutatingwebhookconfigurations: { webhooks },
    validatingadmissionpolicies: { spec: { matchConstraints: { resourceRules: rules }, validations } },
    validatingadmissionpolicybindings: { spec: { policyName: 'vault', validationActions: ['Audit', 'Deny'] } },
  }))
    expect((await api.post(`${ADMISSION}/${resource}`, { metadata, ...object })).status).toBe(201);
  api.core.use(admissionChain).append('Faulty', {
    resources: ['secrets'],
    async validate({ name }) {
      if (name === 'slow') await new Promise((resolve) => setTimeout(resolve, 550));
      if (name === 'crash') throw new TypeError(`cannot read\n    at ${MARK}`);
    },
  });
  await api.post(SECRETS, secret('kept', { immutable: true }));
});

const secret = (name, rest = {}) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, data: { a: ENCODED }, ...rest });
const YAML = { 'content-type': 'application/yaml' };
const KEPT = `${SECRETS}/kept`;

async function expectUnrecorded() {
  const [metrics, refusals, all] = await Promise.all(
    ['/metrics', `${REQUESTS_PATH}?refused=true&last=100`, `${REQUESTS_PATH}?last=100`].map((path) => api.get(path)),
  );
  expect([metrics, refusals, all].map(({ status }) => status)).toEqual([200, 200, 200]);
  const recorded = [...lines, ...[metrics, refusals, all].map(({ bytes }) => bytes), readFileSync(files.path('audit.log'))].join(
    '\n',
  );
  expect(recorded.match(new RegExp(`.{0,200}(${MARK}|${ENCODED})`))?.[0]).toBeUndefined();
}

const MALFORMED = [
  { data: { a: `${MARK}!` } },
  { data: MARK },
  { stringData: { a: [MARK] } },
  { stringData: MARK },
  { stringData: { [`${MARK} `]: '' } },
  { immutable: MARK },
  { [MARK]: null },
  { type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': `{${MARK}` } },
  { metadata: { name: 'kept', annotations: { a: { b: MARK } } } },
];

test.each([
  ['create', (body) => api.post(`${SECRETS}?fieldValidation=Strict`, body)],
  ['create in YAML', (body) => api.post(SECRETS, JSON.stringify(body).replaceAll('"', ' '), YAML)],
  ['update', (body) => api.put(KEPT, body)],
  ['merge patch', (body) => api.patch(`${KEPT}?fieldValidation=Strict`, 'merge', body)],
  ['strategic merge patch', (body) => api.patch(KEPT, 'strategic', { ...body, $patch: MARK })],
  ['apply', (body) => api.patch(`${KEPT}?fieldManager=m`, 'apply', body)],
  [
    'JSON patch',
    (body) =>
      api.patch(
        KEPT,
        'json',
        Object.entries(body).map(([key, value]) => ({ op: 'add', path: `/${key}`, value })),
      ),
  ],
  ['failed test', (body) => api.patch(KEPT, 'json', [{ op: 'test', path: '/data', value: body }])],
  ['delete', (body) => api.delete(`${KEPT}?dryRun=All`, { ...body, dryRun: MARK })],
  ['delete of all', (body) => api.delete(SECRETS, { ...body, propagationPolicy: MARK })],
])('nothing is recorded of a malformed %s', async (_, send) => {
  const replies = await Promise.all(MALFORMED.map((rest) => send(secret('kept', rest))));
  expect(replies.filter(({ status }) => status >= 400).length).toBeGreaterThan(MALFORMED.length / 2);
  await expectUnrecorded();
});

test('nothing is recorded of a body that is damaged at any place', async () => {
  const texts = [
    JSON.stringify(secret('new', { stringData: { a: MARK } })),
    `metadata:\n  name: new\nstringData:\n  a: ${MARK}\n`,
  ];
  const damage = fc.tuple(fc.constantFrom(0, 1), fc.nat(24), fc.nat(2), fc.constantFrom(...'"{}[]:,\n\t*&!|\\', ''));
  for (const [which, fromEnd, cut, put] of fc.sample(damage, { seed: 13, numRuns: 300 })) {
    const [text, at] = [texts[which], texts[which].length - fromEnd];
    await api.post(
      `${SECRETS}?dryRun=All&fieldValidation=Strict`,
      text.slice(0, at) + put + text.slice(at + cut),
      which ? YAML : {},
    );
  }
  await expectUnrecorded();
});

test.each([
  ['patched', 201],
  ['mispatched', 500],
  ['garbled', 500],
  ['mistyped', 500],
  ['denied', 400],
  ['echoed', 500],
  ['judged', 422],
  ['crash', 500],
  ['slow', 201],
])('nothing is recorded of a Secret that is %s in admission', async (name, status) => {
  expect((await api.post(SECRETS, secret(name))).status).toBe(status);
  await expectUnrecorded();
});

test('nothing is recorded of reads, tokens under review, or a malformed ConfigMap', async () => {
  const watch = await api.watch(`${SECRETS}?watch=1`);
  expect((await watch.next()).object.data.a).toBe(ENCODED);
  watch.close();
  await Promise.all([KEPT, SECRETS].map((path) => api.get(path)));
  for (const token of [MARK, [MARK]]) await api.post('/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token } });
  await api.as({ token: MARK }).get(KEPT);
  await expectUnrecorded();
  await api.post('/api/v1/namespaces/default/configmaps', { metadata: { name: 'a' }, data: { [`${MARK} `]: '' } });
  await api.post('/api/v1/namespaces/default/pods', `{"spec":${MARK}}`);
  await api.post('/api/v1/namespaces/default/pods', { metadata: { name: 'a', creationTimestamp: MARK } });
  await api.get('/livez');
  expect(readFileSync(files.path('audit.log'), 'utf8')).not.toContain(MARK);
});

test('the client gets the whole explanation, and the audit log what can be said without it', async () => {
  const replies = [await api.post(SECRETS, secret('new', { data: { 'a b': '' } })), await api.post(SECRETS, secret('kept'))];
  await api.get('/livez');
  const events = readFileSync(files.path('audit.log'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(replies[0].body.message).toContain('data[a b]');
  expect(
    replies.map(({ headers }) => events.findLast(({ auditID }) => auditID === headers['audit-id']).responseStatus),
  ).toMatchObject([
    { code: 422, reason: 'Invalid', details: { name: 'new', causes: [{ field: 'data', reason: 'FieldValueInvalid' }] } },
    { code: 409, message: 'secrets "kept" already exists' },
  ]);
});
