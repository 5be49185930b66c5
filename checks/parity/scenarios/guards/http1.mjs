// Requests over HTTP/1.1, as proxies and some clients send them.
import { readFileSync } from 'node:fs';
import tls from 'node:tls';

const maps = (t) => `/api/v1/namespaces/${t.ns}/configmaps`;
const OFFER = ['Connection: Upgrade, HTTP2-Settings', 'Upgrade: h2c', 'HTTP2-Settings: AAMAAABk'];

function message(line, headers = [], object) {
  const body = object ? JSON.stringify(object) : '';
  const ofBody = object ? ['Content-Type: application/json', `Content-Length: ${body.length}`] : [];
  return [`${line} HTTP/1.1`, 'Host: localhost', 'Authorization: Bearer admin-token', ...ofBody, ...headers, '', body].join(
    '\r\n',
  );
}

/** Sends the messages in one write, and gives the status of each reply. */
function statusesOf({ server }, ...messages) {
  return new Promise((resolve) => {
    const socket = tls.connect({
      host: '127.0.0.1',
      port: server.port,
      ca: readFileSync(server.pki.ca.cert),
      ALPNProtocols: ['http/1.1'],
    });
    let text = '';
    const found = () => [...text.matchAll(/HTTP\/1\.[01] (\d{3}) /g)].map(([, status]) => Number(status));
    socket.on('data', (chunk) => {
      text += chunk;
      if (found().length === messages.length) socket.destroy();
    });
    socket.on('error', () => {}).on('close', () => resolve(found()));
    socket.write(messages.join(''));
  });
}

const isThere = async (t, name) => (await t.quietly.get(`${maps(t)}/${name}`)).status === 200;

export default {
  async 'a dry-run delete that offers an upgrade deletes nothing'(t) {
    await t.quietly.post(maps(t), { metadata: { name: 'kept' } });
    t.record('status', await statusesOf(t, message(`DELETE ${maps(t)}/kept`, OFFER, { dryRun: ['All'] })));
    t.record('still there', await isThere(t, 'kept'));
  },

  async 'a create that offers an upgrade has its body read'(t) {
    t.record('status', await statusesOf(t, message(`POST ${maps(t)}`, OFFER, { metadata: { name: 'made' } })));
  },

  async 'a target in absolute form is served'(t) {
    t.record('status', await statusesOf(t, message(`GET https://localhost${maps(t)}`)));
  },

  async 'a pipelined read sees the write before it'(t) {
    const write = message(`POST ${maps(t)}`, [], { metadata: { name: 'made' } });
    t.record('statuses', await statusesOf(t, write, message(`GET ${maps(t)}/made`)));
  },
};
