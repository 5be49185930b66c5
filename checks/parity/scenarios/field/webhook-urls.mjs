// envtest registers each webhook as https://HOST:PORT//path, and Go's mux answers such a path with a redirect.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';

const calledAt = (path) => async (t) => {
  const { serving, ca } = t.server.pki;
  const seen = new Set();
  const hook = createServer({ cert: readFileSync(serving.cert), key: readFileSync(serving.key) }, async (request, response) => {
    const { uid } = JSON.parse(Buffer.concat(await request.toArray())).request;
    seen.add(request.url);
    response.setHeader('content-type', 'application/json');
    response.end(
      JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, allowed: true } }),
    );
  });
  await once(hook.listen(0, '127.0.0.1'), 'listening');
  t.defer(() => hook.close().closeAllConnections());
  const configurations = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
  await t.quietly.post(configurations, {
    metadata: { name: t.ns },
    webhooks: [
      {
        name: 'path.example.test',
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
        clientConfig: { url: `https://127.0.0.1:${hook.address().port}${path}`, caBundle: readFileSync(ca.cert, 'base64') },
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': t.ns } },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
      },
    ],
  });
  t.defer(() => t.quietly.delete(`${configurations}/${t.ns}`));
  await t.eventually(
    'the webhook is called',
    async () => {
      await t.quietly.post(`/api/v1/namespaces/${t.ns}/configmaps?dryRun=All`, { metadata: { name: 'a' } });
      return seen.size > 0;
    },
    40_000,
  );
  t.record('paths called', [...seen]);
};

export default {
  'two slashes at the start, as envtest writes it': calledAt('//validate-thing'),
  'two slashes inside': calledAt('/a//b'),
  'a slash at the end': calledAt('/a/'),
};
