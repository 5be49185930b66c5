// Requests from this server to another: a kubelet, a pod or an extension API server.
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import type { Duplex, Readable } from 'node:stream';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';

const DEFAULT_CONNECT_TIMEOUT_MS = 30_000;

export interface Upstream {
  readonly host: string;
  readonly port: number;
  /** An HTTPS agent holds the TLS settings. A plain one makes plain connections. */
  readonly agent: http.Agent;
  readonly connectTimeoutMs?: number;
}

export interface UpstreamRequest {
  readonly method: string;
  /** With its query, escaped. */
  readonly path: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: Readable;
  /** Ends the request, and the reading of its reply. */
  readonly signal: AbortSignal;
}

export interface UpstreamReply {
  readonly response: IncomingMessage;
  /** The connection, when the other side has switched protocols. */
  readonly socket?: Duplex;
}

/** Resolves when the reply's headers have come. Redirects are not followed. */
export function send(upstream: Upstream, { body, ...options }: UpstreamRequest): Promise<UpstreamReply> {
  const { host, port, agent, connectTimeoutMs } = upstream;
  const isSecure = agent instanceof https.Agent;
  return new Promise((resolve, reject) => {
    const request = (isSecure ? https : http).request({ host, port, agent, ...options });
    let isAnswered = false;
    request.on('error', (error: NodeJS.ErrnoException) => {
      // The other side may close an idle connection just as it is taken up again.
      const isLost = request.reusedSocket && !isAnswered && error.code === 'ECONNRESET';
      if (isLost && options.method === 'GET' && !body) resolve(send(upstream, options));
      else if (error instanceof AggregateError) reject(error.errors[0]);
      else reject(error);
    });
    request.on('socket', (socket) => {
      if (request.reusedSocket) return;
      const giveUp = (): void => void request.destroy(new Error(`no connection to ${host}:${port} in time`));
      const timer = setTimeout(giveUp, connectTimeoutMs || DEFAULT_CONNECT_TIMEOUT_MS);
      for (const event of [isSecure ? 'secureConnect' : 'connect', 'close']) socket.once(event, () => clearTimeout(timer));
    });
    request.on('response', (response) => {
      isAnswered = true;
      resolve({ response: response.on('error', () => {}) });
    });
    request.on('upgrade', (response, socket, head) => {
      socket
        .on('error', () => {})
        .setNoDelay(true)
        .unshift(head);
      options.signal.addEventListener('abort', () => socket.destroySoon());
      resolve({ response, socket });
    });
    if (body) body.pipe(request);
    else request.end();
  });
}

/** The start of a reply's body. */
export async function readStart(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response) {
    chunks.push(chunk);
    length += chunk.length;
    if (length >= maxBytes) break;
  }
  return Buffer.concat(chunks).subarray(0, maxBytes);
}

/** Only a certificate's alternative names count, as in Go. */
export function checkNames(host: string, certificate: PeerCertificate): Error | undefined {
  return checkServerIdentity(host, { ...certificate, subject: { ...certificate.subject, CN: '' } });
}

/** Closes its idle connections now, and each of the others when its request ends. */
export function retireAgent(agent: http.Agent): void {
  agent.maxFreeSockets = 0;
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}
