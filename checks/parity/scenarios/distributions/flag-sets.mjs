// Each distribution's own flags and files start a server that does ordinary work. Every case has its own server and its own etcd.
// Where a distribution runs kine, a real etcd stands behind the Unix socket: these cases say nothing about kine's smaller API.
import { once } from 'node:events';
import { mkdtempSync, readFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import tls from 'node:tls';
import { connect } from '../../../harness/client.mjs';
import { freePort, start, startEtcd } from '../../../harness/servers.mjs';
import { observe } from '../../observe.mjs';
import { pod, within } from '../kinds/_objects.mjs';
import { container } from '../kinds/_samples/_parts.mjs';
import sets from './_flag-sets.mjs';

const scratch = (t) => mkdtempSync(join(t.server.dir, 'set-'));

/** Starts an etcd behind mutual TLS ('https') or a Unix socket ('unix'), and returns its URL. */
async function startEtcdBehind(t, scheme, socketName = 'kine.sock') {
  const dir = scratch(t);
  const etcd = await startEtcd(dir);
  t.defer(etcd.stop);
  function relay(socket) {
    const onward = net.connect(new URL(etcd.url).port, '127.0.0.1');
    socket
      .on('error', () => onward.destroy())
      .pipe(onward.on('error', () => socket.destroy()))
      .pipe(socket);
  }
  const { ca, serving } = t.server.pki;
  const secure = {
    ca: readFileSync(ca.cert),
    cert: readFileSync(serving.cert),
    key: readFileSync(serving.key),
    requestCert: true,
    ALPNProtocols: ['h2'],
    noDelay: true,
  };
  const [path, port] = [join(dir, socketName), await freePort()];
  const front =
    scheme === 'unix' ? net.createServer(relay).listen(path) : tls.createServer(secure, relay).listen(port, '127.0.0.1');
  await once(front, 'listening');
  t.defer(() => front.close());
  return scheme === 'unix' ? `unix://${path}` : `https://127.0.0.1:${port}`;
}

const securityContext = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};
const restrictedPod = pod('one', { automountServiceAccountToken: false, containers: [{ ...container, securityContext }] });

async function startsAndWorks(t, set) {
  const flags = await set({ dir: scratch(t), pki: t.server.pki, etcd: (...how) => startEtcdBehind(t, ...how) });
  const server = await start(t.server.target, { flags: { 'data-dir': undefined, 'token-auth-file': undefined, ...flags } });
  t.defer(server.stop);
  const client = connect(server);
  t.defer(client.close);
  const send = async (method, path, body) => t.record(`${method} ${path}`, observe(await client.request(method, path, { body })));
  async function createAndRead(collection, object) {
    await send('POST', collection, object);
    await send('GET', `${collection}/${object.metadata.name}`);
  }

  await send('GET', '/readyz');
  await createAndRead('/api/v1/namespaces', { metadata: { name: t.ns } });
  await createAndRead(within(t, 'secrets'), { metadata: { name: 'one' }, stringData: { word: 'open sesame' } });
  await send('POST', within(t, 'serviceaccounts'), { metadata: { name: 'default' } });
  await createAndRead(within(t, 'pods'), restrictedPod);
}

export default Object.fromEntries(
  Object.entries(sets).map(([name, set]) => [`starts with the flags of ${name}`, (t) => startsAndWorks(t, set)]),
);
