import { once } from 'node:events';
import tls from 'node:tls';
import { onTestFinished } from 'vitest';
import { issueCertificate } from '../../src/config/pki/certificates.ts';
import { admissionChain } from '../../src/features/admission/chain.ts';
import { ca } from '../support/server.ts';

export { CONFIG_MAPS } from '../support/paths.ts';

const admin = issueCertificate(ca, { commonName: 'admin', organizations: ['system:masters'] });

export { ownServer as own } from '../support/server.ts';

export const secondClient = (server) => server.as(admin);

/** Makes the creation of a ConfigMap named `held` wait in admission until `release`. */
export function holdCreation(server) {
  const hold = {};
  const released = new Promise((resolve) => (hold.release = resolve));
  hold.arrived = new Promise((arrive) =>
    server.core.use(admissionChain).append('Hold', {
      resources: ['configmaps'],
      validate({ name }) {
        if (name !== 'held') return;
        arrive();
        return released;
      },
    }),
  );
  return hold;
}

/** Sends the start of an HTTP/1.1 request. `text` gathers the reply, unless the socket is paused. */
export async function sendRaw(server, line, headers = '') {
  const socket = tls.connect({ host: '127.0.0.1', port: Number(new URL(server.url).port), ca: ca.cert, ...admin });
  const raw = { socket, text: '', closed: new Promise((resolve) => socket.on('close', resolve)) };
  onTestFinished(() => void socket.destroy());
  socket.on('error', () => {}).on('data', (chunk) => (raw.text += chunk));
  await once(socket, 'secureConnect');
  socket.write(`${line} HTTP/1.1\r\nHost: localhost\r\n${headers}\r\n`);
  return raw;
}

/** How many requests are open, apart from the scrape that asks. */
export async function openRequests(server) {
  const series = (await server.get('/metrics')).body.matchAll(/^apiserver_(?:current_inflight|longrunning)_requests\S* (\d+)/gm);
  return [...series].reduce((total, [, count]) => total + Number(count), -1);
}

export const bigConfigMap = (name) => ({ metadata: { name }, data: { padding: 'x'.repeat(1_000_000) } });
