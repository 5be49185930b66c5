// Requests from this server to another: a kubelet, a pod or an extension API server.
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import type { Duplex, Readable } from 'node:stream';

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
export function send(
  { host, port, agent, connectTimeoutMs }: Upstream,
  { body, ...options }: UpstreamRequest,
): Promise<UpstreamReply> {
  const isSecure = agent instanceof https.Agent;
  return new Promise((resolve, reject) => {
    const request = (isSecure ? https : http).request({ host, port, agent, ...options });
    request.on('error', reject);
    request.on('socket', (socket) => {
      if (request.reusedSocket) return;
      const giveUp = (): void => void request.destroy(new Error(`no connection to ${host}:${port} in time`));
      const timer = setTimeout(giveUp, connectTimeoutMs || DEFAULT_CONNECT_TIMEOUT_MS);
      for (const event of [isSecure ? 'secureConnect' : 'connect', 'close']) socket.once(event, () => clearTimeout(timer));
    });
    request.on('response', (response) => resolve({ response: response.on('error', () => {}) }));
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
export async function readText(response: IncomingMessage, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response) {
    chunks.push(chunk);
    length += chunk.length;
    if (length >= maxBytes) break;
  }
  return Buffer.concat(chunks).toString('utf8', 0, maxBytes);
}
