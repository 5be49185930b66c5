import { describe, expect, onTestFinished, test } from 'vitest';
import { TestClock } from '../../support/clock.ts';
import { serveOutside } from '../../support/outside.ts';
import { CONFIG_MAPS } from '../../support/paths.ts';
import { useServer } from '../../support/server.ts';
import { install, integer, object, version } from '../crd/definitions.ts';

const clock = new TestClock();
const api = useServer({ clock });

const rule = (resources, more?) => ({ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources, ...more });
const patched = (...operations) => ({
  allowed: true,
  patchType: 'JSONPatch',
  patch: Buffer.from(JSON.stringify(operations)).toString('base64'),
});
const add = (path, value) => () => patched({ op: 'add', path, value });
const offer = (metadata?) => api.post(`${CONFIG_MAPS}?dryRun=All`, { metadata: { name: 'one', ...metadata }, data: { a: '1' } });

/** Registers `{ name: fields }` for one test, by default about ConfigMaps. `answer(request)` gives the response, or an HTTP status. */
async function register(sort, hooks) {
  const calls = [];
  const outside = await serveOutside(async ({ request, ...type }, { url }, reply) => {
    const name = url.slice(1, url.indexOf('?'));
    calls.push({ name, request });
    const response = (await hooks[name].answer?.(request, reply)) ?? { allowed: true };
    return typeof response === 'number' ? response : { ...type, response: { uid: request.uid, ...response } };
  });
  const webhooks = Object.entries(hooks).map(([name, { answer: _, ...fields }]) => ({
    name: `${name}.example.com`,
    clientConfig: { url: `${outside.url}/${name}`, caBundle: outside.caBundle },
    rules: [rule(['configmaps'])],
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    ...fields,
  }));
  const path = `/apis/admissionregistration.k8s.io/v1/${sort}webhookconfigurations`;
  expect((await api.post(path, { metadata: { name: 'hooks' }, webhooks })).status).toBe(201);
  onTestFinished(async () => {
    await api.delete(`${path}/hooks`);
    outside.close();
  });
  return { calls, names: () => calls.splice(0).map(({ name }) => name) };
}

test('a webhook is called again, once, when a later one changes the object', async () => {
  const { names } = await register('mutating', {
    first: { reinvocationPolicy: 'IfNeeded', answer: ({ object }) => add('/data/saw', object.data.b ?? 'nothing')() },
    once: {},
    second: { answer: add('/data/b', '2') },
  });
  expect((await offer()).body.data).toEqual({ a: '1', b: '2', saw: '2' });
  expect(names()).toEqual(['first', 'once', 'second', 'first']);
});

test('selectors, rules and match conditions choose the requests', async () => {
  const { names } = await register('validating', {
    labelled: { objectSelector: { matchLabels: { team: 'a' } } },
    elsewhere: { namespaceSelector: { matchLabels: { team: 'a' } } },
    deleting: { rules: [rule(['configmaps'], { operations: ['DELETE'] })] },
    named: { matchConditions: [{ name: 'two', expression: 'object.metadata.name == "two"' }] },
  });
  await offer({ labels: { team: 'a' } });
  expect(names()).toEqual(['labelled']);
  await offer({ name: 'two' });
  expect(names()).toEqual(['named']);
});

test.each([
  [{ code: 403, message: 'no' }, 403],
  [{ code: 600, message: 'no' }, 600],
  [{ code: 200 }, 400],
  [{ code: 700 }, 700],
])('a denial with %j is answered with %i', async (status, code) => {
  await register('validating', { strict: { failurePolicy: 'Ignore', answer: () => ({ allowed: false, status }) } });
  const reply = await offer();
  expect([reply.status, reply.body.message]).toEqual([code, expect.stringContaining('"strict.example.com" denied')]);
});

test('a webhook that says when to come back is asked again', async () => {
  const statuses = [429, 503];
  const answer = (_request, reply) => reply.setHeader('retry-after', '0') && statuses.shift();
  const { names } = await register('validating', { busy: { answer } });
  expect([(await offer()).status, names()]).toEqual([201, ['busy', 'busy', 'busy']]);
});

test('warnings are passed on, unless they have control characters', async () => {
  await register('validating', { wary: { answer: () => ({ allowed: true, warnings: ['careful', 'two\nlines'] }) } });
  expect((await offer()).headers.warning).toBe('299 - "careful"');
});

describe.each([
  ['Fail', 500],
  ['Ignore', 201],
])('under failurePolicy %s', (failurePolicy, status) => {
  test.each([
    ['an HTTP error', { answer: () => 503 }],
    ['a wrong uid', { answer: () => ({ allowed: true, uid: 'other' }) }],
    ['a patch that is not a list', { answer: () => ({ ...patched(), patch: 'e30=' }) }],
    ['a missing Service', { clientConfig: { service: { namespace: 'default', name: 'absent' } } }],
  ])(`%s gives ${status}`, async (_name, fields) => {
    await register('mutating', { broken: { failurePolicy, ...fields } });
    const reply = await offer();
    expect(reply.status).toBe(status);
    expect(reply.body.message?.includes('"broken.example.com"') ?? false).toBe(status === 500);
  });

  test(`a webhook that hangs holds up no other request, and gives ${status}`, async () => {
    let noteCall: (value?: unknown) => void;
    const called = new Promise((resolve) => {
      noteCall = resolve;
    });
    await register('validating', { slow: { failurePolicy, timeoutSeconds: 2, answer: () => new Promise(() => noteCall()) } });
    const held = offer();
    await called;
    expect((await api.post('/api/v1/namespaces/default/secrets?dryRun=All', { metadata: { name: 'one' } })).status).toBe(201);
    clock.advance(2000);
    expect((await held).status).toBe(status);
  });
});

test.each([
  ['/kind', 'Secret', 500],
  ['/data/n', 1, 500],
  ['/metadata/namespace', 'other', 400],
  ['/data/a b', '', 422],
])('a patch that sets %s to %j gives %i, whatever the failure policy', async (path, value, status) => {
  await register('mutating', { odd: { failurePolicy: 'Ignore', answer: add(path, value) } });
  expect((await offer()).status).toBe(status);
});

test('the reviews of a collection delete have the old objects and no name', async () => {
  const path = `/api/v1/namespaces/${await api.namespace()}/configmaps`;
  await api.post(path, { metadata: { name: 'one' } });
  const { calls } = await register('validating', { all: {} });
  await api.delete(path);
  expect(calls.map(({ request }) => [request.name, request.oldObject.metadata.name])).toEqual([[undefined, 'one']]);
});

test('a validating webhook sees a TokenRequest with its name and audiences, and a Namespace pinned by its uid', async () => {
  const name = await api.namespace();
  const { calls } = await register('validating', { all: { rules: [rule(['serviceaccounts/token', 'namespaces'])] } });
  await api.post(`/api/v1/namespaces/${name}/serviceaccounts/default/token`, { spec: {} });
  const { body: deleted } = await api.delete(`/api/v1/namespaces/${name}`);
  expect(calls.map(({ request }) => request)).toMatchObject([
    { object: { metadata: { name: 'default' }, spec: { audiences: ['https://kubernetes.default.svc.cluster.local'] } } },
    { options: { preconditions: { uid: deleted.metadata.uid } } },
  ]);
});

test('a webhook for another version of a custom kind loses no field that its version lacks', async () => {
  const v1 = await install(api, { versions: [version('v1'), version('v2', { spec: object({ n: integer() }) })] });
  const { calls } = await register('mutating', {
    newer: { rules: [rule(['widgets'], { apiVersions: ['v2'] })], answer: add('/spec/n', 2) },
  });
  expect((await v1.create({ x: 1 })).body.spec).toEqual({ n: 2, x: 1 });
  expect(calls[0].request).toMatchObject({ kind: { version: 'v2' }, requestKind: { version: 'v1' } });
});

test.each([
  ['in YAML', (uid) => `apiVersion: admission.k8s.io/v1\nkind: AdmissionReview\nresponse: {uid: ${uid}, allowed: yes}`],
  [
    'with a byte-order mark',
    (uid) => `\ufeff{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"${uid}","allowed":true}}`,
  ],
])('a webhook may answer %s', async (_, text) => {
  const answer = ({ uid }, reply) => new Promise(() => reply.end(text(uid)));
  await register('validating', { odd: { answer } });
  expect((await offer()).status).toBe(201);
});

test('an apply whose webhook picks a name that is taken is reviewed once', async () => {
  await api.post(CONFIG_MAPS, { metadata: { name: 'taken' } });
  const { names } = await register('mutating', { renaming: { answer: add('/metadata/name', 'taken') } });
  const wanted = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'wanted' } };
  expect((await api.patch(`${CONFIG_MAPS}/wanted?fieldManager=ann`, 'apply', wanted)).status).toBe(409);
  expect(names()).toEqual(['renaming']);
});

test('a reply with a malformed content type is a failed call', async () => {
  const answer = ({ uid }, reply) => {
    const review = { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, allowed: true } };
    return new Promise(() => reply.setHeader('content-type', 'application/json; charset').end(JSON.stringify(review)));
  };
  await register('validating', { odd: { answer } });
  expect((await offer()).body).toMatchObject({ code: 500, message: expect.stringContaining('Content-Type') });
});

test("a pod's deletion is reviewed with its grace period, and once more before the pod goes", async () => {
  const pods = `/api/v1/namespaces/${await api.namespace()}/pods`;
  await api.post(pods, { metadata: { name: 'one' }, spec: { nodeName: 'node', containers: [{ name: 'a', image: 'a' }] } });
  const { calls } = await register('validating', { deleting: { rules: [rule(['pods'])] } });
  for (const query of ['', '?gracePeriodSeconds=0']) await api.delete(`${pods}/one${query}`);
  const seen = calls.map(({ request }) => [
    request.oldObject.metadata.deletionGracePeriodSeconds,
    request.options.gracePeriodSeconds,
  ]);
  expect(seen).toEqual([
    [undefined, 30],
    [30, 0],
    [0, 0],
  ]);
});

test("a webhook's HTTP error is named as Go's client names it", async () => {
  await register('validating', { lost: { answer: () => 404 } });
  expect((await offer()).body.message).toContain('the server could not find the requested resource');
});
