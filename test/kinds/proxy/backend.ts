// A server on loopback for the server under test to proxy to, and a client that asks for upgrades.
import { once } from 'node:events';
import https from 'node:https';
import { onTestFinished, vi } from 'vitest';
import { issueCertificate } from '../../../src/config/pki/certificates.ts';
import { ca } from '../../support/server.ts';

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

export const switching = (headers) =>
  `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ${headers.upgrade}\r\nX-Stream-Protocol-Version: ${headers['x-stream-protocol-version']?.split(',')[0]}\r\n\r\n`;

export function sendJson(response, body, headers = {}) {
  response
    .writeHead(body === undefined ? 404 : 200, { 'content-type': 'application/json', ...headers })
    .end(JSON.stringify(body));
}

/** Notes each request in `seen`, and lives until the test ends. `answer` and `upgraded` can be replaced. Upgrades echo. */
export async function startBackend(hosts = ['127.0.0.1']) {
  const sockets = new Set();
  const note = ({ method, url, headersDistinct, socket }, body = '') =>
    backend.seen.push({ method, url, headers: headersDistinct, body, caller: socket.getPeerCertificate().subject?.CN });
  const server = https.createServer({
    ...issueCertificate(ca, { commonName: 'backend', hosts }),
    ca: ca.cert,
    requestCert: true,
    rejectUnauthorized: false,
  });
  server.on('secureConnection', (socket) => sockets.add(socket.on('error', () => {})));
  server.on('request', async (request, response) => {
    note(request, Buffer.concat(await request.toArray().catch(() => [])).toString());
    backend.answer(response, request);
  });
  server.on('upgrade', (request, socket) => {
    note(request);
    backend.upgraded(socket, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const backend = {
    port: server.address().port,
    seen: [],
    sockets,
    answer: (response, _request) => response.end('from the backend'),
    upgraded(socket, { headers }) {
      socket.write(switching(headers));
      socket.pipe(socket);
    },
    stop() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
  onTestFinished(backend.stop);
  return backend;
}

export const ADMIN = { ca: ca.cert, ...issueCertificate(ca, { commonName: 'admin', organizations: ['system:masters'] }) };

/** Gives the status with either the open `socket` or the refusal's `body`. */
export function askForUpgrade(api, path, headers = {}, identity = ADMIN) {
  return new Promise((resolve, reject) => {
    const all = { connection: 'Upgrade', upgrade: 'SPDY/3.1', 'x-stream-protocol-version': 'v4.channel.k8s.io', ...headers };
    const request = https.request(api.url + path, {
      ...identity,
      method: all.upgrade === 'websocket' ? 'GET' : 'POST',
      agent: false,
      headers: all,
    });
    request.on('response', async (response) =>
      resolve({ status: response.statusCode, body: (await response.toArray()).join('') }),
    );
    request.on('upgrade', (_response, socket, head) => {
      socket.on('error', () => {}).unshift(head);
      onTestFinished(() => socket.destroy());
      resolve({ status: 101, socket });
    });
    request.on('error', reject).end();
  });
}

/** Flags for a client certificate, whose files are `client.crt` and `client.key`. */
export function clientFlags(write, certFlag, keyFlag, commonName) {
  const { cert, key } = issueCertificate(ca, { commonName });
  return { [certFlag]: write('client.crt', cert), [keyFlag]: write('client.key', key) };
}
