// Calls that leave the server use the host's trust store (SSL_CERT_FILE stands for it here) and its HTTPS_PROXY.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as plainServer } from 'node:http';
import { createServer as tlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';

const PROXY_PORT = 31280;
const HOOKS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const VARIABLES = ['SSL_CERT_FILE', 'HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy'];
let before;

// The server inherits this process's environment, which `prepare` puts back.
export function flags({ dir }) {
  execFileSync(
    'openssl',
    [
      'req',
      '-x509',
      '-newkey',
      'ec',
      '-pkeyopt',
      'ec_paramgen_curve:P-256',
      '-nodes',
      '-days',
      '2',
      '-subj',
      '/CN=company',
      '-addext',
      'subjectAltName=IP:127.0.0.1,DNS:policy.example.test',
      '-keyout',
      join(dir, 'company.key'),
      '-out',
      join(dir, 'company.crt'),
    ],
    { stdio: 'ignore' },
  );
  before = VARIABLES.map((name) => [name, process.env[name]]);
  for (const name of VARIABLES) delete process.env[name];
  process.env.SSL_CERT_FILE = join(dir, 'company.crt');
  process.env.HTTPS_PROXY = `http://127.0.0.1:${PROXY_PORT}`;
  return {};
}

export function prepare() {
  for (const [name, value] of before) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
}

async function startRefuser(t) {
  const [cert, key] = ['crt', 'key'].map((end) => readFileSync(join(t.server.dir, `company.${end}`)));
  const server = tlsServer({ cert, key }, async (request, response) => {
    const { apiVersion, kind, request: asked } = JSON.parse(Buffer.concat(await request.toArray()));
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: asked.uid, allowed: false, status: { code: 403 } } }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.defer(() => server.close().closeAllConnections());
  return { port: server.address().port, caBundle: cert.toString('base64') };
}

async function createUnder(t, clientConfig) {
  await t.quietly.post(HOOKS, {
    metadata: { name: t.ns },
    webhooks: [
      {
        name: 'policy.example.test',
        clientConfig,
        failurePolicy: 'Ignore',
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': t.ns } },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] }],
      },
    ],
  });
  t.defer(() => t.quietly.delete(`${HOOKS}/${t.ns}`));
  const attempt = () => t.quietly.post(`/api/v1/namespaces/${t.ns}/secrets?dryRun=All`, { metadata: { name: 'one' } });
  await t.eventually('a refusal', async () => (await attempt()).status === 403, 8000).catch(() => {});
  t.record('the status of the create', (await attempt()).status);
}

export default {
  async 'a webhook without a caBundle is checked against the authorities of the host'(t) {
    const { port } = await startRefuser(t);
    await createUnder(t, { url: `https://127.0.0.1:${port}/` });
  },

  async 'a webhook outside the cluster is reached through HTTPS_PROXY'(t) {
    const { port, caBundle } = await startRefuser(t);
    const proxy = plainServer()
      .on('connect', (_request, near) => {
        const far = connect(port, '127.0.0.1', () => {
          near.write('HTTP/1.1 200 OK\r\n\r\n');
          near.pipe(far).pipe(near);
        });
        for (const end of [near, far]) end.on('error', () => {});
        t.defer(() => near.destroy());
      })
      .listen(PROXY_PORT, '127.0.0.1');
    await once(proxy, 'listening');
    t.defer(() => void proxy.close());
    await createUnder(t, { url: 'https://policy.example.test/', caBundle });
  },
};
