import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { AUTHN, controlledServer, named, statusOf } from '../../access/support.ts';
import { causes, ownServer } from '../../support/server.ts';

const apiVersion = 'admissionregistration.k8s.io/v1';
const GROUP = `/apis/${apiVersion}`;
const everything = (resource) => [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: [resource] }];

const policy = (resource, more?, name = 'p.static.k8s.io') => ({
  apiVersion,
  kind: 'ValidatingAdmissionPolicy',
  metadata: { name },
  spec: { matchConstraints: { resourceRules: everything(resource) }, validations: [{ expression: 'false' }], ...more },
});
const binding = {
  apiVersion,
  kind: 'ValidatingAdmissionPolicyBinding',
  metadata: { name: 'b.static.k8s.io' },
  spec: { policyName: 'p.static.k8s.io', validationActions: ['Deny'] },
};
/** Nothing listens there, so each call to it fails the request. */
const webhooks = (name, resource, clientConfig: object = { url: 'https://127.0.0.1:1' }) => ({
  apiVersion,
  kind: 'ValidatingWebhookConfiguration',
  metadata: { name },
  webhooks: [
    { name: 'a.example.com', clientConfig, rules: everything(resource), sideEffects: 'None', admissionReviewVersions: ['v1'] },
  ],
});
const yaml = (...documents) => documents.map((document) => JSON.stringify(document)).join('\r\n---\r\n');

const flagsFor =
  (plugin, text, release = '1.37') =>
  (write) => {
    const kind = plugin.endsWith('Webhook') ? 'WebhookAdmissionConfiguration' : `${plugin}Configuration`;
    const configuration = {
      apiVersion: 'apiserver.config.k8s.io/v1',
      kind,
      staticManifestsDir: dirname(write('rules.yaml', text)),
    };
    const file = {
      apiVersion: 'apiserver.config.k8s.io/v1',
      kind: 'AdmissionConfiguration',
      plugins: [{ name: plugin, configuration }],
    };
    return { 'emulated-version': [release], 'admission-control-config-file': write('admission.conf', JSON.stringify(file)) };
  };
const offer = (api, resource) => statusOf(api.post(`/api/v1/namespaces/default/${resource}?dryRun=All`, named('one')));

test('a static policy is in force from the start, follows its file, and outlasts a broken one', async () => {
  const api = await controlledServer(flagsFor('ValidatingAdmissionPolicy', `\ufeff${yaml(policy('configmaps'), binding)}`));
  expect([await offer(api, 'configmaps'), await offer(api, 'secrets')]).toEqual([422, 201]);
  api.write('rules.yaml', yaml(policy('secrets'), binding));
  await expect.poll(api.afterReload(() => offer(api, 'secrets'))).toBe(422);
  expect(await offer(api, 'configmaps')).toBe(201);
  api.write('rules.yaml', yaml(binding));
  await expect.poll(api.afterReload(() => api.lines.join())).toMatch(/old contents stay in force.*has no policy/);
  expect(await offer(api, 'secrets')).toBe(422);
});

test.each([
  ['ValidatingAdmissionPolicy', yaml(policy('validatingadmissionpolicies'), binding), 422],
  ['ValidatingAdmissionWebhook', yaml(webhooks('w.static.k8s.io', 'validatingadmissionpolicies')), 500],
])('a static manifest of %s guards the admission resources', async (plugin, text, status) => {
  const api = await ownServer({ flags: flagsFor(plugin, text) });
  expect(await statusOf(api.post(`${GROUP}/validatingadmissionpolicies`, policy('pods', {}, 'mine')))).toBe(status);
});

test.each([
  ['ValidatingAdmissionPolicy', yaml(policy('pods', {}, 'plain')), /must end in .static.k8s.io/],
  ['ValidatingAdmissionPolicy', yaml(policy('pods'), policy('pods')), /another ValidatingAdmissionPolicy is named/],
  [
    'ValidatingAdmissionPolicy',
    yaml(policy('pods', { paramKind: { apiVersion: 'v1', kind: 'Secret' } })),
    /spec.paramKind: Forbidden/,
  ],
  ['ValidatingAdmissionPolicy', yaml(policy('pods', { validations: [{ expression: '1 +' }] })), /compilation failed/],
  ['ValidatingAdmissionPolicy', yaml(policy('pods', { colour: 'red' })), /unknown field/],
  ['MutatingAdmissionPolicy', yaml(policy('pods')), /may hold only mutatingadmissionpolicies/],
  [
    'ValidatingAdmissionWebhook',
    yaml(webhooks('w.static.k8s.io', 'pods', { service: { namespace: 'a', name: 'b' } })),
    /service: Forbidden/,
  ],
])('a wrong manifest of %s stops the start, case %#', async (plugin, text, message) => {
  await expect(ownServer({ flags: flagsFor(plugin, text) })).rejects.toThrow(message);
});

test('before 1.37 the folder needs its gate', async () => {
  await expect(ownServer({ flags: flagsFor('ValidatingAdmissionPolicy', '', '1.36') })).rejects.toThrow(/needs the feature gate/);
});

test.each([
  ['1.36', 500, []],
  ['1.37', 201, ['metadata.name: FieldValueInvalid']],
])('in %s a review under a broken webhook gets %i, and a static name %j', async (release, status, refusal) => {
  const api = await ownServer({ flags: { 'emulated-version': [release] } });
  await api.post(`${GROUP}/validatingwebhookconfigurations`, webhooks('broken', 'selfsubjectreviews'));
  expect(await statusOf(api.post(`${AUTHN}/selfsubjectreviews`, {}))).toBe(status);
  expect(causes(await api.post(`${GROUP}/validatingwebhookconfigurations`, webhooks('w.static.k8s.io', 'none')))).toEqual(
    refusal,
  );
});

test('from 1.36 the alpha form of the webhook settings stops the start', async () => {
  const configuration = { apiVersion: 'apiserver.config.k8s.io/v1alpha1', kind: 'WebhookAdmission', kubeConfigFile: '/absent' };
  const plugins = [{ name: 'MutatingAdmissionWebhook', configuration }];
  const file = JSON.stringify({ apiVersion: 'apiserver.config.k8s.io/v1', kind: 'AdmissionConfiguration', plugins });
  const flags = (write) => ({ 'emulated-version': ['1.36'], 'admission-control-config-file': write('admission.conf', file) });
  await expect(ownServer({ flags })).rejects.toThrow(/from 1.36/);
});
