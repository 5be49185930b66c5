import { expect, test } from 'vitest';
import { FORMATS } from '../../../src/server/check/output.ts';
import { checkFiles, findingsOf, object, policy } from './support.ts';

const HEAD = 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n';
const secret = object('Secret', 'db', { stringData: { password: 'hunter2' } });

async function expectRefusedInSilence(content: string | object[], releases = [34]): Promise<void> {
  const report = await checkFiles({ 'a.yaml': content }, { releases });
  expect(report.findings.some(({ severity }) => severity === 'error')).toBe(true);
  for (const format of Object.values(FORMATS)) expect(format(report).join()).not.toMatch(/hunter|aHVudGVy|4711/i);
}

test.each([
  'data: {password: hunter2}',
  'data: hunter2',
  'stringData: {pin: 4711}',
  'stringData: {password: [hunter2]}',
  'stringData: {password: {hunter2: a, hunter2: b}}',
  'stringData: {password:hunter2}',
  'stringData: {hunter2!}',
  'stringData:\n  PASSWORD=hunter2: x',
  'stringData: {password: hunter2, password: hunter2}',
  'stringData:\n  password: *hunter2',
  'stringData:\n  password: !hunter!2 x',
  'stringData:\n  password: !!int hunter2',
  'stringData:\n  password: "hunter2',
  'stringData:\n  password: hunter2: x',
  'stringData:\n  password: |\nhunter2:',
  'stringdata: {password: hunter2}',
  'type: kubernetes.io/dockerconfigjson\nstringData: {.dockerconfigjson: hunter2}',
])('a Secret with %j is refused without its value', (body) => expectRefusedInSilence(HEAD + body));

test.each([
  { expression: 'false', messageExpression: "'bad: ' + object.data.password" },
  { expression: 'false', messageExpression: "'bad: ' + object['data'].password.upperAscii()" },
  { expression: 'false', messageExpression: 'variables.all' },
  { expression: "{'a': true}[object.data.password]" },
])('a policy with %j cannot print it', (validation) => {
  const variables = [{ name: 'all', expression: 'string(object.data.password)' }];
  return expectRefusedInSilence([secret, ...policy('p', ['secrets'], { variables, validations: [validation] })]);
});

test('nor can a policy that has the Secret as its parameter', () => {
  const spec = {
    paramKind: { apiVersion: 'v1', kind: 'Secret' },
    validations: [{ expression: 'false', messageExpression: "'' + params.data.password" }],
  };
  const paramRef = { name: 'db', parameterNotFoundAction: 'Deny' };
  return expectRefusedInSilence([secret, object('ConfigMap', 'a'), ...policy('p', ['configmaps'], spec, { paramRef })]);
});

test.each(["{'a': object.data.password}", "{'a': {'b': 'c'}[object.data.password]}"])(
  'nor a mutating policy with %s',
  (labels) => {
    const expression = `Object{metadata: Object.metadata{labels: ${labels}}}`;
    const mutations = [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }];
    const pair = policy('p', ['secrets'], { reinvocationPolicy: 'Never', mutations }, { validationActions: undefined });
    const mutating = pair.map((each) => ({ ...each, kind: each.kind.replace('Validating', 'Mutating') }));
    return expectRefusedInSilence([secret, ...mutating], [36]);
  },
);

test("a Secret's value is hidden where another object repeats it", () =>
  expectRefusedInSilence([
    object('Secret', 'db', { stringData: { url: 'db://me:hunter2@db' } }),
    object('ConfigMap', 'a', {}, { labels: { url: 'db://me:hunter2@db' } }),
  ]));

test("its keys, and a policy's words on its name, are still shown", async () => {
  const validations = [
    { expression: 'false', messageExpression: "object.metadata.name + ' is no good'" },
    { expression: 'false', messageExpression: "'' + object.data.a", message: 'too short' },
  ];
  const findings = await findingsOf([
    object('Secret', 'db', { stringData: { a: null, 'b c': 'x' } }),
    ...policy('p', ['secrets'], { validations }),
  ]);
  expect(findings.map(({ field, message }) => field ?? message.split(': ').at(-1))).toEqual([
    'db is no good',
    'too short',
    'data[b c]',
  ]);
});
