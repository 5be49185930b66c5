// A mock backend for ImagePolicyWebhook, and the files that lead the server to it.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { freePort } from '../../../harness/servers.mjs';
import { outcome, pod, within } from '../kinds/_objects.mjs';
import { reply } from '../webhook/_mock.mjs';
import { admission, atStop, file } from './_setup.mjs';

export const port = await freePort();
let calls = [];

export function imagePolicy({ dir, pki }, settings) {
  const kubeConfigFile = file(dir, 'images.kubeconfig', {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'images',
    contexts: [{ name: 'images', context: { cluster: 'images', user: 'server' } }],
    clusters: [{ name: 'images', cluster: { server: `https://127.0.0.1:${port}/review`, 'certificate-authority': pki.ca.cert } }],
    users: [{ name: 'server', user: { token: 'image-token' } }],
  });
  return admission(dir, {
    ImagePolicyWebhook: { configuration: { imagePolicy: { kubeConfigFile, retryBackoff: 1, ...settings } } },
  });
}

/** The backend denies an image whose name has "denied" in it, and fails for one that has "broken". */
export async function prepare(t) {
  calls = [];
  const { cert, key } = t.server.pki.serving;
  const backend = https.createServer({ cert: readFileSync(cert), key: readFileSync(key) }, async (request, response) => {
    const review = await json(request);
    calls.push({ path: request.url.split('?')[0], authorization: request.headers.authorization, review });
    const has = (word) => review.spec.containers.some(({ image }) => image.includes(word));
    if (has('broken')) return reply(response, 400, 'no answer');
    reply(response, 200, {
      apiVersion: review.apiVersion,
      kind: review.kind,
      status: has('denied') ? { allowed: false, reason: 'not signed' } : { allowed: true },
    });
  });
  await once(backend.listen(port, '127.0.0.1'), 'listening');
  atStop(t, () => new Promise((closed) => backend.close(closed).closeAllConnections()));
}

/** Records the calls about the case's namespace since the last record. */
export function recordCalls(t, pick = ({ review }) => review.spec) {
  const own = calls.filter(({ review }) => review.spec.namespace === t.ns);
  calls = calls.filter((call) => !own.includes(call));
  t.record('the backend was asked', own.map(pick));
}

export const running = (...images) => images.map((image, index) => ({ name: `c${index}`, image }));
export const create = (t, name, spec, metadata, options) =>
  t.post(within(t, 'pods'), pod(name, spec, metadata), { ...outcome, says: ['not signed'], ...options });
