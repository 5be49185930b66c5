// Logs, streams and proxies with unusual requests and unusual backends.
import { gzipSync } from 'node:zlib';
import { succeeded } from '../crd/_custom.mjs';
import { mock, reply } from '../webhook/_mock.mjs';
import { application, createPod, kubelet, podPath } from './_backends.mjs';
import { asSpdy, asWebSocket, channelsOf, recordConversation, serveSpdy, upgrade } from './_streams.mjs';

export const concurrency = 4;

const V4 = 'v4.channel.k8s.io';
const V5 = 'v5.channel.k8s.io';
const RESULT = 3;
const HOOKS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const nodePath = (t, rest) => `/api/v1/nodes/${t.ns}${rest}`;
const servicePath = (t, name, rest) => `/api/v1/namespaces/${t.ns}/services/${name}/proxy${rest}`;

function recordRefusal(t, { status, headers, body }) {
  const { reason, details } = headers['content-type'] === 'application/json' ? JSON.parse(body) : {};
  t.record('refusal', { status, type: headers['content-type'], reason, kind: details?.kind });
}

async function recordResult(t, connection) {
  if (connection.status !== 101) return recordRefusal(t, connection);
  await t.eventually('the end of the connection', () => connection.closed || channelsOf(connection)[RESULT]);
  const { [RESULT]: result = '{}', ...output } = channelsOf(connection);
  const { status, reason, code, details } = JSON.parse(result);
  t.record('result', { output, status, reason, code, causes: details?.causes?.map(({ reason }) => reason) });
}

async function recordLocation(t, method, path) {
  const { status, headers } = await t.quietly.send(method, path);
  t.record(path, { status, location: headers.location?.replace(`:${t.server.port}`, '') });
}

export default {
  async 'logs take only GET, and whatever the client accepts'(t) {
    const node = await kubelet(t);
    await t.post(podPath(t, '/log'));
    for (const accept of ['text/plain', 'application/json, */*', 'application/yaml'])
      await t.get(podPath(t, '/log'), { send: { accept } });
    await t.get(podPath(t, '/log/more'));
    node.recordSeen();
  },

  async 'unusual log options'(t) {
    const node = await kubelet(t);
    const queries = [
      'stream=Stdout',
      'stream=All',
      'follow',
      'sinceTime=yesterday',
      'tailLines=',
      'sinceSeconds=0',
      'sinceTime=2000-01-01T02:00:00%2B02:00',
      'container=',
      'insecureSkipTLSVerifyBackend=true',
    ];
    for (const query of queries) await t.get(podPath(t, `/log?${query}`));
    node.recordSeen();
  },

  async 'every status of a kubelet that serves logs'(t) {
    const node = await kubelet(t);
    for (const status of [204, 302, 401, 403, 409, 429, 502, 503, 504]) {
      node.answer = (response) => reply(response, status, 'words', status === 302 ? { location: '/other' } : {});
      await t.get(podPath(t, '/log'));
    }
  },

  async 'a node without a usable address'(t) {
    await kubelet(t, { addresses: [{ type: 'InternalDNS', address: 'localhost' }] });
    await t.get(podPath(t, '/log'));
    await t.get(nodePath(t, '/proxy/healthz'));
    recordRefusal(t, await upgrade(t, 'POST', podPath(t, '/exec?command=ls&stdout=1'), asSpdy(V4)));
  },

  async 'streams when the kubelet is down, and when the node is gone'(t) {
    const node = await kubelet(t);
    node.stop();
    recordRefusal(t, await upgrade(t, 'POST', podPath(t, '/exec?command=ls&stdout=1'), asSpdy(V4)));
    await recordResult(t, await upgrade(t, 'GET', podPath(t, '/exec?command=ls&stdout=1'), asWebSocket(V5)));
    recordRefusal(t, await upgrade(t, 'GET', podPath(t, '/portforward'), asWebSocket('SPDY/3.1+portforward.k8s.io')));
    await t.quietly.delete(nodePath(t, ''));
    recordRefusal(t, await upgrade(t, 'POST', podPath(t, '/exec?command=ls&stdout=1'), asSpdy(V4)));
  },

  async 'a kubelet that answers an upgrade with something else'(t) {
    const node = await kubelet(t);
    for (const head of ['200 OK', '302 Found\r\nLocation: /other', '404 Not Found']) {
      node.upgraded = (_request, socket) =>
        socket.end(`HTTP/1.1 ${head}\r\nContent-Type: text/plain\r\nContent-Length: 2\r\n\r\nno`);
      recordRefusal(t, await upgrade(t, 'POST', podPath(t, '/exec?command=ls&stdout=1'), asSpdy(V4)));
      await recordResult(t, await upgrade(t, 'GET', podPath(t, '/exec?command=ls&stdout=1'), asWebSocket(V5)));
    }
  },

  async 'exec with no options, and with unusual ones'(t) {
    const node = await kubelet(t);
    for (const query of ['', 'command=&stdout=false&stderr=0&tty', 'command=a&stdin=yes&container='])
      await recordConversation(t, await upgrade(t, 'POST', podPath(t, `/exec?${query}`), asSpdy(V4)));
    await t.put(podPath(t, '/exec'), {});
    node.recordSeen();
  },

  async 'a translated command ends well, with an error, or in silence'(t) {
    const node = await kubelet(t);
    const results = [
      { status: 'Success' },
      { status: 'Failure', reason: 'InternalError', message: 'no such file', code: 500 },
      undefined,
    ];
    for (const result of results) {
      node.upgraded = async (request, socket) => {
        const session = serveSpdy(request, socket, () => {});
        await t.eventually('the streams are open', () => session.types.size === 2);
        session.send('stdout', 'out');
        if (result) session.send('error', JSON.stringify(result));
        session.finish();
      };
      await recordResult(t, await upgrade(t, 'GET', podPath(t, '/attach?stdout=1'), asWebSocket(V5)));
    }
    node.recordSeen();
  },

  async 'ports that are no ports'(t) {
    const node = await kubelet(t);
    for (const query of ['ports=web', 'ports=70000', 'ports=0', 'ports=80&ports=81', 'ports='])
      t.record(query, (await upgrade(t, 'GET', podPath(t, `/portforward?${query}`), asSpdy('portforward.k8s.io'))).status);
    node.recordSeen();
  },

  async 'a webhook sees the options of each kind of connection'(t) {
    await createPod(t);
    const seen = [];
    const hook = await mock(t, (_request, response, body) => {
      const { uid, operation, kind, resource, subResource, name, object, options } = JSON.parse(body).request;
      seen.push({ operation, kind, resource, subResource, name, object, options });
      reply(response, 200, { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, allowed: false } });
    });
    const webhook = {
      name: 'connect.example.com',
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
      clientConfig: { url: hook.url, caBundle: hook.caBundle },
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': t.ns } },
      rules: [{ operations: ['CONNECT'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods/*', 'services/*'] }],
    };
    const picky = { ...webhook, name: 'picky.example.com', objectSelector: { matchLabels: { a: 'b' } } };
    succeeded(await t.quietly.post(HOOKS, { metadata: { name: t.ns }, webhooks: [webhook, picky] }));
    t.defer(() => t.quietly.delete(`${HOOKS}/${t.ns}`));
    await t.eventually('the webhook applies', async () => (await t.quietly.post(podPath(t, '/attach'))) && seen.splice(0).length);
    for (const rest of [
      '/exec?command=ls&stdin=1',
      '/exec',
      '/attach?tty=1',
      '/portforward?ports=80',
      '/proxy/a/b/',
      '/proxy',
      '/proxy/',
      '/log',
    ])
      await t.get(podPath(t, rest));
    await t.get(servicePath(t, 'https:backend:web', '/x'));
    t.record('the webhook saw', seen);
  },

  async 'a proxy without a path'(t) {
    const app = await application(t, '10.244.1.1');
    for (const method of ['GET', 'POST', 'HEAD']) await recordLocation(t, method, podPath(t, '/proxy?a=1'));
    await recordLocation(t, 'GET', servicePath(t, 'backend:web', ''));
    app.recordSeen();
  },

  async 'a proxy takes every method, odd paths, and parameters that mean something to the API'(t) {
    const app = await application(t, '10.244.1.2');
    for (const method of ['OPTIONS', 'HEAD', 'DELETE', 'PATCH', 'TRACE'])
      t.record(method, (await t.quietly.send(method, podPath(t, '/proxy/x'))).status);
    for (const rest of ['/a%2Fb', '//a//b', '/a/../b', '/x?watch=1&timeout=never', '/?path=/other'])
      await t.get(podPath(t, `/proxy${rest}`));
    await t.post(podPath(t, '/proxy/x?dryRun=All'), {});
    app.recordSeen();
  },

  async 'a proxied application is told where the request came from'(t) {
    const app = await application(t, '10.244.1.3');
    app.answer = (response, { headers }) => {
      const { 'x-forwarded-host': host, ...rest } = headers;
      reply(response, 200, {
        ...Object.fromEntries(Object.entries(rest).filter(([name]) => /^(x-forwarded|cookie)/.test(name))),
        hasHost: Boolean(host),
      });
    };
    await t.get(podPath(t, '/proxy/x'), { send: { cookie: 'a=b' } });
  },

  async 'links are rewritten in a compressed page, and redirects by their host'(t) {
    const app = await application(t, '10.244.1.4');
    const page =
      '<A HREF=/up>x</A><form action="/do?a=1&amp;b=2"></form><a href="http://example.com/x">y</a><p>href="/text"</p><!-- <a href="/c"> --><script>"<a href=/s>"</script>';
    app.answer = (response) =>
      response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'content-encoding': 'gzip' }).end(gzipSync(page));
    const { headers, bytes } = await t.quietly.get(podPath(t, '/proxy/page'));
    t.record('page', [headers['content-encoding'], `${bytes}`.match(/\/[^ ">]*\b(up|do|x|text|c|s)\b/g)]);
    for (const location of ['next', `http://10.244.1.4:${app.port}/in`, 'http://example.com/out']) {
      app.answer = (response) => reply(response, 302, '', { location });
      const { headers } = await t.quietly.get(podPath(t, '/proxy/page'));
      t.record('location', headers.location?.replace(`:${app.port}`, '').replace(`:${t.server.port}`, ''));
    }
  },

  async 'pods that cannot be proxied to'(t) {
    await createPod(t);
    for (const name of ['one', 'absent', 'a:b:c:d', ':80']) await t.get(`/api/v1/namespaces/${t.ns}/pods/${name}/proxy/`);
  },

  async 'an application that is down'(t) {
    const app = await application(t, '10.244.1.5');

    app.stop();
    await t.get(podPath(t, '/proxy/'));
    await t.get(servicePath(t, 'backend:web', '/'));
    await t.get(servicePath(t, 'absent:80', '/'));
    recordRefusal(t, await upgrade(t, 'GET', podPath(t, '/proxy/chat'), asWebSocket('chat')));
  },

  async 'the node proxy refuses loopback'(t) {
    const node = await kubelet(t);
    await t.get(nodePath(t, '/proxy/healthz'));
    await t.get('/api/v1/nodes/absent/proxy/healthz');
    node.recordSeen();
  },

  async 'the node proxy shows its certificate only at the port of the kubelet'(t) {
    const node = await kubelet(t, { address: '10.240.1.1' });
    const other = await mock(t, ({ socket }, response) => reply(response, 200, { isTrusted: socket.authorized }), {
      address: '10.240.1.1',
      clientCa: t.server.pki.ca,
    });
    for (const name of [`${t.ns}:${node.port}`, `https:${t.ns}:${other.port}`]) {
      const { status, body } = await t.quietly.get(`/api/v1/nodes/${name}/proxy/x`);
      t.record('reply', { status, body });
    }
    await recordConversation(t, await upgrade(t, 'POST', nodePath(t, '/proxy/exec/a/b/c'), asSpdy(V4)));
    node.recordSeen();
    node.stop();
    await t.get(nodePath(t, '/proxy/x'));
  },
};
