// Mock servers on the loopback device of the test's private network namespace, and Services that lead to them.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { issue } from '../../../harness/pki.mjs';
import { succeeded } from '../crd/_custom.mjs';

let issued = 0;

export const bundleOf = (authority) => readFileSync(authority.cert).toString('base64');

export function reply(response, status, body, headers) {
  const isText = typeof body === 'string';
  response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
  response.end(isText ? body : JSON.stringify(body));
}

/**
 * Serves `handle(request, response, bodyText)` until the case ends.
 *   hosts      the names in the serving certificate, which the cluster's authority signs
 *   clientCa   asks callers for a certificate; `request.socket.authorized` tells whether this authority signed it
 *   plain      HTTP without TLS
 */
export async function mock(t, handle, { address = '127.0.0.1', hosts = ['IP:127.0.0.1'], clientCa, plain } = {}) {
  const { dir, pki } = t.server;
  const listener = (request, response) =>
    buffer(request)
      .then((body) => handle(request, response, body.toString()))
      .catch(() => response.destroy());
  const pair = !plain && issue(dir, `mock-${++issued}`, pki.ca, { hosts });
  const asking = clientCa && { ca: readFileSync(clientCa.cert), requestCert: true, rejectUnauthorized: false };
  const server = plain
    ? http.createServer(listener)
    : https.createServer({ cert: readFileSync(pair.cert), key: readFileSync(pair.key), ...asking }, listener);
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket));
  server.keepAliveTimeout = 0;
  await once(server.listen(0, address), 'listening');
  const { port } = server.address();
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  const stop = () => {
    server.close();
    cut();
  };
  t.defer(stop);
  return { server, port, stop, url: `https://${address}:${port}`, caBundle: bundleOf(pki.ca) };
}

/** Adds an address to the loopback device for the length of the case. */
export function claimAddress(t, address) {
  if (!process.env.PINNACE_ISOLATED) throw new Error('addresses are only added inside checks/harness/isolated');
  execFileSync('ip', ['address', 'replace', `${address}/32`, 'dev', 'lo']);
  t.defer(() => execFileSync('ip', ['address', 'delete', `${address}/32`, 'dev', 'lo']));
  return address;
}

export const serviceHost = (t) => `DNS:backend.${t.ns}.svc`;

/** Creates the Service "backend", by default as an alias of localhost. */
export async function backendService(t, spec = { type: 'ExternalName', externalName: 'localhost' }) {
  succeeded(await t.quietly.post(`/api/v1/namespaces/${t.ns}/services`, { metadata: { name: 'backend' }, spec }));
}

/** Lets `user` do `verbs` on `resources` in the case's namespace, and returns that user's tester once it works. */
export async function grant(t, user, verbs, resources, groups = []) {
  const rbac = `/apis/rbac.authorization.k8s.io/v1/namespaces/${t.ns}`;
  const metadata = { name: user };
  succeeded(await t.quietly.post(`${rbac}/roles`, { metadata, rules: [{ apiGroups: ['*'], resources, verbs }] }));
  succeeded(
    await t.quietly.post(`${rbac}/rolebindings`, {
      metadata,
      roleRef: { kind: 'Role', name: user },
      subjects: [{ kind: 'User', name: user }],
    }),
  );
  const [resource, subresource] = resources[0].split('/');
  const spec = { user, resourceAttributes: { namespace: t.ns, verb: verbs[0], resource, subresource } };
  await t.eventually(
    'the role applies',
    async () => (await t.quietly.post('/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })).body.status.allowed,
  );
  return t.as({ user, groups });
}

/** The fingerprint of a client certificate differs in every run. */
export const CREDENTIAL_ID = 'authentication.kubernetes.io/credential-id';
