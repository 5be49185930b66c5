// A real server on the memory store, set up as kubeadm would, with a client for its administrator.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { systemClock } from '../../src/base/runtime/clock.ts';
import { resolveFlags } from '../../src/config/flags.ts';
import { createAuthority, createSigningKey, issueCertificate } from '../../src/config/pki/certificates.ts';
import { runServer } from '../../src/server/server.ts';
import { connect } from './client.ts';

/** Signs the serving certificate and all clients'. */
export const ca = createAuthority('test-ca');
const serving = issueCertificate(ca, { commonName: 'pinnace', hosts: ['127.0.0.1', 'localhost'] });
const signingKey = createSigningKey();
let namespaceCount = 0;

/** `flags` may be a function of `write(name, text)`, which makes a file for this server and gives its path. */
export async function launch({ flags = {}, clock = systemClock, log = silentLogger, ...setup } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'pinnace-test-'));
  const removeFolder = () => rmSync(folder, { recursive: true, force: true });
  function write(name, text) {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  }
  async function run() {
    const all = {
      // The release whose real server the expectations come from.
      'emulated-version': ['1.34'],
      'bind-address': '127.0.0.1',
      'secure-port': 0,
      'advertise-address': '192.0.2.1',
      'tls-cert-file': write('serving.crt', serving.cert),
      'tls-private-key-file': write('serving.key', serving.key),
      'client-ca-file': write('ca.crt', ca.cert),
      'authorization-mode': ['Node', 'RBAC'],
      'enable-admission-plugins': ['NodeRestriction'],
      'allow-privileged': true,
      'service-cluster-ip-range': '10.96.0.0/12',
      'service-account-issuer': ['https://kubernetes.default.svc.cluster.local'],
      'service-account-key-file': [write('sa.key', signingKey)],
      'service-account-signing-key-file': join(folder, 'sa.key'),
      ...(typeof flags === 'function' ? flags(write) : flags),
    };
    return runServer({ flags: resolveFlags(all), clock, log, ...setup });
  }
  const server = await run().catch((error) => {
    removeFolder();
    throw error;
  });

  const clients = [];
  /** A client for `{ user, groups }`, `{ cert, key }`, `{ token }`, or `{}` for an anonymous caller. */
  function as({ user, groups = [], ...credentials }) {
    const client = connect(
      server.url,
      ca.cert,
      user ? issueCertificate(ca, { commonName: user, organizations: groups }) : credentials,
    );
    clients.push(client);
    return client;
  }
  const admin = as({ user: 'admin', groups: ['system:masters'] });

  return {
    ...admin,
    url: server.url,
    core: server.core,
    server,
    folder,
    write,
    as,
    /** Makes a namespace with its default ServiceAccount, and gives its name. */
    async namespace(metadata = {}) {
      const name = `test-${++namespaceCount}`;
      await admin.post('/api/v1/namespaces', { metadata: { name, ...metadata } });
      await admin.post(`/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: 'default' } });
      return name;
    },
    async stop() {
      for (const client of clients) client.session.destroy();
      await server.stop();
      removeFolder();
    },
  };
}

/** A server for one test. */
export async function ownServer(options) {
  const server = await launch(options);
  onTestFinished(() => server.stop());
  return server;
}

/** One server for the tests of a file. */
export function useServer(options) {
  const api = {};
  beforeAll(async () => void Object.assign(api, await launch(options)));
  afterAll(() => api.stop?.());
  return api;
}

/** The causes of a refusal as sorted `field: reason` lines. */
export const causes = ({ body }) => (body.details?.causes ?? []).map(({ field, reason }) => `${field}: ${reason}`).sort();
