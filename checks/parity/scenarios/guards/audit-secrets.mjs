// At the level Metadata, nothing of a Secret's content may reach the audit log.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';

export function flags({ dir }) {
  const policy = join(dir, 'audit-policy.json');
  writeFileSync(
    policy,
    JSON.stringify({
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      rules: [{ level: 'Metadata', resources: [{ resources: ['secrets'] }] }],
    }),
  );
  return { 'audit-policy-file': policy, 'audit-log-path': join(dir, 'audit.log') };
}

const secrets = (t) => `/api/v1/namespaces/${t.ns}/secrets`;

async function eventOf(t, { headers }) {
  const isIt = (line) => line.includes(headers['audit-id']) && line.includes('ResponseComplete');
  return t.eventually('the event is written', () => readFileSync(join(t.server.dir, 'audit.log'), 'utf8').split('\n').find(isIt));
}

export default {
  async 'the patch of a mutating webhook is left out'(t) {
    const injected = Buffer.from('hunter2-from-the-vault').toString('base64');
    const patch = Buffer.from(JSON.stringify([{ op: 'add', path: '/data', value: { password: injected } }])).toString('base64');
    const { serving, ca } = t.server.pki;
    const webhook = createServer(
      { cert: readFileSync(serving.cert), key: readFileSync(serving.key) },
      async (request, response) => {
        const { apiVersion, kind, request: asked } = JSON.parse(Buffer.concat(await request.toArray()));
        response.setHeader('content-type', 'application/json');
        response.end(
          JSON.stringify({ apiVersion, kind, response: { uid: asked.uid, allowed: true, patchType: 'JSONPatch', patch } }),
        );
      },
    ).listen(0, '127.0.0.1');
    await once(webhook, 'listening');
    t.defer(() => webhook.close().closeAllConnections());
    await t.quietly.post('/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations', {
      metadata: { name: 'injector' },
      webhooks: [
        {
          name: 'injector.example.com',
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': t.ns } },
          rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['secrets'] }],
          clientConfig: {
            url: `https://127.0.0.1:${webhook.address().port}/`,
            caBundle: readFileSync(ca.cert).toString('base64'),
          },
        },
      ],
    });
    const reply = await t.eventually('the webhook is in force', async () => {
      const made = await t.quietly.post(secrets(t), { metadata: { generateName: 'db-' } });
      return made.body.data && made;
    });
    const event = await eventOf(t, reply);
    t.record(
      'annotations',
      Object.keys(JSON.parse(event).annotations)
        .filter((key) => key.includes('webhook.admission'))
        .sort(),
    );
    t.record('the value is in the log', event.includes(injected));
  },

  async 'the error for a malformed Secret does not quote its values'(t) {
    const word = 'hunter2';
    const yaml = { send: { 'content-type': 'application/yaml' } };
    await t.quietly.post(secrets(t), { metadata: { name: 'kept' }, stringData: { a: 'x' } });
    const attempts = {
      'JSON with a bare word': () => t.quietly.post(secrets(t), `{"metadata":{"name":"s"},"stringData":{"a":${word}}}`),
      'data that is not base64': () => t.quietly.post(secrets(t), { metadata: { name: 's' }, data: { a: `${word}!` } }),
      'a list for a value': () => t.quietly.post(secrets(t), { metadata: { name: 's' }, stringData: { a: [word] } }),
      'text for the whole map': () => t.quietly.post(secrets(t), { metadata: { name: 's' }, stringData: word }),
      'YAML with bad indentation': () =>
        t.quietly.post(secrets(t), `metadata:\n  name: s\nstringData:\n  a: ${word}\n b: c: d\n`, yaml),
      'YAML with a tag': () => t.quietly.post(secrets(t), `metadata:\n  name: s\nstringData:\n  a: "${word}\n`, yaml),
      'an apply that is not base64': () =>
        t.quietly.patch(`${secrets(t)}/kept?fieldManager=m`, 'apply', {
          apiVersion: 'v1',
          kind: 'Secret',
          metadata: { name: 'kept' },
          data: { b: `${word}!` },
        }),
      'a failed test': () => t.quietly.patch(`${secrets(t)}/kept`, 'json', [{ op: 'test', path: '/data/a', value: word }]),
    };
    for (const [what, attempt] of Object.entries(attempts)) t.record(what, (await eventOf(t, await attempt())).includes(word));
  },
};
