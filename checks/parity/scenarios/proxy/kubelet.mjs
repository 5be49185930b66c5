// Logs, exec, attach and port forwarding through a mock kubelet, and the proxy subresource of pods, services and nodes.
import { grant, reply } from '../webhook/_mock.mjs';
import { application, createPod, kubelet, podPath } from './_backends.mjs';
import { asSpdy, asWebSocket, channelsOf, messagesOf, recordConversation, sendMessage, serveSpdy, upgrade } from './_streams.mjs';

export const concurrency = 4;

const V4 = 'v4.channel.k8s.io';
const V5 = 'v5.channel.k8s.io';
const [STDIN, RESULT, RESIZE, CLOSE] = [0, 3, 4, 255];
const containers = (...names) => names.map((name) => ({ name, image: 'app' }));
const servicePath = (t, name, rest) => `/api/v1/namespaces/${t.ns}/services/${name}/proxy${rest}`;

/** Opens a WebSocket v5 exec whose kubelet speaks only SPDY. */
async function translatedExec(t, query, onData) {
  const node = await kubelet(t);
  node.upgraded = (request, socket) => serveSpdy(request, socket, onData);
  const connection = await upgrade(t, 'GET', podPath(t, `/exec?command=cat&${query}`), asWebSocket(V5));
  t.record('handshake', [connection.status, connection.headers['sec-websocket-protocol']]);
  return { node, connection };
}

async function recordOutcome(t, connection) {
  const { [RESULT]: result, ...output } = await t.eventually(
    'the result',
    () => channelsOf(connection)[RESULT] && channelsOf(connection),
  );
  const { status, reason, details } = JSON.parse(result);
  t.record('outcome', { output, status, reason, details });
}

export default {
  async 'logs come from the kubelet, asked with the kubelet client certificate'(t) {
    const node = await kubelet(t);
    await t.as({ token: 'admin-token' }).get(podPath(t, '/log'), { send: { 'x-custom': 'not forwarded' } });
    node.recordSeen();
  },

  async 'log options are normalized before they reach the kubelet'(t) {
    const node = await kubelet(t);
    await t.get(podPath(t, '/log?previous=1&timestamps=true&follow=false&tailLines=0&limitBytes=100&sinceSeconds=5&unknown=1'));
    await t.get(podPath(t, '/log?sinceTime=2000-01-01T00:00:00Z'));
    node.recordSeen();
  },

  async 'invalid log options are refused'(t) {
    const node = await kubelet(t);
    for (const query of ['tailLines=-1', 'limitBytes=0', 'sinceSeconds=1&sinceTime=2000-01-01T00:00:00Z', 'tailLines=many'])
      await t.get(podPath(t, `/log?${query}`));
    node.recordSeen();
  },

  async 'logs need a container name when there are several'(t) {
    const node = await kubelet(t, { pod: { containers: containers('left', 'right'), initContainers: containers('setup') } });
    for (const query of ['', '?container=absent', '?container=setup']) await t.get(podPath(t, `/log${query}`));
    node.recordSeen();
  },

  async 'followed logs are streamed, and the kubelet is released when the client leaves'(t) {
    const node = await kubelet(t);
    let released = false;
    node.answer = (response) => response.on('close', () => (released = true)).write('first line\n');
    const stream = t.client.open('GET', podPath(t, '/log?follow=true'));
    let heard = '';
    stream.on('data', (chunk) => (heard += chunk)).on('error', () => {});
    t.record('heard', await t.eventually('a line', () => heard.endsWith('\n') && heard));
    stream.destroy();
    await t.eventually('the kubelet is released', () => released);
    node.recordSeen();
  },

  async 'an error from the kubelet becomes a Status'(t) {
    const node = await kubelet(t);
    for (const status of [400, 404, 500]) {
      node.answer = (response) => reply(response, status, 'container is waiting to start');
      await t.get(podPath(t, '/log'), { says: status === 400 ? ['container is waiting to start'] : [] });
    }
  },

  async 'a pod that is not scheduled has no logs and cannot be entered'(t) {
    await t.get(podPath(t, '/log'));
    await createPod(t);
    await t.get(podPath(t, '/log'));
    await t.post(podPath(t, '/exec?command=ls&stdout=true'));
    await t.post(podPath(t, '/portforward'));
  },

  async 'logs fail when the kubelet is down or the node is gone'(t) {
    const node = await kubelet(t);
    node.stop();
    await t.get(podPath(t, '/log'));
    await t.quietly.delete(`/api/v1/nodes/${t.ns}`);
    await t.get(podPath(t, '/log'));
  },

  async 'the kubelet is reached at the preferred type of address'(t) {
    await kubelet(t, {
      addresses: [
        { type: 'Hostname', address: '127.0.0.3' },
        { type: 'ExternalIP', address: '127.0.0.1' },
      ],
    });
    await t.get(podPath(t, '/log'));
  },

  async 'exec over SPDY is passed through with renamed options'(t) {
    const node = await kubelet(t);
    const path = podPath(t, '/exec?command=sh&command=-c&command=echo%20a%26b&stdin=true&stdout=true&stderr=true');
    await recordConversation(t, await upgrade(t, 'POST', path, asSpdy(V4, 'channel.k8s.io')));
    node.recordSeen();
  },

  async 'attach over SPDY is passed through'(t) {
    const node = await kubelet(t, { pod: { containers: containers('left', 'right') } });
    await recordConversation(t, await upgrade(t, 'POST', podPath(t, '/attach?container=right&stdout=1&tty=1'), asSpdy(V4)));
    node.recordSeen();
  },

  async 'port forwarding over SPDY is passed through'(t) {
    const node = await kubelet(t);
    await recordConversation(t, await upgrade(t, 'POST', podPath(t, '/portforward?ports=80,443'), asSpdy('portforward.k8s.io')));
    node.recordSeen();
  },

  async 'exec over WebSocket v4 is passed through'(t) {
    const node = await kubelet(t);
    await recordConversation(t, await upgrade(t, 'GET', podPath(t, '/exec?command=ls&stdout=true'), asWebSocket(V4)));
    node.recordSeen();
  },

  async 'exec over WebSocket v5 is translated to SPDY, with end of input and exit code'(t) {
    const { node, connection } = await translatedExec(t, 'stdin=true&stdout=true&stderr=true', (type, text, isLast, session) => {
      if (text) session.send('stdout', text.toUpperCase());
      if (!isLast || type !== 'stdin') return;
      session.send('stderr', 'input ended');
      session.send(
        'error',
        JSON.stringify({
          status: 'Failure',
          reason: 'NonZeroExitCode',
          details: { causes: [{ reason: 'ExitCode', message: '3' }] },
        }),
      );
      session.finish();
    });
    sendMessage(connection, [STDIN], 'ping');
    await t.eventually('the echo', () => channelsOf(connection)[1]);
    sendMessage(connection, [CLOSE, STDIN]);
    await recordOutcome(t, connection);
    node.recordSeen();
  },

  async 'exec over WebSocket v5 forwards the size of the terminal'(t) {
    const { connection } = await translatedExec(t, 'stdin=true&stdout=true&tty=true', (type, text, _isLast, session) => {
      if (type !== 'resize' || !text) return;
      const { Width, Height } = JSON.parse(text);
      session.send('stdout', `${Width}x${Height} on ${[...session.types.values()].sort()}`);
      session.send('error', JSON.stringify({ status: 'Success' }));
      session.finish();
    });
    sendMessage(connection, [RESIZE], JSON.stringify({ Width: 100, Height: 30 }));
    await recordOutcome(t, connection);
  },

  async 'port forwarding can tunnel SPDY through a WebSocket'(t) {
    const node = await kubelet(t);
    const connection = await upgrade(t, 'GET', podPath(t, '/portforward'), asWebSocket('SPDY/3.1+portforward.k8s.io'));
    t.record('handshake', [connection.status, connection.headers.upgrade, connection.headers['sec-websocket-protocol']]);
    sendMessage(connection, 'ping');
    const heard = () => messagesOf(connection).join('');
    t.record('heard', await t.eventually('the answer', () => heard().includes('PING') && heard()));
    node.recordSeen();
  },

  async 'exec needs an upgrade and a known container'(t) {
    const node = await kubelet(t);
    await t.post(podPath(t, '/exec?command=ls&stdout=true'));
    t.record(
      'status',
      (await upgrade(t, 'POST', podPath(t, '/exec?command=ls&stdout=true&container=absent'), asSpdy(V4))).status,
    );
    node.recordSeen();
  },

  async 'a refused upgrade is relayed to the client'(t) {
    const node = await kubelet(t);
    node.upgraded = (_request, socket) => socket.end('HTTP/1.1 403 Forbidden\r\nContent-Length: 8\r\n\r\nnot here');
    const { status, body } = await upgrade(t, 'POST', podPath(t, '/exec?command=ls&stdout=true'), asSpdy(V4));
    t.record('refusal', { status, body });
  },

  async 'exec needs a right on the subresource, not on pods'(t) {
    const node = await kubelet(t);
    await grant(t, 'plain-user', ['create'], ['pods', 'pods/attach']);
    for (const action of ['exec', 'attach'])
      t.record(action, (await upgrade(t, 'POST', podPath(t, `/${action}?stdout=true`), asSpdy(V4), 'user-token')).status);
    node.recordSeen();
  },

  async 'the node proxy forwards any path to the kubelet'(t) {
    const node = await kubelet(t, { address: '10.240.0.1' });
    await t
      .as({ token: 'admin-token' })
      .get(`/api/v1/nodes/${t.ns}/proxy/stats/summary?only_cpu_and_memory=true`, { send: { 'x-custom': 'forwarded' } });
    node.recordSeen();
  },

  async 'the pod proxy forwards method, path, query and body to the first port'(t) {
    const app = await application(t, '10.244.0.1');
    app.answer = (response) => reply(response, 201, 'made', { 'x-custom': 'back' });
    await t.as({ token: 'admin-token' }).put(podPath(t, '/proxy/a/b%20c/?x=1&x=2'), { some: 'body' }, { headers: ['x-custom'] });
    app.recordSeen();
  },

  async 'the pod proxy takes a scheme and a port in the name'(t) {
    const app = await application(t, '10.244.0.2', { plain: false });
    for (const scheme of ['https', 'ftp']) await t.get(`/api/v1/namespaces/${t.ns}/pods/${scheme}:one:${app.port}/proxy/`);
    app.recordSeen();
  },

  async 'the pod proxy rewrites redirects and links to stay under its path'(t) {
    const app = await application(t, '10.244.0.3');
    app.answer = (response) => reply(response, 302, '', { location: '/login?a=1' });
    for (const path of ['/proxy', '/proxy/page']) {
      const { status, headers } = await t.quietly.get(podPath(t, path));
      t.record(path, { status, location: headers.location });
    }
    app.answer = (response) =>
      reply(response, 200, '<a href="/next">on</a> <img src="near.png">', { 'content-type': 'text/html' });
    await t.get(podPath(t, '/proxy/page'));
  },

  async 'the pod proxy refuses a pod with a loopback address'(t) {
    const app = await application(t, '127.0.0.1');
    await t.get(podPath(t, '/proxy/'));
    app.recordSeen();
  },

  async 'the pod proxy passes upgrades through'(t) {
    const app = await application(t, '10.244.0.4');
    await recordConversation(t, await upgrade(t, 'GET', podPath(t, '/proxy/chat'), asWebSocket('chat')));
    app.recordSeen();
  },

  async 'the service proxy finds an endpoint by port name or number'(t) {
    const app = await application(t, '10.244.0.5');
    for (const name of ['backend:web', 'backend:80', 'backend:81', 'backend', 'absent:web'])
      await t.get(servicePath(t, name, '/metrics'));
    app.recordSeen();
  },

  async 'the service proxy uses only endpoints that a pod really has'(t) {
    const app = await application(t, '10.244.0.6');
    await t.quietly.delete(podPath(t));
    await t.get(servicePath(t, 'backend:web', '/'));
    app.recordSeen();
  },
};
