// An HTTPS service for a server under test to call: a webhook, or an OpenID Connect issuer.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { issueCertificate } from '../../src/config/pki/certificates.ts';
import { ca } from './server.ts';

/** `answer(body, request, response)` gives the JSON reply, or a number for a bare status, unless it replies itself. */
export async function serveOutside(answer, tls = issueCertificate(ca, { commonName: 'outside', hosts: ['127.0.0.1'] })) {
  const calls = [];
  const requests = [];
  const listener = createServer(tls, async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const body = text ? JSON.parse(text) : undefined;
    calls.push(body ?? request.url);
    requests.push({ url: request.url, headers: request.headers, caller: request.socket.getPeerCertificate().subject?.CN });
    const reply = await answer(body, request, response);
    if (response.headersSent) return;
    response.writeHead(typeof reply === 'number' ? reply : 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(reply));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${listener.address().port}`;
  const caBundle = Buffer.from(ca.cert).toString('base64');
  return {
    url,
    port: listener.address().port,
    caBundle,
    calls,
    requests,
    kubeconfig: JSON.stringify({
      'current-context': 'outside',
      contexts: [{ name: 'outside', context: { cluster: 'outside' } }],
      clusters: [{ name: 'outside', cluster: { server: url, 'certificate-authority-data': caBundle } }],
    }),
    close() {
      listener.closeAllConnections();
      listener.close();
    },
  };
}
