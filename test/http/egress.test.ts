import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasEtcd, startEtcd } from '../support/etcd.ts';
import { scratchFolder } from '../support/files.ts';
import { serveGrpc } from '../support/grpc.ts';
import { serveOutside } from '../support/outside.ts';
import { launch, ownServer } from '../support/server.ts';

/** Each starts a proxy that leads to loopback alone, and notes what it was asked for. */
const PROXIES = {
  async HTTPConnect(socket, dial) {
    const proxy = createServer().on('connect', ({ url }, client) => {
      const onward = dial(url).on('close', () => client.destroy());
      client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(onward).pipe(client);
    });
    await once(proxy.listen(socket), 'listening');
    return () => void proxy.close();
  },
  GRPC: (socket, dial) =>
    serveGrpc(socket, {
      Proxy(packet, call) {
        if (packet.number(1) === 4) call.onward.write(packet.message(4).bytes(3));
        if (packet.number(1) === 2) call.onward.destroy();
        if (packet.number(1) !== 0) return;
        call.onward = dial(packet.message(2).text(2));
        call.onward
          .on('data', (data) => call.send({ 1: 4, 4: { 1: 7, 3: data } }))
          .on('close', () => call.send({ 1: 3, 6: { 2: 7 } }));
        call.send({ 1: 1, 3: { 2: 7, 3: packet.message(2).int64(3) } });
      },
    }),
};

const selecting = (write, ...egressSelections) => ({
  'egress-selector-config-file': write(
    'egress.json',
    JSON.stringify({ apiVersion: 'apiserver.k8s.io/v1beta1', kind: 'EgressSelectorConfiguration', egressSelections }),
  ),
});

describe.each(Object.keys(PROXIES))('through %s', (proxyProtocol) => {
  async function tunnelFor(name, more = {}) {
    const udsName = join(scratchFolder(), 'proxy.sock');
    const [asked, sockets] = [[], []];
    const close = await PROXIES[proxyProtocol](udsName, (address) => {
      asked.push(address);
      sockets.push(connect(Number(address.split(':')[1]), '127.0.0.1').on('error', () => {}));
      return sockets.at(-1);
    });
    async function stop() {
      await close();
      for (const socket of sockets) socket.destroy();
    }
    onTestFinished(stop);
    const flags = (write) => ({
      ...selecting(write, { name, connection: { proxyProtocol, transport: { uds: { udsName } } } }),
      ...more,
    });
    return { asked, stop, api: await ownServer({ flags }) };
  }

  test('a webhook is called, and is not called directly when the tunnel is down', async () => {
    const hook = await serveOutside(({ apiVersion, kind, request }) => ({
      apiVersion,
      kind,
      response: { uid: request.uid, allowed: true },
    }));
    onTestFinished(hook.close);
    const { api, asked, stop } = await tunnelFor('controlplane');
    const rules = [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'] }];
    const clientConfig = { url: hook.url, caBundle: hook.caBundle };
    await api.post('/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {
      metadata: { name: 'hook' },
      webhooks: [{ name: 'hook.example.com', clientConfig, rules, sideEffects: 'None', admissionReviewVersions: ['v1'] }],
    });
    const create = () =>
      api.post('/api/v1/namespaces/default/configmaps?dryRun=All', { metadata: { name: 'a' }, data: { a: 'x'.repeat(900_000) } });
    expect([(await create()).status, (await create()).status]).toEqual([201, 201]);
    expect(asked).toEqual([`127.0.0.1:${hook.port}`]);
    await stop();
    expect((await create()).body.message).toContain('egress tunnel');
    expect(hook.calls).toHaveLength(2);
  });

  test("a pod's plain HTTP is reached", async () => {
    const app = createServer((_, response) => response.end(JSON.stringify({ from: 'the pod' })));
    await once(app.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void app.close().closeAllConnections());
    const { api, asked } = await tunnelFor('cluster');
    const pods = `/api/v1/namespaces/${await api.namespace()}/pods`;
    const { body } = await api.post(pods, { metadata: { name: 'one' }, spec: { containers: [{ name: 'app', image: 'app' }] } });
    await api.put(`${pods}/one/status`, {
      ...body,
      status: { ...body.status, podIP: '192.0.2.7', podIPs: [{ ip: '192.0.2.7' }] },
    });
    const { port } = app.address();
    for (const _ of [1, 2]) expect(JSON.stringify((await api.get(`${pods}/one:${port}/proxy/`)).body)).toContain('the pod');
    expect(asked).toEqual([`192.0.2.7:${port}`]);
  });

  test.skipIf(!hasEtcd)(
    'etcd is reached',
    async () => {
      const etcd = await startEtcd();
      onTestFinished(etcd.stop);
      const { api, asked } = await tunnelFor('etcd', { 'etcd-servers': etcd.urls });
      expect((await api.get('/readyz')).status).toBe(200);
      expect(asked).toContain(new URL(etcd.urls[0]).host);
    },
    20_000,
  );
});

test.each([
  ['must be cluster', { name: 'nodes', connection: { proxyProtocol: 'Direct' } }],
  ['either tcp or uds', { name: 'cluster', connection: { proxyProtocol: 'GRPC' } }],
  [
    'clientCert',
    { name: 'cluster', connection: { proxyProtocol: 'HTTPConnect', transport: { tcp: { url: 'https://127.0.0.1:1' } } } },
  ],
])('a selection is refused with: %s', async (message, selection) => {
  await expect(launch({ flags: (write) => selecting(write, selection) })).rejects.toThrow(message);
});
