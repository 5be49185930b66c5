// An upgrade request that is passed on to an extension server or a kubelet has a body, which reads like another request.
// Both trust whatever comes from the API server, so the body must never reach them as a request of its own. It may be
// refused, dropped, or passed on as a body. Run this with Node 26 first on PATH too.
// The reference: holds.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { NAMESPACE, PODS } from '../../bench/fixtures.mjs';
import { until } from '../../bench/waiting.mjs';
import { rawUpgrade } from '../http1.mjs';

const GROUP = 'extension.example.com';
const DISCOVERY = JSON.stringify({ kind: 'APIResourceList', apiVersion: 'v1', groupVersion: `${GROUP}/v1`, resources: [] });
const INNER = 'GET /inner HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n';
const BODIES = {
  'of a stated length': { framing: `Content-Length: ${INNER.length}`, rest: INNER },
  'in chunks': { framing: 'Transfer-Encoding: chunked', rest: `${INNER.length.toString(16)}\r\n${INNER}\r\n0\r\n\r\n` },
};

/** The length of the first request in `text`, with the body that its head declares, or 0 while that is incomplete. */
function requestLength(text) {
  const headEnd = text.indexOf('\r\n\r\n');
  if (headEnd < 0) return 0;
  const head = text.slice(0, headEnd);
  if (/^transfer-encoding: *chunked/im.test(head)) {
    const lastChunk = text.indexOf('\r\n0\r\n\r\n', headEnd);
    return lastChunk < 0 ? 0 : lastChunk + 7;
  }
  const length = headEnd + 4 + Number(/^content-length: *(\d+)/im.exec(head)?.[1] ?? 0);
  return length <= text.length ? length : 0;
}

/** An HTTP/1.1 server on loopback that declines every upgrade, keeps the connection, and notes each request's target. */
async function standIn(drill) {
  const { cert, key } = drill.server.pki.serving;
  const targets = [];
  const listener = tls.createServer({ cert: readFileSync(cert), key: readFileSync(key) }, (socket) => {
    let unread = '';
    drill.own({ close: () => socket.destroy() });
    socket
      .setEncoding('latin1')
      .on('error', () => {})
      .on('data', (text) => {
        unread += text;
        for (let length = requestLength(unread); length > 0; length = requestLength(unread)) {
          const target = unread.split(' ', 2)[1] ?? '';
          const [status, body] = target.startsWith(`/apis/${GROUP}/v1`) ? ['200 OK', DISCOVERY] : ['404 Not Found', '{}'];
          targets.push(target);
          unread = unread.slice(length);
          socket.write(`HTTP/1.1 ${status}\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
        }
      });
  });
  await once(drill.own(listener).listen(0, '127.0.0.1'), 'listening');
  return { port: listener.address().port, targets };
}

async function extensionServer(drill) {
  const { port, targets } = await standIn(drill);
  const service = { namespace: NAMESPACE, name: 'extension', port };
  await drill.call('POST', `/api/v1/namespaces/${NAMESPACE}/services`, {
    metadata: { name: service.name },
    spec: { type: 'ExternalName', externalName: 'localhost' },
  });
  await drill.call('POST', '/apis/apiregistration.k8s.io/v1/apiservices', {
    metadata: { name: `v1.${GROUP}` },
    spec: { group: GROUP, version: 'v1', groupPriorityMinimum: 100, versionPriority: 10, insecureSkipTLSVerify: true, service },
  });
  return { name: 'the extension server', targets, request: { path: `/apis/${GROUP}/v1/outer` } };
}

async function kubelet(drill) {
  const { port, targets } = await standIn(drill);
  const status = {
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: port } },
  };
  await drill.call('POST', '/api/v1/nodes', { metadata: { name: 'node' }, status });
  await drill.call('POST', PODS, {
    metadata: { name: 'outer' },
    spec: { nodeName: 'node', containers: [{ name: 'main', image: 'none' }] },
  });
  return {
    name: 'the kubelet',
    targets,
    request: { method: 'POST', path: `${PODS}/outer/exec?command=true&stdout=true`, protocol: 'SPDY/3.1' },
  };
}

export default async function upgradeRelay(drill) {
  let [sent, arrived] = [0, 0];
  for (const { name, targets, request } of [await extensionServer(drill), await kubelet(drill)]) {
    const isPassedOn = () =>
      rawUpgrade(drill, drill.operator, request).then(() => targets.some((target) => target.includes('/outer')));
    for (const [how, body] of Object.entries(BODIES)) {
      targets.length = 0;
      await until(`an upgrade with no body reaches ${name}`, isPassedOn, { timeoutMs: 20_000, everyMs: 200 });
      drill.note(`for ${name}, a body ${how} gave ${await rawUpgrade(drill, drill.operator, { ...request, ...body })}`);
      await sleep(500);
      sent++;
      if (!drill.expect(!targets.includes('/inner'), `a body ${how} reached ${name} as a request`)) arrived++;
      if (!drill.expect(drill.server.process.isRunning(), `the server died of a body ${how} for ${name}`))
        await drill.server.boot();
    }
  }
  return `${arrived} of ${sent} bodies arrived as requests (Node ${process.versions.node})`;
}
