// How a request is read before anyone is authorized: its path, its headers and its TLS session.
import { readFileSync } from 'node:fs';
import tls from 'node:tls';

const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const WHO = '/apis/authentication.k8s.io/v1/selfsubjectreviews';

/** One HTTP/1.1 request that asks "who am I?". `beforehand` may use the connection first. */
function askWho(t, headerLines, options = {}, beforehand = (_socket, go) => go()) {
  return new Promise((resolve) => {
    const text = [
      `POST ${WHO} HTTP/1.1`,
      'Host: localhost',
      'Connection: close',
      'Content-Type: application/json',
      'Content-Length: 2',
      ...headerLines,
      '',
      '{}',
    ];
    let reply = '';
    const socket = tls.connect({
      host: '127.0.0.1',
      port: t.server.port,
      ca: readFileSync(t.server.pki.ca.cert),
      ALPNProtocols: ['http/1.1'],
      ...options,
    });
    socket.once('secureConnect', () => beforehand(socket, () => socket.write(text.join('\r\n'))));
    socket.setTimeout(5000, () => socket.destroy());
    socket.on('data', (chunk) => (reply += chunk)).on('error', () => {});
    socket.on('close', () =>
      resolve({ status: Number(reply.split(' ')[1] ?? 0), user: /"username":\s*"([^"]*)"/.exec(reply)?.[1] }),
    );
  });
}

export default {
  async 'the right to watch does not open a proxy'(t) {
    const rules = [{ apiGroups: [''], resources: ['*'], verbs: ['list', 'watch'] }];
    await t.quietly.post(`${RBAC}/namespaces/${t.ns}/roles`, { metadata: { name: 'watcher' }, rules });
    await t.quietly.post(`${RBAC}/namespaces/${t.ns}/rolebindings`, {
      metadata: { name: 'watcher' },
      roleRef: { kind: 'Role', name: 'watcher' },
      subjects: [{ kind: 'User', name: 'wanda' }],
    });
    // The pod has no address, so nothing is dialled. Reaching the proxy's own refusal shows that the request got through.
    await t.quietly.post(`/api/v1/namespaces/${t.ns}/pods`, {
      metadata: { name: 'web' },
      spec: { containers: [{ name: 'c', image: 'i' }] },
    });
    const wanda = t.as({ user: 'wanda' });
    await t.eventually(
      'the binding applies',
      async () => (await wanda.quietly.get(`/api/v1/namespaces/${t.ns}/pods`)).status === 200,
    );
    await wanda.post(`/api/v1/namespaces/${t.ns}/pods/web/proxy/admin`, {});
    await wanda.post(`/api/v1/watch/namespaces/${t.ns}/pods/web/proxy/admin`, {});
    await wanda.delete(`/api/v1/watch/namespaces/${t.ns}/pods/web/proxy/admin`);
  },

  async 'impersonation counts however many headers come before it'(t) {
    for (const count of [10, 1100, 2100]) {
      const filler = Array.from({ length: count }, (_, index) => `B-${index}: x`);
      t.record(
        `after ${count} headers`,
        await askWho(t, ['Authorization: Bearer admin-token', ...filler, 'Impersonate-User: guest']),
      );
    }
  },

  async 'a TLS session cannot be renegotiated'(t) {
    const { cert, key } = t.server.pki.admin;
    const options = { maxVersion: 'TLSv1.2', cert: readFileSync(cert), key: readFileSync(key) };
    t.record('plain', await askWho(t, [], options));
    t.record(
      'renegotiated',
      await askWho(t, [], options, (socket, go) => socket.renegotiate({}, (error) => (error ? socket.destroy() : go()))),
    );
  },
};
