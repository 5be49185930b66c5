import { afterAll, beforeAll } from 'vitest';
import { serveOutside } from '../../support/outside.ts';
import { ADMISSION, RBAC } from '../../support/paths.ts';

export const pod = (name, metadata = {}) => ({
  metadata: { name, ...metadata },
  spec: { containers: [{ name: 'app', image: 'app:1' }] },
});

/** A webhook server whose paths are what it does: /patch applies the JSON Patch in its annotation `patch`, and /deny quotes the object. */
function serveWebhooks() {
  return serveOutside(({ apiVersion, kind, request: { uid, object } }, { url }) => {
    if (url.startsWith('/broken')) return 500;
    const patch = Buffer.from(object.metadata.annotations?.patch ?? '[]').toString('base64');
    const verdict = url.startsWith('/deny')
      ? { allowed: false, status: { message: `no: ${JSON.stringify(object.data)}` } }
      : { allowed: true, patchType: 'JSONPatch', patch };
    return { apiVersion, kind, response: { uid, ...verdict } };
  });
}

export async function addWebhook(api, outside, namespace, sort, path, fields = {}) {
  const webhook = {
    name: `${path}.example.com`,
    clientConfig: { url: `${outside.url}/${path}`, caBundle: outside.caBundle },
    rules: [{ operations: ['CREATE', 'UPDATE'], apiGroups: ['*'], apiVersions: ['*'], resources: ['*'] }],
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    ...fields,
  };
  webhook.rules[0].scope = 'Namespaced';
  await api.post(`${ADMISSION}/${sort}webhookconfigurations`, {
    metadata: { name: `${namespace}-${path}` },
    webhooks: [webhook],
  });
}

/** Without `rule`, the role is left missing. */
export async function grant(api, namespace, name, subject, rule) {
  if (rule)
    await api.post(`${RBAC}/namespaces/${namespace}/roles`, { metadata: { name }, rules: [{ apiGroups: [''], ...rule }] });
  await api.post(`${RBAC}/namespaces/${namespace}/rolebindings`, {
    metadata: { name },
    roleRef: { kind: 'Role', name },
    subjects: [subject],
  });
}

export function useWebhooks() {
  const outside = {};
  beforeAll(async () => void Object.assign(outside, await serveWebhooks()));
  afterAll(() => outside.close?.());
  return outside;
}
