import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Endpoint } from '../config/kubeconfig.ts';

const MAX_REPLY_BYTES = 3 * 1024 * 1024;

interface Reply {
  readonly status: number;
  readonly body: Buffer;
  readonly retryAfter: string | undefined;
}

async function readReply(response: IncomingMessage, maxBytes: number): Promise<Reply> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response) {
    length += chunk.length;
    if (length > maxBytes) throw new Error(`the reply is larger than ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return { status: response.statusCode ?? 0, body: Buffer.concat(chunks), retryAfter: response.headers['retry-after'] };
}

/** Exchanges JSON with the service that a kubeconfig names, over connections that are kept alive. */
export class EndpointClient {
  readonly #endpoint: Endpoint;
  readonly #protocol: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#protocol = endpoint.url.protocol === 'https:' ? https : http;
    this.#agent = new this.#protocol.Agent({ keepAlive: true, ...endpoint.tls });
  }

  /** Resolves to any reply, whatever its status. Rejects when none comes. */
  post(json: string, signal: AbortSignal, maxBytes = MAX_REPLY_BYTES): Promise<Reply> {
    return this.#request('POST', signal, maxBytes, json);
  }

  get(signal: AbortSignal, maxBytes = MAX_REPLY_BYTES): Promise<Reply> {
    return this.#request('GET', signal, maxBytes);
  }

  close(): void {
    this.#agent.destroy();
  }

  async #request(method: string, signal: AbortSignal, maxBytes: number, json?: string): Promise<Reply> {
    const authorization = this.#endpoint.authorization();
    const headers = {
      accept: 'application/json',
      ...(json && { 'content-type': 'application/json' }),
      ...(authorization && { authorization }),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      this.#protocol
        .request(this.#endpoint.url, { method, agent: this.#agent, headers, signal }, resolve)
        .on('error', reject)
        .end(json);
    });
    return readReply(response, maxBytes);
  }
}
