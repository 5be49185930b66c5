import { once } from 'node:events';
import { constants, inflateSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { ca, ownServer, useServer } from '../../support/server.ts';
import { ADMIN, askForUpgrade, clientFlags, eventually, startBackend, switching } from './backend.ts';

const flags = (write) => ({
  ...clientFlags(write, 'kubelet-client-certificate', 'kubelet-client-key', 'to-kubelets'),
  'kubelet-certificate-authority': write('kubelet-ca.crt', ca.cert),
  'kubelet-preferred-address-types': ['InternalIP', 'Hostname'],
  'token-auth-file': write('tokens.csv', 'sesame,root,1,system:masters\n'),
});
const api = useServer({ flags });

/** A kubelet, its Node and a pod on it, all named after a new namespace. */
async function startKubelet({ hosts, containers = ['main'], server = api } = {}) {
  const [kubelet, name] = await Promise.all([startBackend(hosts), server.namespace()]);
  const addresses = [
    { type: 'Hostname', address: '127.0.0.2' },
    { type: 'InternalIP', address: '127.0.0.1' },
  ];
  await server.post('/api/v1/nodes', {
    metadata: { name },
    status: { addresses, daemonEndpoints: { kubeletEndpoint: { Port: kubelet.port } } },
  });
  const spec = { nodeName: name, containers: containers.map((container) => ({ name: container, image: 'app' })) };
  await server.post(`/api/v1/namespaces/${name}/pods`, { metadata: { name: 'one' }, spec });
  return Object.assign(kubelet, { name, pod: `/api/v1/namespaces/${name}/pods/one` });
}

const webSocketHeaders = (protocol) => ({
  upgrade: 'websocket',
  'sec-websocket-version': 13,
  'sec-websocket-key': btoa('0123456789abcdef'),
  'sec-websocket-protocol': protocol,
});

function openWebSocket(path, protocol) {
  const client = new WebSocket(api.url + path, protocol, ADMIN);
  const messages = [];
  client.on('message', (message) => messages.push(message));
  onTestFinished(() => client.terminate());
  return { client, messages };
}

/** Writes to a stream until it takes no more, or until 64 MiB have gone. Gives how much it took. */
async function fill(stream) {
  let written = 0;
  while (written < 2 ** 26) {
    written += 2 ** 16;
    if (stream.write(Buffer.alloc(2 ** 16))) continue;
    // A request there and back shows that the server has had its turns.
    for (let turn = 0; turn < 20 && stream.writableNeedDrain; turn++) await api.get('/livez/ping');
    if (stream.writableNeedDrain) break;
  }
  return written;
}

describe('logs', () => {
  test('come under the client certificate, with known options and without credentials', async () => {
    const kubelet = await startKubelet();
    const reply = await api.as({ token: 'sesame' }).get(`${kubelet.pod}/log?previous=1&follow=false&tailLines=3&unknown=1`);
    expect([reply.status, reply.headers['content-type'], reply.body]).toEqual([200, 'text/plain', 'from the backend']);
    expect(kubelet.seen).toMatchObject([
      { url: `/containerLogs/${kubelet.name}/one/main?previous=true&tailLines=3`, caller: 'to-kubelets' },
    ]);
    expect(kubelet.seen[0].headers.authorization).toBeUndefined();
  });

  test.each([
    ['', 400],
    ['container=absent', 400],
    ['container=left&tailLines=-1', 422],
    ['container=left&tailLines=many', 400],
    ['container=left&stream=Stdout', 422],
    ['container=left&sinceSeconds=1&sinceTime=2000-01-01T00:00:00Z', 422],
  ])('with the options "%s" are refused with %i', async (query, status) => {
    const kubelet = await startKubelet({ containers: ['left', 'right'] });
    expect((await api.get(`${kubelet.pod}/log?${query}`)).status).toBe(status);
    expect(kubelet.seen).toEqual([]);
  });

  test.each([
    [302, 500],
    [400, 400],
    [403, 403],
    [504, 504],
  ])('that a kubelet answers with %i give a Status of %i', async (answered, code) => {
    const kubelet = await startKubelet();
    kubelet.answer = (response) => response.writeHead(answered, { location: '/other' }).end('why');
    expect((await api.get(`${kubelet.pod}/log`)).body).toMatchObject({ kind: 'Status', code });
    expect(kubelet.seen).toHaveLength(1);
  });

  test('wait for a slow reader, and let go of the kubelet when the reader leaves', async () => {
    const kubelet = await startKubelet();
    const answered = new Promise((resolve) => {
      kubelet.answer = resolve;
    });
    const { stream, response } = api.as({ token: 'sesame' }).open('GET', `${kubelet.pod}/log?follow=true`);
    const source = await answered;
    expect(await fill(source)).toBeLessThan(2 ** 26);
    await response;
    stream.destroy();
    await once(source, 'close');
  });

  test('that break off do not end as if they were whole', async () => {
    const kubelet = await startKubelet();
    kubelet.answer = (response) => response.write('first', () => response.destroy());
    await expect(api.get(`${kubelet.pod}/log`)).rejects.toThrow('NGHTTP2_INTERNAL_ERROR');
  });

  test.each([
    ['binary.k8s.io', 'from the backend'],
    ['base64.binary.k8s.io', btoa('from the backend')],
  ])('go over the WebSocket protocol %s', async (protocol, text) => {
    const { client, messages } = openWebSocket(`${(await startKubelet()).pod}/log`, protocol);
    await once(client, 'close');
    expect(messages.join('')).toBe(text);
  });

  test('need the right certificate, unless they are asked for without checks', async () => {
    const kubelet = await startKubelet({ hosts: ['other.example.com'] });
    expect((await api.get(`${kubelet.pod}/log?insecureSkipTLSVerifyBackend=true`)).status).toBe(200);
    expect((await api.get(`${kubelet.pod}/log`)).status).toBe(500);
    expect(kubelet.seen).toHaveLength(1);
  });

  test('of a kubelet that is down name its node', async () => {
    const kubelet = await startKubelet();
    kubelet.stop();
    expect((await api.get(`${kubelet.pod}/log`)).body).toMatchObject({
      code: 500,
      message: expect.stringContaining(`node ${kubelet.name}`),
    });
  });
});

describe('SPDY', () => {
  test.each([
    ['exec?command=sh&command=a%26b&stdin=true&tty=1', '/exec/NS/one/main?command=sh&command=a%26b&input=1&tty=1'],
    ['attach?stdout=true&stderr=true', '/attach/NS/one/main?output=1&error=1'],
    ['portforward?ports=80,443', '/portForward/NS/one?port=80%2C443'],
  ])('%s passes through, without identity headers', async (asked, url) => {
    const kubelet = await startKubelet();
    const { socket } = await askForUpgrade(api, `${kubelet.pod}/${asked}`, {
      authorization: 'Bearer sesame',
      'x-remote-user': 'ann',
    });
    socket.write('ping');
    expect(String(await once(socket, 'data'))).toBe('ping');
    expect(kubelet.seen).toMatchObject([{ url: url.replace('NS', kubelet.name), caller: 'to-kubelets' }]);
    expect(Object.keys(kubelet.seen[0].headers).filter((name) => /authorization|remote/.test(name))).toEqual([]);
  });

  test.each(['client', 'kubelet'])('has back-pressure, and closes when the %s does', async (closer) => {
    const kubelet = await startKubelet();
    kubelet.upgraded = (socket, { headers }) => socket.write(switching(headers));
    const { socket } = await askForUpgrade(api, `${kubelet.pod}/attach?stdout=1`);
    const [writer, reader] = closer === 'client' ? [socket, ...kubelet.sockets] : [...kubelet.sockets, socket];
    const written = await fill(writer);
    expect(written).toBeLessThan(2 ** 26);
    writer.end();
    expect(Buffer.concat(await reader.toArray()).length).toBe(written);
  });

  test.each([
    ['403 Forbidden', 403],
    ['302 Found\r\nLocation: /other', 500],
    ['200 OK', 500],
  ])('answered with %j gives %i', async (head, status) => {
    const kubelet = await startKubelet();
    kubelet.upgraded = (socket) => socket.end(`HTTP/1.1 ${head}\r\nContent-Length: 2\r\n\r\nno`);
    expect((await askForUpgrade(api, `${kubelet.pod}/attach?stdout=1`)).status).toBe(status);
  });

  test('is refused without an upgrade, as a dry run, and without the right', async () => {
    const { pod, seen } = await startKubelet();
    expect((await api.post(`${pod}/exec?command=ls`)).status).toBe(400);
    expect((await askForUpgrade(api, `${pod}/exec?command=ls&dryRun=All`)).status).toBe(400);
    expect((await askForUpgrade(api, `${pod}/exec?command=ls`, { 'impersonate-user': 'ann' })).status).toBe(403);
    expect(seen).toEqual([]);
  });
});

describe('WebSocket v5', () => {
  const [SYN_STREAM, SYN_REPLY, PING] = [0x80030001, 0x80030002, 0x80030006];

  function frame(type, flags, payload = '') {
    const head = Buffer.alloc(8);
    head.writeUInt32BE(type);
    head.writeUInt32BE(flags * 2 ** 24 + Buffer.byteLength(payload), 4);
    return Buffer.concat([head, Buffer.from(payload)]);
  }

  /** A command whose kubelet accepts each stream, and notes what comes on it in `heard`. */
  async function startCommand(query, streamCount) {
    const kubelet = await startKubelet();
    const [ids, heard, blocks] = [{}, [], []];
    kubelet.upgraded = (socket, { headers }) => {
      let pending = Buffer.alloc(0);
      socket.write(switching(headers));
      socket.on('data', (chunk) => {
        pending = Buffer.concat([pending, chunk]);
        while (pending.length >= 8 && pending.length >= 8 + pending.readUIntBE(5, 3)) {
          const [type, flags, payload] = [pending.readUInt32BE(0), pending[4], pending.subarray(8, 8 + pending.readUIntBE(5, 3))];
          pending = pending.subarray(8 + payload.length);
          if (type === SYN_STREAM) {
            blocks.push(payload.subarray(10));
            const text = String(inflateSync(Buffer.concat(blocks), { finishFlush: constants.Z_SYNC_FLUSH }));
            ids[/[a-z]+$/.exec(text)[0]] = payload.readUInt32BE(0);
            socket.write(frame(SYN_REPLY, 0, payload.subarray(0, 4)));
          } else if (type === PING) {
            heard.push('ping');
            socket.write(frame(PING, 0, payload));
          } else heard.push(`${Object.keys(ids).find((name) => ids[name] === type)} ${flags ? 'ends' : payload}`);
        }
      });
    };
    const { client, messages } = openWebSocket(`${kubelet.pod}/exec?command=cat&${query}`, 'v5.channel.k8s.io');
    await eventually(() => expect(Object.keys(ids)).toHaveLength(streamCount));
    const [socket] = kubelet.sockets;
    async function channels() {
      await once(client, 'close');
      const texts = {};
      for (const message of messages) texts[message[0]] = (texts[message[0]] ?? '') + message.subarray(1);
      return { ...texts, 3: JSON.parse(texts[3]) };
    }
    const finish = (texts) => socket.end(Buffer.concat(Object.entries(ids).map(([name, id]) => frame(id, 1, texts[name]))));
    return { client, socket, ids, heard, finish, channels };
  }

  test('carries input, its end, sizes and heartbeats to the kubelet', async () => {
    const { client, heard } = await startCommand('stdin=1&stdout=1&stderr=1&tty=1', 4);
    client.ping();
    for (const message of ['\x00words', '\x04{"Width":80}', '\x01not input', '\xff\x00'])
      client.send(Buffer.from(message, 'latin1'));
    await eventually(() => expect(heard).toEqual(['ping', 'stdin words', 'resize {"Width":80}', 'stdin ends']));
  });

  test.each([
    [undefined, { status: 'Success' }],
    [{ status: 'Failure', reason: 'NonZeroExitCode' }, { reason: 'NonZeroExitCode' }],
    [
      { status: 'Failure', message: 'no such file' },
      { reason: 'InternalError', message: expect.stringContaining('no such file') },
    ],
  ])('carries both outputs, and the result %j', async (result, expected) => {
    const command = await startCommand('stdout=1&stderr=1', 3);
    command.finish({ stdout: 'out', stderr: 'err', error: JSON.stringify(result) });
    expect(await command.channels()).toMatchObject({ 1: 'out', 2: 'err', 3: expected });
  });

  test('reports a kubelet that hangs up, and hangs up on the kubelet of a client that leaves', async () => {
    const [dropped, left] = [await startCommand('stdout=1', 2), await startCommand('stdout=1', 2)];
    dropped.socket.destroy();
    expect((await dropped.channels())[3]).toMatchObject({ status: 'Failure' });
    left.client.terminate();
    await once(left.socket, 'close');
  });

  test('waits for a slow reader', async () => {
    const { client, socket, ids } = await startCommand('stdout=1', 2);
    client.pause();
    const framed = {
      write: (bytes) => socket.write(frame(ids.stdout, 0, bytes)),
      get writableNeedDrain() {
        return socket.writableNeedDrain;
      },
    };
    expect(await fill(framed)).toBeLessThan(2 ** 26);
  });
});

test('port forwarding tunnels SPDY through a WebSocket', async () => {
  const kubelet = await startKubelet();
  // The ws client refuses a protocol with a slash, so the handshake and the one frame are made here.
  const { socket } = await askForUpgrade(api, `${kubelet.pod}/portforward`, webSocketHeaders('SPDY/3.1+portforward.k8s.io'));
  socket.write(Buffer.from('\x82\x84\0\0\0\0ping', 'latin1'));
  let heard = '';
  socket.on('data', (chunk) => {
    heard += chunk.toString('latin1');
  });
  await eventually(() => expect(heard).toBe('\x82\x04ping'));
  expect(kubelet.seen).toMatchObject([
    { method: 'POST', headers: { upgrade: ['SPDY/3.1'], 'x-stream-protocol-version': ['portforward.k8s.io'] } },
  ]);
});

test.each([
  ['1.29', 'exec?command=ls&stdout=1', 'v5.channel.k8s.io', 'websocket'],
  ['1.30', 'exec?command=ls&stdout=1', 'v5.channel.k8s.io', 'SPDY/3.1'],
  ['1.30', 'portforward', 'SPDY/3.1+portforward.k8s.io', 'websocket'],
  ['1.31', 'portforward', 'SPDY/3.1+portforward.k8s.io', 'SPDY/3.1'],
])('in %s, %s over the WebSocket protocol %s reaches the kubelet as %s', async (release, asked, protocol, upgrade) => {
  const server = await ownServer({ flags: (write) => ({ ...flags(write), 'emulated-version': [release] }) });
  const kubelet = await startKubelet({ server });
  await askForUpgrade(server, `${kubelet.pod}/${asked}`, webSocketHeaders(protocol));
  await eventually(() => expect(kubelet.seen).toMatchObject([{ headers: { upgrade: [upgrade] } }]));
});

test('the proxies of nodes, pods and services refuse loopback, and what is not a pod', async () => {
  const { name, pod, port, seen } = await startKubelet();
  const root = `/api/v1/namespaces/${name}`;
  await api.patch(`${pod}/status`, 'merge', { status: { podIP: '127.0.0.1', podIPs: [{ ip: '127.0.0.1' }] } });
  await api.post(`${root}/services`, { metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } });
  await api.post(`${root}/endpoints`, { metadata: { name: 'web' } });
  const refusals = {
    [`/api/v1/nodes/${name}/proxy/healthz`]: 400,
    [`${root}/pods/https:one:${port}/proxy/`]: 400,
    [`${root}/pods/ftp:one:${port}/proxy/`]: 400,
    [`${root}/services/web:80/proxy/`]: 503,
    [`${root}/services/web:81/proxy/`]: 503,
    [`${root}/services/absent/proxy/`]: 404,
  };
  for (const [path, status] of Object.entries(refusals)) expect([path, (await api.get(path)).status]).toEqual([path, status]);
  expect(seen).toEqual([]);
});
