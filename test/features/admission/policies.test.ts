import { expect, onTestFinished, test } from 'vitest';
import { causes, useServer } from '../../support/server.ts';
import { install } from '../crd/definitions.ts';

const api = useServer();
const POLICIES = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies';
const BINDINGS = '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings';
const matchConstraints = {
  resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['configmaps'] }],
};

const offer = (data = {}) => api.post('/api/v1/namespaces/default/configmaps?dryRun=All', { metadata: { name: 'one' }, data });
const checking = (expression, more?) => ({ validations: [{ expression, ...more }] });

async function enforce(policy, binding?) {
  const metadata = { name: 'policy' };
  onTestFinished(() => Promise.all([api.delete(`${POLICIES}/policy`), api.delete(`${BINDINGS}/policy`)]));
  expect((await api.post(POLICIES, { metadata, spec: { matchConstraints, ...policy } })).status).toBe(201);
  const spec = { policyName: 'policy', validationActions: ['Deny'], ...binding };
  expect((await api.post(BINDINGS, { metadata, spec })).status).toBe(201);
}

test.each([
  [checking('object.'), 'spec.validations[0].expression'],
  [checking('params.a == 1'), 'spec.validations[0].expression'],
  [checking('true', { messageExpression: '1' }), 'spec.validations[0].messageExpression'],
  [
    {
      ...checking('true'),
      variables: [
        { name: 'a', expression: 'variables.b' },
        { name: 'b', expression: '1' },
      ],
    },
    'spec.variables[0].expression',
  ],
])('%j is refused when it is stored', async (spec, field) => {
  const reply = await api.post(POLICIES, { metadata: { name: 'wrong' }, spec: { matchConstraints, ...spec } });
  expect(causes(reply)).toEqual([`${field}: FieldValueInvalid`]);
});

const absentKind = { paramKind: { apiVersion: 'example.com/v1', kind: 'Absent' }, ...checking('true') };
const elsewhere = { matchResources: { objectSelector: { matchLabels: { a: 'b' } } } };

test.each([
  ['a false validation', checking('false', { reason: 'Forbidden' }), {}, 403],
  ['an error', checking('object.absent == 1'), {}, 422],
  ['an error that is ignored', { ...checking('object.absent == 1'), failurePolicy: 'Ignore' }, {}, 201],
  ['an audited failure', checking('false'), { validationActions: ['Audit'] }, 201],
  ['a false match condition', { ...checking('false'), matchConditions: [{ name: 'never', expression: 'false' }] }, {}, 201],
  ['a binding for other objects', checking('false'), elsewhere, 201],
  ['a parameter kind that is not served, whatever the binding selects', absentKind, elsewhere, 422],
  [
    'the request and its namespace',
    checking('request.dryRun && oldObject == null && namespaceObject.metadata.name == "default"'),
    {},
    201,
  ],
  [
    'the authorizer',
    checking(
      'authorizer.requestResource.check("x").allowed() && !authorizer.serviceAccount("a", "b").path("/x").check("get").allowed()',
    ),
    {},
    201,
  ],
  ['too many questions to the authorizer', checking('[1, 2, 3].all(n, authorizer.path("/").check("get").allowed())'), {}, 422],
])('%s', async (_name, policy, binding, status) => {
  await enforce(policy, binding);
  expect((await offer()).status).toBe(status);
});

test('Warn admits, with a message that variables help to make', async () => {
  const variables = [{ name: 'count', expression: 'size(object.data)' }];
  await enforce(
    { variables, ...checking('variables.count < 2', { messageExpression: 'string(variables.count) + " keys"' }) },
    { validationActions: ['Warn'] },
  );
  const { status, headers } = await offer({ a: '', b: '' });
  expect([status, headers.warning]).toEqual([201, expect.stringContaining(': 2 keys')]);
});

test('a custom parameter applies to the very next request', async () => {
  const widgets = await install(api);
  const paramKind = { apiVersion: `${widgets.group}/v1`, kind: 'Widget' };
  await enforce(
    { paramKind, ...checking('int(object.data.n) <= params.spec.limit') },
    { paramRef: { name: 'one', parameterNotFoundAction: 'Deny' } },
  );
  expect((await offer({ n: '2' })).body.message).toContain('no params found');
  await widgets.create({ limit: 1 });
  expect((await offer({ n: '2' })).status).toBe(422);
  await widgets.change({ limit: 2 });
  expect((await offer({ n: '2' })).status).toBe(201);
});

test('a built-in parameter has its kind', async () => {
  const paramRef = { name: 'default', parameterNotFoundAction: 'Deny' };
  await enforce({ paramKind: { apiVersion: 'v1', kind: 'Namespace' }, ...checking('params.kind == "Namespace"') }, { paramRef });
  expect((await offer()).status).toBe(201);
});
